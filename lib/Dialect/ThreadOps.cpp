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

LogicalResult ThreadCopyOp::verify() {
  if (!llvm::is_contained({4U, 8U, 16U}, getBytes()))
    return emitOpError("moves pieces of 4, 8 or 16 bytes");
  return success();
}

static LogicalResult verifyMatrices(auto op, VectorType words) {
  if (!llvm::is_contained({1, 2, 4}, op.getCount()) ||
      op.getCount() * op.getAddresses().getType().getNumElements() != words.getNumElements())
    return op.emitOpError("moves 1, 2 or 4 words for each address");
  return success();
}

LogicalResult ThreadLoadMatricesOp::verify() { return verifyMatrices(*this, getType()); }

LogicalResult ThreadStoreMatricesOp::verify() {
  return verifyMatrices(*this, getWords().getType());
}

LogicalResult ThreadMultiplyOp::verify() {
  if (getColumns() % 8 != 0 || getParts() * getColumns() != 2 * getType().getNumElements())
    return emitOpError("needs whole parts of the sum, of a multiple of 8 columns");
  if (getLefts().empty() || getLefts().size() != getRights().size() ||
      getLefts().size() % getParts() != 0)
    return emitOpError("needs both operands for each instruction, and as many for each part");
  auto isFragment = [&](int64_t number) {
    return number >= 0 && number < elementCount(getLeft().getType()) / 4;
  };
  if (hasLeftInRegisters() && !llvm::all_of(getLefts(), isFragment))
    return emitOpError("names a fragment that the left operand lacks");
  return success();
}

static int64_t bytesIn(VectorType type) { return type.getNumElements() * elementBytes(type); }

int64_t ThreadMmaOp::getRows() {
  return bytesIn(getLeft().getType()) / (getElementType().isF64() ? 8 : 16);
}

int64_t ThreadMmaOp::getColumns() { return bytesIn(getRight().getType()) / 8; }

LogicalResult ThreadMmaOp::verify() {
  Type element = getElementType(), sum = getType().getElementType();
  if (element.isInteger() != sum.isInteger() || element.isF64() != sum.isF64())
    return emitOpError() << "can't sum products of " << element << " as " << sum;
  if (bytesIn(getLeft().getType()) != getRows() * (element.isF64() ? 8 : 16) ||
      bytesIn(getRight().getType()) != getColumns() * 8 ||
      bytesIn(getType()) != getRows() * getColumns() * 16)
    return emitOpError("needs whole fragments, and one of the sum for each pair");
  return success();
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
