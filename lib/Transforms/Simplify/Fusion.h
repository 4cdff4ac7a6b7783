#ifndef NEREID_LIB_TRANSFORMS_SIMPLIFY_FUSION_H
#define NEREID_LIB_TRANSFORMS_SIMPLIFY_FUSION_H

#include "mlir/IR/Block.h"

namespace nereid::ir {

/// Keeps all products and sums in `body` from becoming fused multiply-adds.
void forbidFusion(mlir::Block &body);

} // namespace nereid::ir

#endif // NEREID_LIB_TRANSFORMS_SIMPLIFY_FUSION_H
