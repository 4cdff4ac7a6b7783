// Promotion, and the operators on tensors.

#include "Emit/BlockBuilder.h"
#include "nereid/Dialect/BlockOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace arith = mlir::arith;

namespace nereid::frontend {

static int kindOf(Type type) { return type.isFloat() ? 2 : int(type != DType::Bool); }

Type BlockBuilder::commonType(Type a, Type b) {
  if (a == b)
    return a;
  if (a.isPointer || b.isPointer || (a.isFloat8() && b.isInteger()) ||
      (b.isFloat8() && a.isInteger()))
    fail("the types " + a.str() + " and " + b.str() + " have no common type");
  for (Type type : {DType::F64, DType::F32, DType::F16})
    if (a == type || b == type)
      return type;
  if (a == DType::BF16 || b == DType::BF16)
    return DType::F32;
  if (a.isFloat8())
    return DType::F16;
  if (a.bits() == b.bits())
    return a.isUnsigned() ? a : b;
  return a.bits() > b.bits() ? a : b;
}

/// The type in which an operation on `values` happens.
static Type promotedType(ArrayRef<Value> values, Literals literals) {
  std::optional<Type> tensors;
  std::optional<Type> numbers;
  for (const Value &value : values) {
    std::optional<Type> &group = value.isNumber() ? numbers : tensors;
    Type type = BlockBuilder::typeOf(value);
    group = BlockBuilder::commonType(group.value_or(type), type);
  }
  if (!tensors || !numbers)
    return tensors.value_or(numbers.value_or(DType::I32));
  if (literals == Literals::Typed || tensors->isPointer || kindOf(*numbers) > kindOf(*tensors))
    return BlockBuilder::commonType(*tensors, *numbers);
  for (const Value &value : values) {
    const auto *integer = value.getIf<Integer>();
    if (integer && tensors->isInteger() && !tensors->holds(*integer))
      fail(value.describe() + " doesn't fit in " + tensors->str() +
           ", the type of the other operand");
  }
  return *tensors;
}

SmallVector<Tensor, 3> BlockBuilder::promote(ArrayRef<Value> values, Literals literals) {
  Type type = promotedType(values, literals);
  Shape shape = commonShape(values);
  SmallVector<Tensor, 3> tensors;
  for (const Value &value : values)
    tensors.push_back(convert(value, type, shape));
  return tensors;
}

Tensor BlockBuilder::widened(ArrayRef<Tensor> operands, unsigned bits,
                             llvm::function_ref<mlir::Value(ArrayRef<mlir::Value>)> operation) {
  Type type = operands.front().type;
  Type wide = type.isFloat() && type.bits() < bits ? DType::F32 : type;
  SmallVector<mlir::Value, 3> handles;
  for (Tensor operand : operands)
    handles.push_back(cast(operand, wide).handle);
  return cast({operation(handles), wide}, type);
}

Tensor BlockBuilder::offsetPointer(Operator op, const Value &pointer, const Value &offset) {
  Type type = typeOf(offset);
  if (!type.isInteger() || (op != Operator::Add && op != Operator::Sub))
    rejectOperands(op, {pointer, offset});
  Type wide = type == DType::I32 || type.bits() < 32 ? DType::I32 : DType::I64;
  Tensor steps = convert(offset, wide);
  if (op == Operator::Sub)
    steps = unary(Operator::Minus, steps);
  Shape shape = commonShape({pointer, steps});
  Tensor base = broadcastTo(toTensor(pointer), shape);
  return {
      create<ir::AddPtrOp>(base.handle.getType(), base.handle, broadcastTo(steps, shape).handle),
      base.type};
}

Tensor BlockBuilder::compare(Operator op, const Value &left, const Value &right) {
  using Int = arith::CmpIPredicate;
  using Float = arith::CmpFPredicate;
  struct Predicates {
    Int ifSigned, ifUnsigned;
    Float ifFloat;
  };
  // In the order of `Operator`.
  static constexpr std::array<Predicates, 6> kPredicates = {{{Int::eq, Int::eq, Float::OEQ},
                                                             {Int::ne, Int::ne, Float::UNE},
                                                             {Int::slt, Int::ult, Float::OLT},
                                                             {Int::sle, Int::ule, Float::OLE},
                                                             {Int::sgt, Int::ugt, Float::OGT},
                                                             {Int::sge, Int::uge, Float::OGE}}};
  const Predicates &predicates = kPredicates[size_t(op) - size_t(Operator::Eq)];
  SmallVector<Tensor, 3> operands = promote({left, right}, Literals::Typed);
  Type type = operands[0].type.isFloat8() ? DType::F32 : operands[0].type;
  mlir::Value a = cast(operands[0], type).handle;
  mlir::Value b = cast(operands[1], type).handle;
  if (type.isFloat())
    return {create<arith::CmpFOp>(predicates.ifFloat, a, b), DType::Bool};
  return {
      create<arith::CmpIOp>(type.isSigned() ? predicates.ifSigned : predicates.ifUnsigned, a, b),
      DType::Bool};
}

static mlir::Value floatOperation(BlockBuilder &builder, Operator op, mlir::Value a,
                                  mlir::Value b) {
  using Flags = arith::FastMathFlags;
  switch (op) {
  case Operator::Add:
    return builder.create<arith::AddFOp>(a, b, Flags::contract);
  case Operator::Sub:
    return builder.create<arith::SubFOp>(a, b, Flags::contract);
  case Operator::Mul:
    return builder.create<arith::MulFOp>(a, b, Flags::contract);
  case Operator::Div:
    return builder.create<arith::DivFOp>(
        a, b, mlir::getElementTypeOrSelf(a).isF32() ? Flags::afn : Flags::none);
  default:
    return builder.create<arith::RemFOp>(a, b);
  }
}

template <typename Signed, typename Unsigned = Signed>
static mlir::Value bySign(BlockBuilder &builder, bool isSigned, mlir::Value a, mlir::Value b) {
  if (isSigned)
    return builder.create<Signed>(a, b);
  return builder.create<Unsigned>(a, b);
}

static auto *integerOperation(Operator op) {
  switch (op) {
  case Operator::Add:
    return bySign<arith::AddIOp>;
  case Operator::Sub:
    return bySign<arith::SubIOp>;
  case Operator::Mul:
    return bySign<arith::MulIOp>;
  case Operator::FloorDiv:
    return bySign<arith::DivSIOp, arith::DivUIOp>;
  case Operator::Mod:
    return bySign<arith::RemSIOp, arith::RemUIOp>;
  case Operator::Shl:
    return bySign<arith::ShLIOp>;
  case Operator::Shr:
    return bySign<arith::ShRSIOp, arith::ShRUIOp>;
  case Operator::BitAnd:
    return bySign<arith::AndIOp>;
  case Operator::BitOr:
    return bySign<arith::OrIOp>;
  default:
    return bySign<arith::XOrIOp>;
  }
}

Tensor BlockBuilder::binary(Operator op, const Value &left, const Value &right) {
  using enum Operator;
  auto isOperand = [](const Value &value) { return value.isNumber() || value.is<Tensor>(); };
  if (op == MatMul)
    rejectOperands(op, {left, right}, "; use tl.dot");
  if (!isOperand(left) || !isOperand(right) || op > Ge)
    rejectOperands(op, {left, right});
  Type leftType = typeOf(left);
  Type rightType = typeOf(right);
  if (leftType.isPointer)
    return offsetPointer(op, left, right);
  if (rightType.isPointer && op != Add)
    rejectOperands(op, {left, right});
  if (rightType.isPointer)
    return offsetPointer(op, right, left);
  if (isComparison(op))
    return compare(op, left, right);

  // An exponent only counts, so it needn't fit the type of the base.
  if (op == Pow && left.is<Tensor>() && right.asInteger())
    return power(left, right, leftType);
  Type type = promotedType({left, right}, Literals::Adapt);
  if (op == Pow)
    return power(left, right, type);
  bool divides = op == Div || op == FloorDiv || op == Mod;
  if (type.isFloat() && (op == FloorDiv || op > Mod))
    rejectOperands(op, {left, right}, "; it takes integers");
  if (divides && type.isInteger() && left.is<Tensor>() && right.is<Tensor>() &&
      leftType.isSigned() != rightType.isSigned())
    rejectOperands(op, {left, right}, ", as only one is signed; cast one of them");
  if ((divides && type.isFloat16()) || (op == Div && type.isInteger()))
    type = DType::F32;

  Shape shape = commonShape({left, right});
  Tensor a = convert(left, type, shape);
  Tensor b = convert(right, type, shape);
  if (type.isFloat())
    return widened({a, b}, 16, [&](auto x) { return floatOperation(*this, op, x[0], x[1]); });
  // The value that is shifted decides what comes in from the left, whatever the count's type.
  bool isSigned = op == Shr && left.is<Tensor>() ? leftType.isSigned() : type.isSigned();
  auto isMask = [](const Value &value) {
    return typeOf(value) == DType::Bool || (value.is<Tensor>() && value.getIf<Tensor>()->isLogical);
  };
  bool isLogical = op >= BitAnd && type != DType::Bool && isMask(left) && isMask(right);
  return {integerOperation(op)(*this, isSigned, a.handle, b.handle), type, isLogical};
}

Tensor BlockBuilder::unary(Operator op, Tensor operand) {
  if (op == Operator::Not)
    return unary(Operator::Invert, cast(operand, DType::Bool));
  if (operand.type.isPointer || (op == Operator::Invert && operand.type.isFloat()))
    rejectOperands(op, {operand});
  if (op == Operator::Plus)
    return operand;
  if (op == Operator::Invert)
    return binary(Operator::BitXor, operand, constant(-1, operand.type, operand.shape()));
  if (operand.type.isFloat())
    return widened(operand, 16, [&](auto x) { return create<arith::NegFOp>(x[0]); });
  return binary(Operator::Sub, constant(0, operand.type, operand.shape()), operand);
}

Tensor BlockBuilder::select(const Value &condition, const Value &ifTrue, const Value &ifFalse) {
  Shape shape = commonShape({condition, ifTrue, ifFalse});
  Type type = promotedType({ifTrue, ifFalse}, Literals::Adapt);
  Tensor mask = convert(condition, DType::Bool, shape);
  Tensor a = convert(ifTrue, type, shape);
  Tensor b = convert(ifFalse, type, shape);
  return {create<arith::SelectOp>(mask.handle, a.handle, b.handle), type};
}

} // namespace nereid::frontend
