#include "nereid/Dialect/HostOps.h"

#define GET_OP_CLASSES
#include "nereid/Dialect/HostOps.cpp.inc"

using namespace mlir;

namespace nereid::ir {

static LogicalResult verifyAddress(Operation *op, Type address, Type values) {
  if (isa<VectorType>(address) && address != like(values, getElementTypeOrSelf(address)))
    return op->emitOpError("needs one address, or one for each element");
  return success();
}

LogicalResult HostLoadOp::verify() {
  if (bool(getMask()) != bool(getOther()))
    return emitOpError("takes other values if and only if it has a mask");
  return verifyAddress(*this, getAddress().getType(), getType());
}

LogicalResult HostStoreOp::verify() {
  return verifyAddress(*this, getAddress().getType(), getValues().getType());
}

} // namespace nereid::ir
