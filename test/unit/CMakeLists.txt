find_package(Catch2 REQUIRED)

# Every source file here is a part of one program, which uses the public API alone.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(nereid-tests ${sources})
set_source_files_properties(Main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(nereid-tests PRIVATE .)
target_link_libraries(nereid-tests PRIVATE NereidToolSupport Catch2::Catch2 Threads::Threads
                                           ${CMAKE_DL_LIBS})
foreach(example attention cross_entropy layer_norm linear matmul rms_norm rotary swiglu)
  nereid_embed(nereid-tests ${example} ${PROJECT_SOURCE_DIR}/examples/kernels/${example}.py)
endforeach()
add_test(NAME unit COMMAND nereid-tests)
