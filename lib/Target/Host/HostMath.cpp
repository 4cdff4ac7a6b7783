// The arithmetic that the CPU does in its own way. An emulated GPU calls libm for its functions.

#include "HostLowering.h"
#include "SmallFloats.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <numbers>

using namespace mlir;
using namespace nereid::ir;
using arith::CmpFPredicate;

namespace nereid::target {
namespace {

/// The levels that bring FMA with conversions of f16, and a scaling by any power of two.
constexpr int kAvx2Level = 3, kAvx512Level = 4;

/// Functions of f32 without a branch or a table, which are off by about one unit in the last place.
class Elementary {
public:
  Elementary(ThreadBuilder &b, Value x, int level) : b(b), x(x), level(level) {}

  /// x = n ln 2 + r, or n + r / ln 2, and the result is 2^n exp(r).
  Value exp(bool isBinary) {
    constexpr double kLn2 = std::numbers::ln2, kRounder = 0x1.8p23;
    double unit = isBinary ? 1 : kLn2;
    // A result that underflows takes a hundred cycles, and padding is often -inf.
    Value vanishes = is(CmpFPredicate::OLT, x, -150 * unit);
    Value bounded = b.select(is(CmpFPredicate::OGT, x, 129 * unit), real(129 * unit), x);
    bounded = b.select(vanishes, real(0), bounded);
    Value rounded = fma(bounded, real(1 / unit), real(kRounder)),
          n = plus(rounded, real(-kRounder));
    Value r = isBinary ? times(b.binary<arith::SubFOp>(bounded, n), real(kLn2))
                       : fma(n, real(kLn2High - kLn2), fma(n, real(-kLn2High), bounded));
    // The polynomial of this degree with the least relative error, which is 3e-9.
    Value series =
        polynomial(r, {1, 1, 0.49999994, 0.1666652, 0.041668393, 0.008368781, 0.0013814467});
    Value whole = b.sub(b.asInteger(rounded), b.asInteger(real(kRounder)));
    return b.select(vanishes, real(0), scale(series, whole));
  }

  /// x = 2^n m with m near 1, and ln m = 2 atanh(s) for s = (m - 1) / (m + 1).
  Value log(bool isBinary) {
    constexpr double kScale = 0x1p23;
    Value isTiny = is(CmpFPredicate::OLT, x, 0x1p-126);
    Value bits = b.asInteger(b.select(isTiny, times(x, real(kScale)), x));
    Value exponent = b.binary<arith::ShRSIOp>(
        b.sub(bits, b.asInteger(real(std::numbers::sqrt2 / 2))), kMantissa);
    Value f =
        plus(b.reinterpret(b.sub(bits, b.shift(exponent, kMantissa)), b.getF32Type()), real(-1));
    Value n = plus(arith::SIToFPOp::create(b, x.getType(), exponent),
                   b.select(isTiny, real(-kMantissa), real(0)));
    Value s = b.binary<arith::DivFOp>(f, plus(f, real(2))), square = times(s, s);
    // 2 s = f - s f, and f is exact.
    Value rest = times(s, fma(square, polynomial(square, {2. / 3, 2. / 5, 2. / 7, 2. / 9}),
                              arith::NegFOp::create(b, f)));
    Value result = isBinary ? fma(plus(f, rest), real(std::numbers::log2e), n)
                            : fma(n, real(kLn2High),
                                  plus(f, fma(n, real(std::numbers::ln2 - kLn2High), rest)));
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    result = b.select(is(CmpFPredicate::OEQ, x, kInfinity), x, result);
    result = b.select(is(CmpFPredicate::OEQ, x, 0), real(-kInfinity), result);
    return b.select(is(CmpFPredicate::ULT, x, 0), real(std::numeric_limits<double>::quiet_NaN()),
                    result);
  }

private:
  static constexpr int kMantissa = 23, kBias = 127;
  /// So few of the bits of ln 2 that a product with an exponent is exact.
  static constexpr double kLn2High = 0x1.62ep-1;

