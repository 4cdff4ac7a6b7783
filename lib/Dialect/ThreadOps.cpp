// Verifiers of thread IR.

#include "nereid/Dialect/ThreadOps.h"

#define GET_OP_CLASSES
#include "nereid/Dialect/ThreadOps.cpp.inc"

using namespace mlir;

namespace nereid::ir {

static LogicalResult verifyPieces(Operation *op, VectorType addresses, VectorType values) {
  int64_t bytes = values.getNumElements() / addresses.getNumElements() * elementBytes(values);
  if (values.getNumElements() % addresses.getNumElements() != 0 || bytes > 16 ||
      !llvm::isPowerOf2_64(bytes))
    return op->emitOpError("needs 1, 2, 4, 8 or 16 bytes for each address");
  return success();
}

LogicalResult ThreadBarrierOp::verify() {
  if ((getReach() == Reach::Warp) != bool(getMembers()))
    return emitOpError("names its members if and only if it is within a warp");
  return success();
}

void ThreadLoadOp::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  effects.emplace_back(MemoryEffects::Read::get());
  if (getIsVolatile())
    effects.emplace_back(MemoryEffects::Write::get());
}

LogicalResult ThreadLoadOp::verify() {
  return verifyPieces(*this, getAddresses().getType(), getType());
}

LogicalResult ThreadStoreOp::verify() {
  return verifyPieces(*this, getAddresses().getType(), getValues().getType());
}

LogicalResult ThreadAtomicOp::verify() {
  if ((getKind() == AtomicKind::CAS) != bool(getExpected()))
    return emitOpError("takes an expected value if and only if it is a cas");
  if (isa<FloatType>(getType().getElementType())) {
    if (getKind() != AtomicKind::Add)
      return emitOpError("can only add floats");
  } else if (getAddresses().getType().getNumElements() != getType().getNumElements()) {
    return emitOpError("needs an address for each integer");
  }
  return verifyPieces(*this, getAddresses().getType(), getType());
}

} // namespace nereid::ir
