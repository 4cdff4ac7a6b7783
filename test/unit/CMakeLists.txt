find_package(Catch2 REQUIRED)

# Every source file here is a part of one program, which uses the public API alone.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX /Main.cpp)
add_library(NereidTestMain OBJECT Main.cpp)
target_link_libraries(NereidTestMain PUBLIC Catch2::Catch2)
set_target_properties(NereidTestMain PROPERTIES UNITY_BUILD OFF)
add_executable(nereid-tests ${sources})
target_include_directories(nereid-tests PRIVATE .)
target_link_libraries(nereid-tests PRIVATE NereidToolSupport NereidTestMain Threads::Threads
                                           ZLIB::ZLIB ${CMAKE_DL_LIBS})
foreach(example attention cross_entropy layer_norm linear matmul rms_norm rotary swiglu)
  nereid_embed(nereid-tests ${example} ${PROJECT_SOURCE_DIR}/examples/kernels/${example}.py)
endforeach()
add_test(NAME unit COMMAND nereid-tests)
