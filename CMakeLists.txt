cmake_minimum_required(VERSION 3.25)
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/cmake")
include(PreferredTools)
project(Nereid VERSION 0.1.0 LANGUAGES C CXX)

option(NEREID_BUILD_TESTS "Build the tests, benchmarks and examples" ${PROJECT_IS_TOP_LEVEL})

include(StaticLLVM)
include(Layers)
include(Embed)
include(Libdevice)

add_subdirectory(include/nereid)
add_subdirectory(lib)
add_subdirectory(tools)
if(NEREID_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
