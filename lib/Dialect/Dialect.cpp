#include "nereid/Dialect/BlockOps.h"
#include "nereid/Dialect/HostOps.h"
#include "nereid/Dialect/ThreadOps.h"
#include "nereid/Dialect/TileOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "nereid/Dialect/Dialect.cpp.inc"
#include "nereid/Dialect/enums.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "nereid/Dialect/typedefs.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "nereid/Dialect/attrdefs.cpp.inc"

using namespace mlir;

namespace nereid::ir {

void NereidDialect::initialize() {
  addTypes<PointerType, SlotType, TileType>();
  addAttributes<LayoutAttr>();
  addOperations<
#define GET_OP_LIST
#include "nereid/Dialect/BlockOps.cpp.inc"
      ,
#define GET_OP_LIST
#include "nereid/Dialect/TileOps.cpp.inc"
      ,
#define GET_OP_LIST
#include "nereid/Dialect/ThreadOps.cpp.inc"
      ,
#define GET_OP_LIST
#include "nereid/Dialect/HostOps.cpp.inc"
      >();
  // Folders make `arith` constants, and a pattern rewrites loops.
  getContext()->loadDialect<arith::ArithDialect, scf::SCFDialect>();
}

Operation *NereidDialect::materializeConstant(OpBuilder &builder, Attribute value, Type type,
                                              Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}

void registerUpstreamDialects(DialectRegistry &registry) {
  registry.insert<arith::ArithDialect, func::FuncDialect, math::MathDialect, scf::SCFDialect,
                  ub::UBDialect>();
}

LogicalResult PointerType::verify(function_ref<InFlightDiagnostic()> emitError, Type pointee) {
  if (isa<Float8E4M3FNType, Float8E5M2Type, Float16Type, BFloat16Type, Float32Type, Float64Type>(
          pointee) ||
      llvm::any_of(ArrayRef{1, 8, 16, 32, 64},
                   [&](int bits) { return pointee.isSignlessInteger(bits); }))
    return success();
  return emitError() << "kernels have no numbers of type " << pointee;
}

LogicalResult LayoutAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 ArrayRef<int> threadBits) {
  for (int bit : threadBits) {
    if (bit < -1 || bit >= int(llvm::Log2_64(kMaxBlockElements)))
      return emitError() << "a block's index has no bit " << bit;
    if (bit >= 0 && llvm::count(threadBits, bit) > 1)
      return emitError() << "index bit " << bit << " belongs to two thread bits";
  }
  return success();
}

LogicalResult TileType::verify(function_ref<InFlightDiagnostic()> emitError, RankedTensorType block,
                               ArrayRef<int> offsets) {
  if (!hasBlockShape(block) || block.getEncoding() || int(offsets.size()) != indexBitsOf(block))
    return emitError() << "a tile has a block without a layout, and an offset for each index bit";
  if (failed(PointerType::verify(emitError, block.getElementType())))
    return failure();
  // Each offset has a highest bit of its own, so no two elements share a place.
  int64_t size = elementBytes(block), highest = 0;
  for (int offset : offsets)
    highest |= offset > 0 && offset % size == 0 ? llvm::bit_floor(unsigned(offset)) : 0;
  if (highest != (block.getNumElements() - 1) * size)
    return emitError() << "a tile's offsets must give each element a place of its own";
  return success();
}

int64_t TileType::getBytes() const { return elementCount(getBlock()) * elementBytes(getBlock()); }

RankedTensorType blockOf(Type blockOrTile) {
  auto tile = dyn_cast<TileType>(blockOrTile);
  return tile ? tile.getBlock() : cast<RankedTensorType>(blockOrTile);
}

bool hasBlockShape(Type type) {
  auto block = dyn_cast<RankedTensorType>(type);
  if (!block || block.getRank() == 0)
    return false;
  int64_t count = 1;
  for (int64_t size : block.getShape()) {
    if (size <= 0 || size > kMaxBlockElements / count || !llvm::isPowerOf2_64(size))
      return false;
    count *= size;
  }
  return true;
}

Type like(Type shaped, Type element) {
  auto container = dyn_cast<ShapedType>(shaped);
  return container ? container.clone(element) : element;
}

Type maskLike(Type shaped) { return like(shaped, IntegerType::get(shaped.getContext(), 1)); }

Type pointeeLike(Type pointers) {
  // The parser asks before anything has checked that these are pointers.
  auto pointer = dyn_cast<PointerType>(getElementTypeOrSelf(pointers));
  return pointer ? like(pointers, pointer.getPointee()) : pointers;
}

int64_t elementCount(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? shaped.getNumElements() : 1;
}

int elementBytes(Type type) {
  Type element = getElementTypeOrSelf(type);
  return isa<PointerType>(element) ? 8 : int(element.getIntOrFloatBitWidth() + 7) / 8;
}

} // namespace nereid::ir
