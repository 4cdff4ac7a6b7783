# nereid_embed(target function file) compiles a file's bytes into `target`, behind
#
#     namespace nereid::embedded { std::string_view function(); }
#
# which the user declares. A zero byte follows the last one, as LLVM's readers expect.
#
# nereid_embed_all(target function files...) does so for several files. Its function returns a
# std::map<std::string_view, std::string_view> from their names to their bytes.

include(CheckSourceCompiles)
check_source_compiles(CXX "#ifndef __has_embed\n#error\n#endif\nint main() {}" NEREID_HAS_EMBED)
if(NOT NEREID_HAS_EMBED)
  nereid_report_missing("a compiler with #embed, which ${CMAKE_CXX_COMPILER} lacks")
endif()

function(nereid_embed target function file)
  cmake_path(ABSOLUTE_PATH file)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded/${function}.cpp)
  # ccache doesn't see through #embed, so the source itself must change with the file.
  file(SHA256 ${file} hash)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  configure_file(${PROJECT_SOURCE_DIR}/cmake/Embedded.cpp.in ${source} @ONLY)
  set_source_files_properties(${source} PROPERTIES
    OBJECT_DEPENDS ${file} COMPILE_OPTIONS -Wno-c23-extensions)
  target_sources(${target} PRIVATE ${source})
endfunction()

function(nereid_embed_all target function)
  foreach(file ${ARGN})
    cmake_path(GET file FILENAME name)
    string(MAKE_C_IDENTIFIER ${function}_${name} part)
    nereid_embed(${target} ${part} ${file})
    string(APPEND declarations "std::string_view ${part}();\n")
    string(APPEND entries "{\"${name}\", ${part}()}, ")
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded/${function}.cpp)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/EmbeddedFiles.cpp.in ${source} @ONLY)
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE ${source})
endfunction()
