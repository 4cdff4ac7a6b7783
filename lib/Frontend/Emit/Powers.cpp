// `**` on run-time values.

#include "Emit/BlockBuilder.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

namespace nereid::frontend {

/// Up to here, the roundings of a float's products add up to no more than the error of `powf`.
static constexpr int kMostFactors = 8;

/// `exponent` isn't negative.
static Tensor multiplyOut(BlockBuilder &b, Tensor base, Integer exponent) {
  if (exponent < 2)
    return exponent == 1 ? base : b.convert(1, base.type, base.shape());
  Tensor half = multiplyOut(b, base, exponent / 2);
  Tensor square = b.binary(Operator::Mul, half, half);
  return exponent % 2 != 0 ? b.binary(Operator::Mul, square, base) : square;
}

/// It wraps around as products do. A negative exponent truncates as `//` does, so that only 1 and
/// -1 give anything but 0.
static Tensor integerPower(BlockBuilder &b, const Value &base, Tensor exponent, Type type) {
  using enum Operator;
  Tensor count = b.convert(exponent, exponent.type.bits() == 64 ? DType::U64 : DType::U32);
  Tensor one = b.convert(1, type);
  if (areEqual(base, 2))
    return b.select(b.binary(Lt, count, type.bits()), b.binary(Shl, one, b.convert(count, type)),
                    0);

  Tensor x = b.convert(base, type), factor = x, result = one;
  for (unsigned bit = 0; bit < exponent.type.bits() - unsigned(exponent.type.isSigned()); ++bit) {
    result =
        b.select(b.binary(BitAnd, count, Integer(1) << bit), b.binary(Mul, result, factor), result);
    factor = b.binary(Mul, factor, factor);
  }
  if (!exponent.type.isSigned())
    return result;
  Tensor isUnit = b.binary(Eq, x, one);
  if (type.isSigned())
    isUnit = b.binary(BitOr, isUnit, b.binary(Eq, x, -1));
  return b.select(b.binary(BitOr, b.binary(Ge, exponent, 0), isUnit), result, 0);
}

Tensor BlockBuilder::power(const Value &base, const Value &exponent, Type type) {
  if (type == DType::Bool)
    type = DType::I32;
  if (const auto *tensor = exponent.getIf<Tensor>(); tensor && type.isInteger())
    return integerPower(*this, base, *tensor, type);
  if (std::optional<Integer> count = exponent.asInteger(); count && *count >= 0 && type.isInteger())
    return multiplyOut(*this, convert(base, type), *count);

  // As in Python, a negative constexpr exponent makes a float.
  type = type.isInteger() ? DType::F32 : type;
  Type wide = type == DType::F64 ? type : DType::F32;
  Shape shape = commonShape({base, exponent});
  Tensor x = convert(base, wide, shape);
  double known = exponent.asFloat().value_or(NAN);
  if (known >= 0 && known <= kMostFactors && known == std::floor(known))
    x = multiplyOut(*this, x, Integer(known));
  else if (known == 0.5)
    x.handle = create<mlir::math::SqrtOp>(x.handle);
  else
    x.handle = create<mlir::math::PowFOp>(x.handle, convert(exponent, wide, shape).handle);
  return convert(Tensor{x.handle, wide}, type);
}

} // namespace nereid::frontend
