#ifndef NEREID_DIALECT_REWRITING_H
#define NEREID_DIALECT_REWRITING_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace nereid::ir {

/// Of the ops inside `parent`. Users go before what they use, so one walk takes whole chains.
inline void eraseDeadOps(mlir::Operation *parent) {
  parent->walk<mlir::WalkOrder::PostOrder, mlir::ReverseIterator>([&](mlir::Operation *op) {
    if (op != parent && mlir::isOpTriviallyDead(op))
      op->erase();
  });
}

/// Computes `value` again, back to the values that `copies` replaces or that `isCopied` refuses.
inline mlir::Value recompute(mlir::OpBuilder &b, mlir::Value value, mlir::IRMapping &copies,
                             llvm::function_ref<bool(mlir::Value)> isCopied) {
  if (!copies.contains(value) && isCopied(value)) {
    for (mlir::Value operand : value.getDefiningOp()->getOperands())
      recompute(b, operand, copies, isCopied);
    b.clone(*value.getDefiningOp(), copies);
  }
  return copies.lookupOrDefault(value);
}

} // namespace nereid::ir

#endif // NEREID_DIALECT_REWRITING_H
