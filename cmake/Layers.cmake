# How the project's own code is compiled, and the helpers that the other CMake files use.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_compile_options(-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
                    -ffunction-sections -fdata-sections)

# Most of a file's time goes to the headers of MLIR, Catch2 or nanobind, so each target is compiled
# and linted as one unit. Names at file scope must therefore differ throughout a layer.
option(NEREID_UNITY_BUILD "Compile each layer and each program as one unit" ON)
set(CMAKE_UNITY_BUILD ${NEREID_UNITY_BUILD})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# What code inside the library sees: every header, generated ones too, and LLVM.
add_library(nereid_internal INTERFACE)
target_include_directories(nereid_internal INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_include_directories(nereid_internal SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/include)
target_link_libraries(nereid_internal INTERFACE nereid_llvm)

# nereid_add_layer(Name [WITHOUT_LLVM]) defines the object library NereidName, a part of libnereid,
# from all the sources in this folder and below. One without LLVM is in libnereid-runtime too.
function(nereid_add_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(Nereid${name} OBJECT ${sources})
  target_include_directories(Nereid${name} PRIVATE .)
  if(WITHOUT_LLVM IN_LIST ARGN)
    target_include_directories(Nereid${name} PUBLIC ${PROJECT_SOURCE_DIR}/include)
    target_link_libraries(Nereid${name} PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
    set_property(GLOBAL APPEND PROPERTY NEREID_RUNTIME_LAYERS Nereid${name})
  else()
    target_link_libraries(Nereid${name} PUBLIC nereid_internal)
    add_dependencies(Nereid${name} nereid-tablegen)
  endif()
  set_property(GLOBAL APPEND PROPERTY NEREID_LAYERS Nereid${name})
endfunction()

# nereid_tablegen(input.td output flags...) runs mlir-tblgen, and `nereid-tablegen` waits for it.
function(nereid_tablegen input output)
  set(path ${CMAKE_CURRENT_BINARY_DIR}/${output})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  cmake_path(GET path PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${path} DEPFILE ${path}.d DEPENDS ${input}
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen ${ARGN} ${includes} -I${PROJECT_SOURCE_DIR}/include
            ${CMAKE_CURRENT_SOURCE_DIR}/${input} --write-if-changed -o ${path} -d ${path}.d)
  target_sources(nereid-tablegen PRIVATE ${path})
endfunction()
