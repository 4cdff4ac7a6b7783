nereid_add_layer(Ops
  Flatten.cpp
  Ids.cpp
  Operator.cpp
)

set(kernels ${PROJECT_SOURCE_DIR}/kernels)
nereid_embed(NereidOps commonKernels ${kernels}/common.py)
nereid_embed(NereidOps packKernels ${kernels}/pack.py)
