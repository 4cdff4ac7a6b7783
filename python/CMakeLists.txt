# The extension module nereid._core, and an importable package in the build's python/ folder.
#
# This folder also builds alone, for another interpreter, against a library that exists:
#
#     cmake -S python -B folder -DPython_EXECUTABLE=python3.13 -DNEREID_LIBRARY=lib/libnereid.so

if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.25)
  include(../cmake/PreferredTools.cmake OPTIONAL)
  project(NereidPython LANGUAGES CXX)
  set(NEREID_LIBRARY "" CACHE FILEPATH "The libnereid.so to build against")
  add_library(Nereid::nereid SHARED IMPORTED)
  set_target_properties(Nereid::nereid PROPERTIES
    IMPORTED_LOCATION ${NEREID_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${CMAKE_CURRENT_SOURCE_DIR}/../include
    INTERFACE_COMPILE_FEATURES cxx_std_20)
endif()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir ERROR_QUIET
                OUTPUT_VARIABLE nanobind_hint OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED HINTS ${nanobind_hint})

set(package ${PROJECT_BINARY_DIR}/python/nereid)
file(GLOB bindings CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(nereid-python NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN nereid ${bindings})
# nanobind's own files aren't written to share a unit.
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD OFF)
target_link_libraries(nereid-python PRIVATE Nereid::nereid)
# The library is in the package in a wheel, and in lib/ in a build folder or a bundle.
set_target_properties(nereid-python PROPERTIES
  OUTPUT_NAME _core
  LIBRARY_OUTPUT_DIRECTORY ${package}
  BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH "$ORIGIN;$ORIGIN/../../lib")

# Links, so that an edit to the Python sources needs no build.
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/nereid nereid/*)
list(FILTER entries EXCLUDE REGEX "__pycache__|\\.so$")
file(MAKE_DIRECTORY ${package})
foreach(entry ${entries})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/nereid/${entry} ${package}/${entry} SYMBOLIC)
endforeach()
# Bytecode, as pip would make it. Without it an import takes twice as long.
list(TRANSFORM entries PREPEND ${package}/)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS nereid/*.py)
add_custom_command(OUTPUT bytecode.stamp DEPENDS ${sources}
  COMMAND ${Python_EXECUTABLE} -m compileall -q ${entries}
  COMMAND ${CMAKE_COMMAND} -E touch bytecode.stamp)
target_sources(nereid-python PRIVATE bytecode.stamp)

if(SKBUILD)
  set_target_properties(nereid-cli PROPERTIES INSTALL_RPATH $ORIGIN/..)
  # A wheel can't hold a link, so it has only the name that programs load, libnereid.so.1.
  install(TARGETS nereid-python nereid nereid-cli
          LIBRARY DESTINATION nereid NAMELINK_SKIP RUNTIME DESTINATION nereid/bin)
endif()
if(NEREID_BUILD_TESTS)
  add_test(NAME pytest COMMAND ${Python_EXECUTABLE} -m pytest WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(pytest PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()
