#ifndef NEREID_ANALYSIS_SEARCH_H
#define NEREID_ANALYSIS_SEARCH_H

#include "mlir/IR/Operation.h"

namespace nereid::ir {

/// Whether `test` holds for `root` or for an op within it. It stops at the first.
inline bool anyOpIn(mlir::Operation *root, llvm::function_ref<bool(mlir::Operation *)> test) {
  auto visit = [&](mlir::Operation *op) {
    return test(op) ? mlir::WalkResult::interrupt() : mlir::WalkResult::advance();
  };
  return root->walk(visit).wasInterrupted();
}

} // namespace nereid::ir

#endif // NEREID_ANALYSIS_SEARCH_H
