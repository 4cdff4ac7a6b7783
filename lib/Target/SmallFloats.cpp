#include "SmallFloats.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using arith::CmpIPredicate;

namespace nereid::target {
namespace {

constexpr int kF32Mantissa = 23, kF32Bias = 127;
constexpr int64_t kF32Infinity = 0x7f800000, kF32Magnitude = 0x7fffffff;

struct Format {
  explicit Format(Type type) {
    const llvm::fltSemantics &semantics =
        cast<FloatType>(getElementTypeOrSelf(type)).getFloatSemantics();
    width = int(APFloat::semanticsSizeInBits(semantics));
    dropped = kF32Mantissa + 1 - int(APFloat::semanticsPrecision(semantics));
    bias = 1 - APFloat::semanticsMinExponent(semantics);
    largest = APFloat::getLargest(semantics).bitcastToAPInt().getSExtValue();
    magnitude = (int64_t(1) << (width - 1)) - 1;
  }

  int width, bias;
  int dropped;       ///< The mantissa bits that f32 has and this format lacks.
  int64_t largest;   ///< The bits of the largest finite value.
  int64_t magnitude; ///< All bits but the sign, which is also a NaN.
};

} // namespace

bool isSmallFloat(Type type) {
  auto element = dyn_cast<FloatType>(getElementTypeOrSelf(type));
  return element && element.getWidth() < 32;
}

Value decodeSmallFloat(ir::ThreadBuilder &b, Value small) {
  Format format(small.getType());
  Type f32 = b.getF32Type();
  Value bits = b.resize(b.asInteger(small), 32);
  if (format.bias == kF32Bias)
    return b.reinterpret(b.shift(bits, format.dropped), f32);

  // Multiplying corrects the exponent's bias, and normalizes subnormals on the way.
  Value magnitude = b.bitAnd(bits, format.magnitude), aligned = b.shift(magnitude, format.dropped);
  Value finite = b.binary<arith::MulFOp>(b.reinterpret(aligned, f32),
                                         b.real(f32, std::ldexp(1.0, kF32Bias - format.bias)));
  Value result = b.select(b.compare(CmpIPredicate::ugt, magnitude, format.largest),
                          b.bitOr(aligned, kF32Infinity), b.asInteger(finite));
  return b.reinterpret(b.bitOr(result, b.shift(b.bitXor(bits, magnitude), 32 - format.width)), f32);
}

Value encodeSmallFloat(ir::ThreadBuilder &b, Value wide, Type element) {
  Format format(element);
  Value bits = b.asInteger(wide), magnitude = b.bitAnd(bits, kF32Magnitude);
  int64_t rebias = int64_t(kF32Bias - format.bias) << kF32Mantissa;

  // With the exponent of f32, as bf16 has it, the sign and the infinities need no care.
  Value kept = rebias == 0 ? bits : magnitude;
  Value isOdd = b.bitAnd(b.shift(kept, -format.dropped), 1);
  Value result =
      b.shift(b.add(b.add(kept, isOdd), (1 << (format.dropped - 1)) - 1 - rebias), -format.dropped);
  if (rebias != 0) {
    // Adding a number whose last bit is the smallest subnormal makes the adder round to those.
    Value anchor = b.real(wide.getType(), std::ldexp(1.0, 1 - format.bias + format.dropped));
    Value sum = b.binary<arith::AddFOp>(b.reinterpret(magnitude, b.getF32Type()), anchor);
    result = b.select(b.compare(CmpIPredicate::ult, magnitude, rebias + (1 << kF32Mantissa)),
                      b.sub(b.asInteger(sum), b.asInteger(anchor)), result);
    result = b.binary<arith::MinUIOp>(result, format.largest + (format.width == 8 ? 0 : 1));
    result = b.bitOr(result, b.shift(b.bitXor(bits, magnitude), format.width - 32));
  }
  result = b.select(rebias == 0 ? arith::CmpFOp::create(b, arith::CmpFPredicate::UNO, wide, wide)
                                : b.compare(CmpIPredicate::ugt, magnitude, kF32Infinity),
                    b.integer(result.getType(), format.magnitude), result);
  return b.reinterpret(b.resize(result, format.width), element);
}

} // namespace nereid::target
