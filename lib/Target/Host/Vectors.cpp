// The slots, loads and stores of a program that runs as loops.

#include "HostLowering.h"
#include "Resumable.h"
#include "SmallFloats.h"
#include "nereid/Dialect/HostOps.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace nereid::ir;

namespace nereid::target {

Value HostLowering::pointersOf(Value slot, Value address) {
  Type type = like(address.getType(), pointerType);
  if (!slot)
    return LLVM::IntToPtrOp::create(*this, type, address);
  return LLVM::GEPOp::create(*this, type, getI8Type(), slot, address,
                             LLVM::GEPNoWrapFlags::inbounds);
}

std::optional<Value> HostLowering::lowerVectorOp(Operation *op) {
  // LLVM is to see small floats only as integers.
  auto held = [&](Value values) {
    return isSmallFloat(values.getType()) ? asInteger(values) : values;
  };
  // The accessors would object that a slot has become a pointer.
  auto slotOf = [](auto access) {
    return access.getSlotMutable().empty() ? Value() : access->getOperand(1);
  };

  if (auto slot = dyn_cast<HostAllocateOp>(op)) {
    InsertionGuard guard(*this);
    setInsertionPointToStart(&kernel.front());
    return LLVM::AllocaOp::create(*this, pointerType,
                                  LLVM::LLVMArrayType::get(getI8Type(), slot.getBytes()), i32(1),
                                  kFrameAlignment);
  }
  if (auto read = dyn_cast<HostLoadOp>(op)) {
    Value from = pointersOf(slotOf(read), read.getAddress()), mask = read.getMask(), loaded;
    Value other = held(mask ? read.getOther() : zero(read.getType()));
    int alignment = elementBytes(read.getType());
    if (isa<VectorType>(from.getType()))
      loaded = LLVM::masked_gather::create(*this, other.getType(), from,
                                           mask ? mask : spread(boolean(true), lengthOf(from)),
                                           ValueRange(other), alignment);
    else if (mask)
      loaded = LLVM::MaskedLoadOp::create(*this, other.getType(), from, mask, other, alignment);
    else
      loaded = LLVM::LoadOp::create(*this, other.getType(), from, alignment);
    return reinterpret(loaded, getElementTypeOrSelf(read.getType()));
  }
  auto write = dyn_cast<HostStoreOp>(op);
  if (!write)
    return std::nullopt;
  Value to = pointersOf(slotOf(write), write.getAddress()), mask = write.getMask();
  Value values = held(write.getValues());
  int alignment = elementBytes(values.getType());
  // If it knows that one lane alone is on, LLVM 22 stores a narrowed integer at its old width.
  // That the grid has a size is a truth that it can't see.
  if (mask)
    mask = bitAnd(mask, compare(arith::CmpIPredicate::ne, specialRegister(Register::Grid_X), 0));
  if (isa<VectorType>(to.getType()))
    LLVM::masked_scatter::create(*this, values, to,
                                 mask ? mask : spread(boolean(true), lengthOf(to)), alignment);
  else if (mask)
    LLVM::MaskedStoreOp::create(*this, values, to, mask, alignment);
  else
    LLVM::StoreOp::create(*this, values, to, alignment);
  return Value();
}

} // namespace nereid::target