  Value real(double value) { return b.real(x.getType(), value); }
  Value plus(Value p, Value q) { return b.binary<arith::AddFOp>(p, q); }
  Value times(Value p, Value q) { return b.binary<arith::MulFOp>(p, q); }
  Value fma(Value p, Value q, Value sum) {
    return level >= kAvx2Level ? math::FmaOp::create(b, p, q, sum) : plus(times(p, q), sum);
  }
  Value is(CmpFPredicate predicate, Value value, double bound) {
    return arith::CmpFOp::create(b, predicate, value, real(bound));
  }
  Value scale(Value value, Value exponent) {
    if (level >= kAvx512Level)
      return LLVM::CallIntrinsicOp::create(b, value.getType(), b.getStringAttr("llvm.ldexp"),
                                           ValueRange{value, exponent})
          .getResult(0);
    // In two steps, since the power itself may be out of range.
    Value half = b.binary<arith::ShRSIOp>(exponent, 1);
    for (Value part : {half, b.sub(exponent, half)})
      value = times(value, b.reinterpret(b.shift(b.add(part, kBias), kMantissa), b.getF32Type()));
    return value;
  }
  Value polynomial(Value at, ArrayRef<double> coefficients) {
    Value sum = real(coefficients.back());
    for (double coefficient : llvm::reverse(coefficients.drop_back()))
      sum = fma(sum, at, real(coefficient));
    return sum;
  }

  ThreadBuilder &b;
  Value x;
  int level;
};

} // namespace

Value HostLowering::extend(Value small) {
  if (level < kAvx2Level || !getElementTypeOrSelf(small).isF16())
    return Lowering::extend(small);
  // Ops of the LLVM dialect keep their f16, where all others get integers.
  Value halves = LLVM::BitcastOp::create(*this, small.getType(), asInteger(small));
  return LLVM::FPExtOp::create(*this, like(small.getType(), getF32Type()), halves);
}

Value HostLowering::truncate(Value wide, Type element) {
  if (level < kAvx2Level || !element.isF16())
    return Lowering::truncate(wide, element);
  Value halves = LLVM::FPTruncOp::create(*this, like(wide.getType(), element), wide);
  return reinterpret(LLVM::BitcastOp::create(*this, like(wide.getType(), getI16Type()), halves),
                     element);
}

/// x86 gives either operand for two zeros, so the threads of a reduction could disagree. As on
/// the GPU, -0 is the lesser.
Value HostLowering::lowerExtreme(Operation *op) {
  bool isMax = isa<arith::MaxNumFOp>(op);
  Value a = op->getOperand(0), b = op->getOperand(1);
  Value tie = isMax ? bitAnd(asInteger(a), asInteger(b)) : bitOr(asInteger(a), asInteger(b));
  return select(arith::CmpFOp::create(*this, CmpFPredicate::OEQ, a, b),
                reinterpret(tie, getElementTypeOrSelf(a)),
                intrinsic(isMax ? "llvm.maxnum" : "llvm.minnum", a.getType(), {a, b}));
}

Value HostLowering::lowerArithmetic(Operation *op) {
  Type element = getElementTypeOrSelf(op->getResult(0));
  if (isa<arith::MaxNumFOp, arith::MinNumFOp>(op) && !isSmallFloat(element))
    return lowerExtreme(op);
  if (level == 0 || !element.isF32() || op->getNumOperands() != 1)
    return {};
  Value x = op->getOperand(0);
  if (isa<math::ExpOp, math::Exp2Op>(op))
    return Elementary(*this, x, level).exp(isa<math::Exp2Op>(op));
  if (isa<math::LogOp, math::Log2Op>(op))
    return Elementary(*this, x, level).log(isa<math::Log2Op>(op));
  if (isa<math::RsqrtOp>(op))
    return binary<arith::DivFOp>(real(x.getType(), 1), Value(math::SqrtOp::create(*this, x)));
  return {};
}

} // namespace nereid::target
