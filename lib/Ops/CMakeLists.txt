nereid_add_layer(Ops
  EmbeddingGradient.cpp
  Flatten.cpp
  Grouping.cpp
  Ids.cpp
  Lookup.cpp
  Operator.cpp
  Sharding.cpp
  Softmax.cpp
  SparseGradient.cpp
)

set(kernels ${PROJECT_SOURCE_DIR}/kernels)
nereid_embed(NereidOps commonKernels ${kernels}/common.py)
nereid_embed(NereidOps packKernels ${kernels}/pack.py)
nereid_embed(NereidOps lookupKernels ${kernels}/embedding_lookup.py)
nereid_embed(NereidOps sparseKernels ${kernels}/embedding_sparse.py)
nereid_embed(NereidOps softmaxKernels ${kernels}/softmax_general.py)
nereid_embed(NereidOps groupingKernels ${kernels}/grouping.py)
nereid_embed(NereidOps embeddingGradientKernels ${kernels}/embedding_gradient.py)
