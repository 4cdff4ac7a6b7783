#ifndef NEREID_DIALECT_TILEOPS_H
#define NEREID_DIALECT_TILEOPS_H

#include "nereid/Dialect/BlockOps.h"

#define GET_OP_CLASSES
#include "nereid/Dialect/TileOps.h.inc"

namespace nereid::ir {

/// Whether `op` is a product in warpgroups, which only starts there.
inline bool isStartedProduct(mlir::Operation *op) {
  auto product = mlir::dyn_cast_if_present<TileDotOp>(op);
  return product && product.getInWarpgroups();
}

/// The tile that a read or a product takes an operand from.
inline mlir::Value tileBehind(mlir::Value operand) {
  auto view = operand.getDefiningOp<TileViewOp>();
  return view ? view.getSource() : operand;
}

/// The tile that either kind of copy fills.
inline mlir::Value targetOf(mlir::Operation *copy) {
  auto box = mlir::dyn_cast<TileCopyBoxOp>(copy);
  return box ? box.getTile() : mlir::cast<TileCopyOp>(copy).getTile();
}

} // namespace nereid::ir

#endif // NEREID_DIALECT_TILEOPS_H
