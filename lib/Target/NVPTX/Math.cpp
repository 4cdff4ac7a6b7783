// The arithmetic that the GPU has its own instructions for.

#include "NVPTXLowering.h"
#include "SmallFloats.h"
#include "nereid/Dialect/Kernel.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

#include <numbers>

using namespace mlir;
using namespace nereid::ir;

namespace nereid::target {

static bool allows(Operation *op, arith::FastMathFlags flag) {
  auto flagged = dyn_cast<arith::ArithFastMathInterface>(op);
  // On casts the attribute is optional.
  arith::FastMathFlagsAttr flags = flagged ? flagged.getFastMathFlagsAttr() : nullptr;
  return flags && bitEnumContainsAll(flags.getValue(), flag);
}

static bool isReal(Value value, float wanted) {
  APFloat known(0.0F);
  return matchPattern(value, m_ConstantFloat(&known)) && known.isExactlyValue(wanted);
}

static bool isHalf(Type type) { return elementBytes(type) == 2; }

static std::string float8Name(Type element) {
  return isa<Float8E5M2Type>(element) ? "e5m2x2" : "e4m3x2";
}

Value NVPTXLowering::extend(Value small) {
  Type f32 = like(small.getType(), getF32Type());
  if (isHalf(small.getType()))
    return createOrFold<arith::ExtFOp>(f32, small);
  if (!target->convertsFloat8)
    return Lowering::extend(small);
  bool inPairs = lengthOf(small) % 2 == 0;
  Value pairs = inPairs ? regroup(asInteger(small), getI16Type()) : resize(asInteger(small), 16);
  pairs = forEachElement(pairs, [&](ValueRange bits) {
    Assembly ptx(*this);
    std::string pair = ptx.out(getI32Type());
    return ptx.emit("cvt.rn.f16x2." + float8Name(getElementTypeOrSelf(small)) + " " + pair + ", " +
                        ptx.in(bits) + ";",
                    /*hasSideEffects=*/false)[0];
  });
  Value halves = inPairs ? regroup(pairs, getI16Type()) : resize(pairs, 16);
  return extend(reinterpret(halves, getF16Type()));
}

Value NVPTXLowering::truncate(Value wide, Type element) {
  // LLVM converts a pair at once unless it is widened again, and single conversions are slow.
  bool isWidened = llvm::any_of(getInsertionPoint()->getUsers(), [](Operation *user) {
    return user->hasTrait<OpTrait::Elementwise>() && !isa<arith::BitcastOp>(user);
  });
  if (isHalf(element) &&
      (!isWidened || lengthOf(wide) % 2 != 0 || matchPattern(wide, m_Constant())))
    return arith::TruncFOp::create(*this, like(wide.getType(), element), wide);
  if (isHalf(element)) {
    auto everyOther = [&](int first) {
      return pick(wide, lengthOf(wide) / 2, [&](int64_t i) { return 2 * i + first; });
    };
    Value pairs = forEachElement({everyOther(1), everyOther(0)}, [&](ValueRange values) {
      Assembly ptx(*this);
      std::string pair = ptx.out(getI32Type()), high = ptx.in(values[0]);
      return ptx.emit(std::string(element.isF16() ? "cvt.rn.f16x2.f32 " : "cvt.rn.bf16x2.f32 ") +
                          pair + ", " + high + ", " + ptx.in(values[1]) + ";",
                      /*hasSideEffects=*/false)[0];
    });
    return regroup(pairs, element);
  }
  if (!target->convertsFloat8)
    return Lowering::truncate(wide, element);
  Value pairs = forEachElement(wide, [&](ValueRange value) {
    Assembly ptx(*this);
    std::string pair = ptx.out(getI16Type()), source = ptx.in(value);
    return ptx.emit("cvt.rn.satfinite." + float8Name(element) + ".f32 " + pair + ", " + source +
                        ", " + source + ";",
                    /*hasSideEffects=*/false)[0];
  });
  return reinterpret(resize(pairs, 8), element);
}

/// Two 16-bit floats stay in one register, which halves both the instructions and the registers.
Value NVPTXLowering::computeInPairs(Operation *op) {
  Type element = getElementTypeOrSelf(op->getResult(0));
  if (lengthOf(op->getResult(0)) % 2 != 0 || (element.isBF16() && !target->computesBF16))
    return {};
  std::string name = op->getName().stripDialect().drop_back().str() +
                     (allows(op, arith::FastMathFlags::contract) ? "" : ".rn") +
                     (element.isF16() ? ".f16x2 " : ".bf16x2 ");
  Value pairs = forEachElement(
      {regroup(op->getOperand(0), getI32Type()), regroup(op->getOperand(1), getI32Type())},
      [&](ValueRange words) {
        Assembly ptx(*this);
        std::string result = ptx.out(getI32Type()), first = ptx.in(words[0]);
        return ptx.emit(name + result + ", " + first + ", " + ptx.in(words[1]) + ";",
                        /*hasSideEffects=*/false)[0];
      });
  return regroup(pairs, element);
}

Value NVPTXLowering::mapIntrinsic(StringRef name, ValueRange values) {
  return forEachElement(values,
                        [&](ValueRange scalars) { return intrinsic(name, getF32Type(), scalars); });
}

/// Squaring gives subnormal results in one instruction, where `ex2` itself needs three more.
Value NVPTXLowering::exponential(Value x) {
  Value root = mapIntrinsic("llvm.nvvm.ex2.approx.ftz",
                            binary<arith::MulFOp>(x, real(x.getType(), std::numbers::log2e / 2)));
  return binary<arith::MulFOp>(root, root);
}

/// `div.full` scales a divisor of extreme size and multiplies by its reciprocal. If a divisor is
/// repeated, that is done once for all its dividends.
Value NVPTXLowering::divide(Value dividend, Value divisor) {
  // A sigmoid's `1 + exp(-x)` has become one plus a square. It is never small, so it can always be
  // scaled as if it were large.
  auto sum = divisor.getDefiningOp<arith::AddFOp>();
  if (auto square = sum ? sum.getLhs().getDefiningOp<arith::MulFOp>() : nullptr;
      square && square.getLhs() == square.getRhs() && isReal(sum.getRhs(), 1) &&
      isReal(dividend, 1)) {
    Value quarter = real(divisor.getType(), 0.25);
    return binary<arith::MulFOp>(
        mapIntrinsic("llvm.nvvm.rcp.approx.ftz.f", binary<arith::MulFOp>(divisor, quarter)),
        quarter);
  }

  SmallVector<vector::ShuffleOp> repeats;
  Value source = divisor;
  while (auto shuffle = source.getDefiningOp<vector::ShuffleOp>()) {
    if (shuffle.getV1() != shuffle.getV2())
      break;
    repeats.push_back(shuffle);
    source = shuffle.getV1();
  }
  if (auto broadcast = source.getDefiningOp<vector::BroadcastOp>())
    source = broadcast.getSource();
  if (lengthOf(source) >= lengthOf(divisor))
    return mapIntrinsic("llvm.nvvm.div.full", {dividend, divisor});

  Type type = source.getType();
  Value size = math::AbsFOp::create(*this, source);
  auto is = [&](arith::CmpFPredicate predicate, double limit) -> Value {
    return arith::CmpFOp::create(*this, predicate, size, real(type, limit));
  };
  Value scale =
      select(is(arith::CmpFPredicate::OGT, 0x1p126), real(type, 0.25),
             select(is(arith::CmpFPredicate::OLT, 0x1p-126), real(type, 0x1p24), real(type, 1)));
  Value reciprocal =
      mapIntrinsic("llvm.nvvm.rcp.approx.ftz.f", binary<arith::MulFOp>(source, scale));
  auto repeat = [&](Value factor) {
    for (vector::ShuffleOp shuffle : llvm::reverse(repeats))
      if (isa<VectorType>(factor.getType()))
        factor = vector::ShuffleOp::create(*this, factor, factor, shuffle.getMask());
    return factor;
  };
  if (lengthOf(source) > 1 || lengthOf(dividend) < 16)
    return binary<arith::MulFOp>(binary<arith::MulFOp>(dividend, repeat(scale)),
                                 repeat(reciprocal));

  // Scaling is rare, so a long row branches round it.
  Value factor = extract(spread(scale, 1), 0);
  auto branch = scf::IfOp::create(
      *this, dividend.getType(),
      arith::CmpFOp::create(*this, arith::CmpFPredicate::ONE, factor, real(getF32Type(), 1)),
      /*withElseRegion=*/true);
  setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(*this, binary<arith::MulFOp>(dividend, factor));
  setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(*this, dividend);
  setInsertionPointAfter(branch);
  return binary<arith::MulFOp>(branch.getResult(0), repeat(reciprocal));
}

/// `cvt` saturates by itself, where LLVM's saturating conversion takes five instructions.
Value NVPTXLowering::toInteger(Value values, unsigned width, bool isSigned) {
  bool isDouble = getElementTypeOrSelf(values).isF64();
  std::string name = "cvt.rzi." + std::string(isSigned ? "s" : "u") + std::to_string(width) +
                     (isDouble ? ".f64 " : ".f32 ");
  Value results = forEachElement(values, [&](ValueRange value) {
    Assembly ptx(*this);
    std::string result = ptx.out(getIntegerType(std::max(width, 16U)));
    return ptx.emit(name + result + ", " + ptx.in(value) + ";", /*hasSideEffects=*/false)[0];
  });
  results = resize(results, width);
  if (!isDouble && width < 64)
    return results;
  // These give NaN the lowest integer, and the others 0.
  return select(arith::CmpFOp::create(*this, arith::CmpFPredicate::UNO, values, values),
                zero(results.getType()), results);
}

Value NVPTXLowering::lowerArithmetic(Operation *op) {
  Type type = op->getResult(0).getType();
  if (isa<arith::AddFOp, arith::SubFOp, arith::MulFOp>(op) && isHalf(type))
    return computeInPairs(op);
  if (isa<math::FmaOp>(op) && isHalf(type))
    return intrinsic("llvm.fma", type, op->getOperands());
  Type element = getElementTypeOrSelf(type);
  Value x = op->getOperand(0);
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op) && !isSmallFloat(x.getType()) &&
      !element.isInteger(1))
    return toInteger(x, element.getIntOrFloatBitWidth(), isa<arith::FPToSIOp>(op));
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op) && isHalf(type) &&
      getElementTypeOrSelf(x).isInteger(8) && lengthOf(x) % 4 == 0) {
    Value halves = bytesToHalves(x, isa<arith::SIToFPOp>(op));
    return element.isF16() ? halves : truncate(extend(halves), element);
  }
  if (!element.isF32())
    return {};
  if (isa<math::ExpOp>(op))
    return exponential(x);
  if (auto scaled = x.getDefiningOp<arith::MulFOp>();
      isa<math::Exp2Op>(op) && !hasMatrixUnits(kernel) && scaled &&
      isReal(scaled.getRhs(), std::numbers::log2e_v<float>))
    return exponential(scaled.getLhs());
  // Subnormal results cost three more instructions. Beside a product, those would take the time
  // that attention has for all its softmax.
  if (isa<math::Exp2Op>(op))
    return mapIntrinsic(
        hasMatrixUnits(kernel) ? "llvm.nvvm.ex2.approx.ftz" : "llvm.nvvm.ex2.approx", x);
  // `copysign(min(abs(x), limit), x)`
  if (auto least = x.getDefiningOp<arith::MinNumFOp>();
      isa<math::CopySignOp>(op) && least && target->limitsMagnitudes)
    if (auto size = least.getLhs().getDefiningOp<math::AbsFOp>();
        size && size.getOperand() == op->getOperand(1))
      if (APFloat limit(0.0F); matchPattern(least.getRhs(), m_ConstantFloat(&limit)) &&
                               !limit.isNegative() && !limit.isNaN())
        return mapIntrinsic("llvm.nvvm.fmin.xorsign.abs.f", {size.getOperand(), least.getRhs()});
  if (isa<math::RsqrtOp>(op))
    return mapIntrinsic("llvm.nvvm.rsqrt.approx.f", x);
  if (!allows(op, arith::FastMathFlags::afn))
    return {};
  if (isa<math::SqrtOp>(op))
    return mapIntrinsic("llvm.nvvm.sqrt.approx.f", x);
  return isa<arith::DivFOp>(op) ? divide(x, op->getOperand(1)) : Value();
}

} // namespace nereid::target
