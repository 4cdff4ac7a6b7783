// `and` and `or` on run-time values. As in Python they give one of their operands:
//
//     a or b     is    where(a != 0, a, b), in a type that holds both
//     a and b    is    where(a != 0, b, a), in b's type, as `a` is given only where it is zero

#include "Emit/BlockBuilder.h"
#include "Interpreter/Constants.h"

#include "mlir/IR/BuiltinTypes.h"

namespace nereid::frontend {

/// Unlike promotion, it never turns -1 into 255 or a tiny float into zero. A pointer that meets
/// something else counts as its address.
static Type typeForBoth(Type a, Type b) {
  using enum DType;
  if (a == b)
    return a;
  if (a.isPointer || b.isPointer)
    return typeForBoth(a.isPointer ? I64 : a, b.isPointer ? I64 : b);
  if (a == Bool || b == Bool)
    return a == Bool ? b : a;
  if (a.isFloat() || b.isFloat())
    return a == F64 || b == F64 ? F64 : F32;
  for (Type type : std::initializer_list<Type>{a, b, I16, I32, I64})
    if (type.holds(std::min(a.lowest(), b.lowest())) &&
        type.holds(std::max(a.highest(), b.highest())))
      return type;
  return U64;
}

/// Whether a number that is known at compile time loses nothing by taking this type.
static bool fits(BlockBuilder &builder, const Value &number, Type type) {
  if (!type.isFloat()) {
    std::optional<Integer> integer = number.asInteger();
    return !isTrue(number) || (integer && !type.isPointer && type.holds(*integer));
  }
  bool isRounded = false;
  llvm::APFloat(number.asFloat().value_or(0))
      .convert(llvm::cast<mlir::FloatType>(builder.irType(type)).getFloatSemantics(),
               llvm::APFloat::rmNearestTiesToEven, &isRounded);
  return !isRounded;
}

static Type resultType(BlockBuilder &builder, Operator op, ArrayRef<Value> operands) {
  const Value &last = operands.back();
  if (op == Operator::And && (last.is<Tensor>() || last.is<bool>()))
    return BlockBuilder::typeOf(last);
  std::optional<Type> type;
  for (const Value &operand : operands) {
    Type own = BlockBuilder::typeOf(operand);
    bool adapts = type && operand.isNumber() && fits(builder, operand, *type);
    if (!adapts && (op == Operator::Or || !own.isPointer))
      type = typeForBoth(type.value_or(own), own);
  }
  return type.value_or(DType::Bool);
}

Value BlockBuilder::truthOf(Operator op, ArrayRef<Value> operands) {
  bool isOr = op == Operator::Or;
  if (!operands.back().is<Tensor>()) {
    if (isTrue(operands.back()) == isOr)
      return operands.back();
    operands = operands.drop_back();
  }
  Value truth = operands.front();
  for (const Value &operand : operands.drop_front()) {
    Tensor left = convert(truth, DType::Bool);
    truth = binary(isOr ? Operator::BitOr : Operator::BitAnd, left, convert(operand, DType::Bool));
  }
  return truth;
}

Value BlockBuilder::logical(Operator op, ArrayRef<Value> operands) {
  bool isOr = op == Operator::Or;
  const Value &last = operands.back();
  // No tensor can hold a string or None, and `a and 0` is zero whatever `a` is.
  if (!last.is<Tensor>() && (!last.isNumber() || (!isOr && !isTrue(last))))
    return truthOf(op, operands);

  Type type = resultType(*this, op, operands);
  Value result = type == DType::Bool ? truthOf(op, operands) : last;
  if (result.isNumber() && type == DType::Bool)
    return result;
  result = convert(result, type);
  if (type != DType::Bool) {
    for (const Value &operand : llvm::reverse(operands.drop_back())) {
      Type own = typeOf(operand);
      if (isOr)
        result = select(
            operand,
            convert(own.isPointer && own != type ? convert(operand, DType::I64) : operand, type),
            result);
      else // A float's zero has a sign.
        result =
            select(operand, result, convert(own.isFloat() && type.isFloat() ? operand : 0, type));
    }
  }
  return Tensor{toTensor(result).handle, type, /*isLogical=*/true};
}

/// The items of a descriptor, with each size an i64 if that of `other` is.
static Values widenSizes(BlockBuilder &builder, ArrayRef<Value> descriptor, ArrayRef<Value> other) {
  Values items(descriptor), sizes(ArrayRef(*itemsOf(descriptor[1])));
  for (auto [size, counterpart] : llvm::zip(sizes, *itemsOf(other[1])))
    if (BlockBuilder::typeOf(counterpart) == DType::I64)
      size = builder.convert(size, DType::I64);
  items[1] = makeTuple(sizes);
  return items;
}

Value BlockBuilder::makeRoom(const Value &value, const Value &other) {
  constexpr Record::Kind kDescriptor = Record::Kind::Descriptor;
  if (itemsOf(value, kDescriptor) && itemsOf(other, kDescriptor))
    return makeRecord(kDescriptor,
                      widenSizes(*this, value.asRecord()->items, other.asRecord()->items));
  Record::Kind kind = itemsOf(value) ? Record::Kind::Tuple : Record::Kind::Object;
  const std::vector<Value> *items = itemsOf(value, kind), *others = itemsOf(other, kind);
  if (items && others && items->size() == others->size()) {
    Values widened;
    for (auto [item, counterpart] : llvm::zip(*items, *others))
      widened.push_back(makeRoom(item, counterpart));
    return withItems(value, widened);
  }
  const auto *a = value.getIf<Tensor>(), *b = other.getIf<Tensor>();
  if (!a || !b || !(a->isLogical || b->isLogical) || a->shape() != b->shape())
    return value;
  // A pointer can take the place of a bool, as its address, but not that of a number.
  if (a->type.isPointer != b->type.isPointer && a->type != DType::Bool && b->type != DType::Bool)
    return value;
  Type type = typeForBoth(a->type, b->type);
  return Tensor{cast(*a, type).handle, type, /*isLogical=*/true};
}

} // namespace nereid::frontend
