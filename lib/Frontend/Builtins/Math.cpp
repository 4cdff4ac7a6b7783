// Element-by-element functions that have an upstream op.

#include "Builtins/Builtin.h"
#include "Emit/BlockBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/StringExtras.h"

namespace arith = mlir::arith;
namespace math = mlir::math;

namespace nereid::frontend {

using Flags = arith::FastMathFlags;

/// The first `count` arguments, promoted to one float type.
static SmallVector<Tensor, 3> floats(Call &call, size_t count) {
  for (size_t i = 0; i < count; ++i)
    call.operand(i);
  SmallVector<Tensor, 3> operands =
      call.builder().promote(ArrayRef(call.arguments).take_front(count), Literals::Typed);
  if (!operands[0].type.isFloat())
    call.reject(0, "a float");
  return operands;
}

template <typename Op, size_t count = 1, Flags flagsOfF32 = Flags::none>
static Value floatFunction(Call &call) {
  BlockBuilder &builder = call.builder();
  SmallVector<Tensor, 3> operands = floats(call, count);
  // An fma in f32 would round twice.
  constexpr unsigned bits = std::is_same_v<Op, math::FmaOp> ? 16 : 32;
  return builder.widened(operands, bits, [&](ArrayRef<mlir::Value> x) {
    auto op = builder.create<Op>(x[0].getType(), mlir::ValueRange(x), typename Op::Properties());
    op.setFastmath(operands[0].type == DType::F64 ? Flags::none : flagsOfF32);
    return op.getResult();
  });
}

static Value divide(Call &call) {
  return call.flag(2) ? floatFunction<arith::DivFOp, 2>(call)
                      : floatFunction<arith::DivFOp, 2, Flags::afn>(call);
}

static Value absolute(Call &call) {
  BlockBuilder &builder = call.builder();
  Tensor x = call.tensor(0);
  if (x.type.isPointer)
    call.reject(0, "a number");
  if (x.type.isFloat())
    return builder.widened(x, 16, [&](auto y) { return builder.create<math::AbsFOp>(y[0]); });
  return x.type.isSigned() ? Tensor{builder.create<math::AbsIOp>(x.handle), x.type} : x;
}

static Value multiplyHigh(Call &call) {
  auto operands = call.builder().promote({call.operand(0), call.operand(1)}, Literals::Typed);
  Type type = operands[0].type;
  if (!type.isInteger() || type.bits() < 32)
    call.reject(0, "an integer of 32 or 64 bits");
  return Tensor{call.builder()
                    .create<arith::MulUIExtendedOp>(operands[0].handle, operands[1].handle)
                    .getHigh(),
                type};
}

template <typename Signed, typename Unsigned, typename IgnoringNaN, typename PropagatingNaN>
static Value extremum(Call &call) {
  BlockBuilder &builder = call.builder();
  Values values;
  for (size_t i = 0; i < 2; ++i) {
    Type type = BlockBuilder::typeOf(call.operand(i));
    if (type.isPointer)
      call.reject(i, "a number");
    values.push_back(type == DType::BF16 ? builder.convert(call[i], DType::F32) : call[i]);
  }
  bool propagates = call.choice(2, false, {{"NONE", false}, {"ALL", true}});
  SmallVector<Tensor, 3> operands = builder.promote(values, Literals::Typed);
  Type type = operands[0].type;
  return builder.widened(operands, 16, [&](ArrayRef<mlir::Value> x) -> mlir::Value {
    if (type.isSigned())
      return builder.create<Signed>(x[0], x[1]);
    if (type.isUnsigned())
      return builder.create<Unsigned>(x[0], x[1]);
    if (propagates)
      return builder.create<PropagatingNaN>(x[0], x[1]);
    return builder.create<IgnoringNaN>(x[0], x[1]);
  });
}

template <Operator op>
static Value arithmetic(Call &call) {
  return call.builder().binary(op, call.operand(0), call.operand(1));
}

template <Operator op>
static Value logical(Call &call) {
  Tensor left = call.builder().convert(call.operand(0), DType::Bool);
  return call.builder().binary(op, left, call.builder().convert(call.operand(1), DType::Bool));
}

static Value where(Call &call) {
  return call.builder().select(call.operand(0), call.operand(1), call.operand(2));
}

void addMathBuiltins(Table &table) {
  table.add("tl.add(x, y, sanitize_overflow=True)", arithmetic<Operator::Add>, "`x + y`.");
  table.add("tl.sub(x, y, sanitize_overflow=True)", arithmetic<Operator::Sub>, "`x - y`.");
  table.add("tl.mul(x, y, sanitize_overflow=True)", arithmetic<Operator::Mul>, "`x * y`.");
  table.add("tl.where(condition, x, y)", where,
            "`x` where the condition holds, and else `y`. Both are evaluated.");
  table.add("tl.maximum(x, y, propagate_nan=None)",
            extremum<arith::MaxSIOp, arith::MaxUIOp, arith::MaxNumFOp, arith::MaximumFOp>,
            "The larger of each pair.");
  table.add("tl.minimum(x, y, propagate_nan=None)",
            extremum<arith::MinSIOp, arith::MinUIOp, arith::MinNumFOp, arith::MinimumFOp>,
            "The smaller of each pair.");
  table.define("tl.PropagateNan.NONE", std::string("NONE"));
  table.define("tl.PropagateNan.ALL", std::string("ALL"));
  table.add("tensor.logical_and(self, other)", logical<Operator::BitAnd>);
  table.add("tensor.logical_or(self, other)", logical<Operator::BitOr>);

  table.add("tl.abs(x)", absolute, "The absolute value.");
  table.add("tl.ceil(x)", floatFunction<math::CeilOp>, "Rounds up to a whole number.");
  table.add("tl.cos(x)", floatFunction<math::CosOp>, "The cosine.");
  table.add("tl.div_rn(x, y)", floatFunction<arith::DivFOp, 2>,
            "Divides floats, correctly rounded.");
  table.add("tl.erf(x)", floatFunction<math::ErfOp>, "The error function.");
  table.add("tl.exp(x)", floatFunction<math::ExpOp>, "e to the power of `x`.");
  table.add("tl.exp2(x)", floatFunction<math::Exp2Op>, "2 to the power of `x`.");
  table.add("tl.fdiv(x, y, ieee_rounding=False)", divide, "Divides floats.");
  table.add("tl.floor(x)", floatFunction<math::FloorOp>, "Rounds down to a whole number.");
  table.add("tl.fma(x, y, z)", floatFunction<math::FmaOp, 3>, "`x * y + z`, rounded once.");
  table.add("tl.log(x)", floatFunction<math::LogOp>, "The natural logarithm.");
  table.add("tl.log2(x)", floatFunction<math::Log2Op>, "The logarithm to base 2.");
  table.add("tl.rsqrt(x)", floatFunction<math::RsqrtOp>, "One over the square root.");
  table.add("tl.sin(x)", floatFunction<math::SinOp>, "The sine.");
  table.add("tl.sqrt(x)", floatFunction<math::SqrtOp, 1, Flags::afn>,
            "The square root, fast and approximate.");
  table.add("tl.sqrt_rn(x)", floatFunction<math::SqrtOp>, "The square root, correctly rounded.");
  table.add("tl.umulhi(x, y)", multiplyHigh,
            "The upper half of the full product of two unsigned integers.");
  for (StringRef name :
       llvm::split("abs ceil cos div_rn erf exp exp2 fdiv floor fma log log2 rsqrt "
                   "sin sqrt sqrt_rn umulhi",
                   ' '))
    table.define(("tl.math." + name).str(), table.members.lookup(("tl." + name).str()));
}

} // namespace nereid::frontend
