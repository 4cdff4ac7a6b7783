// Verifiers of the ops on tiles.

#include "nereid/Dialect/TileOps.h"

#define GET_OP_CLASSES
#include "nereid/Dialect/TileOps.cpp.inc"

using namespace mlir;

namespace nereid::ir {

static LogicalResult verifyFit(Operation *op, Type block, TileType tile) {
  if (blockOf(block).dropEncoding() != tile.getBlock())
    return op->emitOpError() << "needs a tile of " << blockOf(block).dropEncoding();
  return success();
}

LogicalResult TileViewOp::verify() {
  TileType from = getSource().getType(), to = getType();
  if (from.getBlock().getElementType() != to.getBlock().getElementType() ||
      !std::ranges::is_permutation(from.getOffsets(), to.getOffsets()))
    return emitOpError("keeps the elements, and only reorders the offsets");
  return success();
}

LogicalResult TileWriteOp::verify() {
  return verifyFit(*this, getValue().getType(), getTile().getType());
}

LogicalResult TileReadOp::verify() { return verifyFit(*this, getType(), getTile().getType()); }

BitMap TileCopyOp::getPieceBits() {
  TileType tile = getTile().getType();
  BitMap bits;
  for (unsigned step = elementBytes(tile.getBlock()); step < getBytes(); step *= 2)
    bits.push_back(int(llvm::find(tile.getOffsets(), int(step)) - tile.getOffsets().begin()));
  return bits;
}

LogicalResult TileCopyOp::verify() {
  TileType tile = getTile().getType();
  if (failed(verifyFit(*this, pointeeLike(getPointer().getType()), tile)))
    return failure();
  int bytes = int(getBytes());
  if (!llvm::is_contained({4, 8, 16}, bytes) || bytes < elementBytes(tile.getBlock()) ||
      bytes > tile.getBytes())
    return emitOpError("moves whole elements, in pieces of 4, 8 or 16 bytes");
  auto layout = dyn_cast_if_present<LayoutAttr>(getPointer().getType().getEncoding());
  for (auto [bit, offset] : llvm::enumerate(tile.getOffsets())) {
    bool isInThread = layout && !llvm::is_contained(layout.getThreadBits(), int(bit));
    if (offset % bytes != 0 && !(llvm::isPowerOf2_32(offset) && isInThread))
      return emitOpError("needs each piece to be in one thread, and together in the tile");
  }
  return success();
}

LogicalResult TileDotOp::verify() { return verifyProduct(*this); }

} // namespace nereid::ir
