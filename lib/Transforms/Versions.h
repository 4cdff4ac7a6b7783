#ifndef NEREID_LIB_TRANSFORMS_VERSIONS_H
#define NEREID_LIB_TRANSFORMS_VERSIONS_H

#include "nereid/Dialect/ThreadBuilder.h"

namespace nereid::ir {

/// Makes all of a block, from the last of `seeds` on, a branch between a copy and the original.
/// The copy runs if what `ask` computes holds. Gives its own seeds, which the caller may change.
llvm::SmallVector<mlir::Operation *>
branchToCopy(llvm::ArrayRef<mlir::Operation *> seeds,
             llvm::function_ref<mlir::Value(ThreadBuilder &)> ask);

} // namespace nereid::ir

#endif // NEREID_LIB_TRANSFORMS_VERSIONS_H
