add_library(NereidWorkloads STATIC Workloads.cpp)
nereid_embed(NereidWorkloads softmaxSource ${PROJECT_SOURCE_DIR}/kernels/softmax.py)
nereid_embed(NereidWorkloads embeddingSource ${PROJECT_SOURCE_DIR}/kernels/embedding.py)
nereid_embed(NereidWorkloads matmulSource ${PROJECT_SOURCE_DIR}/examples/kernels/matmul.py)
target_link_libraries(NereidWorkloads PUBLIC NereidToolSupport)

add_executable(nereid-bench nereid-bench.cpp Latency.cpp)
target_link_libraries(nereid-bench PRIVATE NereidWorkloads ${CMAKE_DL_LIBS})

add_executable(nereid-demo nereid-demo.cpp)
target_link_libraries(nereid-demo PRIVATE NereidWorkloads)
