# The C API, from strict C99 and from C++11.

set(CMAKE_UNITY_BUILD OFF)
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
add_compile_options(-pedantic -Werror)

# Objects without a library, so that they can be linked to any that has the API.
add_library(NereidCSupport OBJECT support.c)
add_library(NereidCTests OBJECT
  graphs.c kernels.c layout.c main.c operators.c packs.c process.c streams.c values.c)
foreach(objects NereidCSupport NereidCTests)
  target_include_directories(${objects} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_compile_options(${objects} PRIVATE -Wunused-parameter -Wmissing-field-initializers)
endforeach()
target_compile_definitions(NereidCTests PRIVATE
  NEREID_VERSION="${PROJECT_VERSION}" _POSIX_C_SOURCE=200809L)

add_executable(nereid-c-tests)
target_link_libraries(nereid-c-tests PRIVATE NereidCTests NereidCSupport Nereid::c Threads::Threads m)
add_test(NAME c-api COMMAND nereid-c-tests)
add_test(NAME c-pack-write COMMAND nereid-c-tests write c.pack)
add_test(NAME c-pack-load COMMAND nereid-c-tests load c.pack)
add_executable(nereid-c-runtime-tests)
target_link_libraries(nereid-c-runtime-tests PRIVATE
  NereidCTests NereidCSupport Nereid::runtime-c Threads::Threads m)
add_test(NAME c-pack-runtime COMMAND nereid-c-runtime-tests load c.pack)
set_tests_properties(c-pack-write PROPERTIES FIXTURES_SETUP c-pack)
set_tests_properties(c-pack-load c-pack-runtime PROPERTIES FIXTURES_REQUIRED c-pack)

add_executable(nereid-c-from-cpp FromCpp.cpp)
set_target_properties(nereid-c-from-cpp PROPERTIES CXX_STANDARD 11)
target_link_libraries(nereid-c-from-cpp PRIVATE NereidCSupport Nereid::c)
add_test(NAME c-from-cpp COMMAND nereid-c-from-cpp)

if(NEREID_BUILD_PYTHON)
  add_test(NAME c-interface COMMAND ${Python_EXECUTABLE} -m pytest test/c
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(c-interface PROPERTIES ENVIRONMENT NEREID_BUILD=${PROJECT_BINARY_DIR})
endif()
