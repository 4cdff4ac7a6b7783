// What an op of block IR says about itself. Interfaces.td describes each.

#ifndef NEREID_DIALECT_INTERFACES_H
#define NEREID_DIALECT_INTERFACES_H

#include "nereid/Dialect/Layout.h"

#include "mlir/IR/OpDefinition.h"

namespace nereid::ir {

/// The layouts in which an op can be lowered. For a 4 x 8 block `x`:
///
///     x + x                {}                              one layout for all three
///     reduce x axis 1      {.relation = {true, [3, 4]}}    the result's threads follow the rows
///     gather x[indices]    {.free = x}                     the result is laid out like `indices`
struct LayoutDemand {
  /// If there is one, the operands share a layout and the results another, which it ties.
  std::optional<BitRelation> relation;
  /// The operands that go through shared memory, and so may have any layout.
  llvm::MutableArrayRef<mlir::OpOperand> free;
};

/// What `op` says, or what follows if it is elementwise or a constant. Nothing for other ops.
std::optional<LayoutDemand> layoutDemandOf(mlir::Operation *op);

/// Whether each element of its results follows from the same element of its operands.
bool isElementwiseOrConstant(mlir::Operation *op);
/// Whether it is a loop or a branch, or ends a region of one.
bool isControlFlow(mlir::Operation *op);
/// Whether each thread runs it for itself, as `--nereid-mark-divergence` has found.
inline bool isDivergent(mlir::Operation *op) { return op->hasAttr(kDivergentAttr); }
/// Whether some op around it is.
inline bool isInDivergent(mlir::Operation *op) {
  mlir::Operation *parent = op->getParentOp();
  return parent && (isDivergent(parent) || isInDivergent(parent));
}

template <typename Op>
struct MeetsTeam : mlir::OpTrait::TraitBase<Op, MeetsTeam> {};
template <typename Op>
struct MixesElements : mlir::OpTrait::TraitBase<Op, MixesElements> {};
template <typename Op>
struct HasCombiner : mlir::OpTrait::TraitBase<Op, HasCombiner> {};

} // namespace nereid::ir

#include "nereid/Dialect/Interfaces.h.inc"

#endif // NEREID_DIALECT_INTERFACES_H
