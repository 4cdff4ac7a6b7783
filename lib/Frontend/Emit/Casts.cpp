// Constants, and conversions between types.

#include "Emit/BlockBuilder.h"
#include "Interpreter/Class.h"
#include "nereid/Dialect/BlockOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <cfloat>

namespace arith = mlir::arith;

namespace nereid::frontend {

Type BlockBuilder::typeOf(const Value &value) {
  if (const auto *tensor = value.getIf<Tensor>())
    return tensor->type;
  if (value.is<bool>())
    return DType::Bool;
  if (const auto *real = value.getIf<double>()) {
    double size = std::abs(*real);
    return std::isfinite(size) && size != 0 && (size < FLT_MIN || size > FLT_MAX) ? DType::F64
                                                                                  : DType::F32;
  }
  const auto *integer = value.getIf<Integer>();
  if (!integer)
    fail("expected a number or a tensor, not " + value.describe());
  for (Type type : {DType::I32, DType::U32, DType::I64, DType::U64})
    if (type.holds(*integer))
      return type;
  fail(value.describe() + " doesn't fit in 64 bits");
}

/// A float is truncated and clamped, as a GPU converts it.
static Integer toInteger(const Value &number, Type type) {
  double real = number.asFloat().value_or(0);
  if (type == DType::Bool)
    return Integer(real != 0);
  if (std::optional<Integer> integer = number.asInteger())
    return *integer;
  if (real >= double(type.highest()))
    return type.highest();
  return std::isnan(real) ? 0 : Integer(std::max(real, double(type.lowest())));
}

Tensor BlockBuilder::constant(const Value &number, Type type, ArrayRef<int64_t> shape) {
  if (type.isPointer)
    return cast(constant(number, DType::I64, shape), type);
  mlir::TypedAttr value;
  if (type.isFloat()) {
    double real = number.asFloat().value_or(0);
    // Conversions to 8-bit floats saturate.
    if (double most = type == DType::F8E4M3 ? 448 : 57344; type.isFloat8() && !std::isnan(real))
      real = std::clamp(real, -most, most);
    value = ir.getFloatAttr(irType(type), real);
  } else {
    llvm::APInt bits(64, uint64_t(toInteger(number, type)));
    value = ir.getIntegerAttr(irType(type), bits.trunc(type.bits()));
  }
  if (!shape.empty()) {
    checkShape(shape);
    value = mlir::DenseElementsAttr::get(llvm::cast<mlir::ShapedType>(irType(type, shape)),
                                         mlir::Attribute(value));
  }
  return {create<arith::ConstantOp>(value), type};
}

Tensor BlockBuilder::toTensor(const Value &value) { return convert(value, typeOf(value)); }

Value BlockBuilder::materialize(const Value &value) {
  Value result = value;
  if (value.isNumber()) {
    result = toTensor(value);
  } else if (const Class *type = classOf(value); type || itemsOf(value)) {
    Values items;
    for (auto [i, item] : llvm::enumerate(value.asRecord()->items))
      items.push_back(!type || type->materializes(i) ? materialize(item) : item);
    result = withItems(value, items);
  }
  result.member = value.member;
  return result;
}

Tensor BlockBuilder::convert(const Value &value, Type type) {
  if (value.isNumber())
    return constant(value, type, {});
  typeOf(value);
  return cast(*value.getIf<Tensor>(), type);
}

Tensor BlockBuilder::convert(const Value &value, Type type, ArrayRef<int64_t> shape) {
  return value.isNumber() ? constant(value, type, shape) : broadcastTo(convert(value, type), shape);
}

template <typename Op>
static Tensor castWith(BlockBuilder &builder, Tensor tensor, Type type) {
  return {builder.create<Op>(builder.irType(type, tensor.shape()), tensor.handle), type};
}

Tensor BlockBuilder::cast(Tensor tensor, Type type) {
  Type from = tensor.type;
  if (from == type)
    return {tensor.handle, type, tensor.isLogical};
  auto via = [&](Type middle) { return cast(cast(tensor, middle), type); };

  if (from.isPointer || type.isPointer) {
    if (from.isFloat() || type.isFloat())
      fail("can't cast " + from.str() + " to " + type.str());
    return from.bits() == type.bits() ? castWith<ir::PointerCastOp>(*this, tensor, type)
                                      : via(DType::I64);
  }
  if (type == DType::Bool)
    return compare(Operator::Ne, tensor, constant(0, from, tensor.shape()));
  if (from.isInteger() && type.isInteger()) {
    if (from.bits() == type.bits())
      return {tensor.handle, type};
    if (from.bits() > type.bits())
      return castWith<arith::TruncIOp>(*this, tensor, type);
    return from.isSigned() ? castWith<arith::ExtSIOp>(*this, tensor, type)
                           : castWith<arith::ExtUIOp>(*this, tensor, type);
  }

  // Narrow floats convert to and from f32 alone, but for those from f64, which are to round once.
  auto isNarrow = [](Type t) { return t.isFloat() && t.bits() < 32; };
  bool isDirect =
      from == DType::F32 || type == DType::F32 || (from == DType::F64 && type.isFloat());
  if ((isNarrow(from) || isNarrow(type)) && !isDirect)
    return via(DType::F32);
  if (from.isInteger())
    return from.isSigned() ? castWith<arith::SIToFPOp>(*this, tensor, type)
                           : castWith<arith::UIToFPOp>(*this, tensor, type);
  if (type.isInteger())
    return type.isSigned() ? castWith<arith::FPToSIOp>(*this, tensor, type)
                           : castWith<arith::FPToUIOp>(*this, tensor, type);
  return from.bits() < type.bits() ? castWith<arith::ExtFOp>(*this, tensor, type)
                                   : castWith<arith::TruncFOp>(*this, tensor, type);
}

Tensor BlockBuilder::truncateTowardZero(Tensor tensor, Type type) {
  // Rounding toward zero twice is the same as once.
  if (tensor.type.isFloat16())
    tensor = cast(tensor, DType::F32);
  else if (tensor.type == DType::F64 && type != DType::F32)
    tensor = truncateTowardZero(tensor, DType::F32);
  auto truncate = create<arith::TruncFOp>(irType(type, tensor.shape()), tensor.handle);
  truncate.setRoundingmode(arith::RoundingMode::toward_zero);
  return {truncate, type};
}

Tensor BlockBuilder::bitcast(Tensor tensor, Type type) {
  if (tensor.type.bits() != type.bits())
    fail("can't bitcast " + tensor.type.str() + " to " + type.str() + ", whose size is different");
  if (tensor.type.isPointer || type.isPointer)
    return cast(tensor, type);
  mlir::Type result = irType(type, tensor.shape());
  if (result == tensor.handle.getType())
    return {tensor.handle, type};
  return {create<arith::BitcastOp>(result, tensor.handle), type};
}

} // namespace nereid::frontend
