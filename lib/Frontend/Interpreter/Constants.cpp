#include "Interpreter/Constants.h"

#include "Limits.h"

#include <cmath>

namespace nereid::frontend {

using enum Operator;

static Integer add(Integer a, Integer b) {
  if (__builtin_add_overflow(a, b, &a))
    kIntegerBits.refuse();
  return a;
}

static Integer multiply(Integer a, Integer b) {
  if (__builtin_mul_overflow(a, b, &a))
    kIntegerBits.refuse();
  return a;
}

static Integer power(Integer base, Integer exponent) {
  Integer result = exponent % 2 != 0 ? base : 1;
  return exponent < 2 ? result : multiply(result, power(multiply(base, base), exponent / 2));
}

static std::optional<Value> foldFloats(Operator op, double a, double b) {
  auto modulo = [&] {
    double rest = std::fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
  };
  switch (op) {
  case Add:
    return a + b;
  case Sub:
    return a - b;
  case Mul:
    return a * b;
  case Div:
    return a / b;
  case FloorDiv:
    return std::round((a - modulo()) / b);
  case Mod:
    return modulo();
  case Pow:
    return std::pow(a, b);
  default:
    return std::nullopt;
  }
}

static std::optional<Value> foldIntegers(Operator op, Integer a, Integer b) {
  if ((op == Shl || op == Shr) && b < 0)
    fail("the shift count is negative");
  // C++ rounds a quotient toward zero, and Python down.
  auto roundsUp = [&] { return a % b != 0 && (a < 0) != (b < 0); };
  switch (op) {
  case Add:
    return add(a, b);
  case Sub:
    return add(a, multiply(b, -1));
  case Mul:
    return multiply(a, b);
  case FloorDiv:
    return b == -1 ? multiply(a, b) : a / b - Integer(roundsUp());
  case Mod:
    return b == -1 ? 0 : a % b + (roundsUp() ? b : 0);
  case Pow:
    return b < 0 ? foldFloats(op, double(a), double(b)) : power(a, b);
  case Shl:
    return a == 0 ? a : multiply(a, power(2, b));
  case Shr:
    return a >> std::min<Integer>(b, kIntegerBits.most - 1);
  case BitAnd:
    return a & b;
  case BitOr:
    return a | b;
  case BitXor:
    return a ^ b;
  default:
    return foldFloats(op, double(a), double(b));
  }
}

static std::optional<Value> foldNumbers(Operator op, const Value &left, const Value &right) {
  std::optional<double> x = left.asFloat();
  std::optional<double> y = right.asFloat();
  if (!x || !y)
    return std::nullopt;
  if (((op == Div || op == FloorDiv || op == Mod) && *y == 0) || (op == Pow && *x == 0 && *y < 0))
    fail("division by zero");
  std::optional<Integer> a = left.asInteger();
  std::optional<Integer> b = right.asInteger();
  if (!a || !b)
    return foldFloats(op, *x, *y);
  std::optional<Value> result = foldIntegers(op, *a, *b);
  bool staysBool = left.is<bool>() && right.is<bool>() && op >= BitAnd && op <= BitXor;
  return result && staysBool ? isTrue(*result) : result;
}

template <typename Sequence>
static Sequence repeat(const Sequence &sequence, Integer times) {
  Sequence result;
  for (Integer i = 0; i < times && !sequence.empty(); ++i) {
    kConstantSize.check(result.size() + sequence.size());
    result.insert(result.end(), sequence.begin(), sequence.end());
  }
  return result;
}

/// Bytes behave as a tuple of integers does, but don't mix with one.
static Record::Kind sequenceKind(const Value &value) {
  return itemsOf(value, Record::Kind::Bytes) ? Record::Kind::Bytes : Record::Kind::Tuple;
}

static std::optional<Value> foldSequences(Operator op, const Value &left, const Value &right) {
  if (op == Add && left.asString() && right.asString())
    return *left.asString() + *right.asString();
  Record::Kind kind = sequenceKind(left);
  const std::vector<Value> *items = itemsOf(left, kind), *more = itemsOf(right, kind);
  if (op == Add && items && more)
    return makeRecord(kind, llvm::to_vector(llvm::concat<const Value>(*items, *more)));
  if (op == Mul && left.isNumber() && !right.isNumber())
    return foldSequences(op, right, left);
  std::optional<Integer> times = op == Mul ? right.asInteger() : std::nullopt;
  if (times && left.asString())
    return repeat(*left.asString(), *times);
  if (times && items)
    return makeRecord(kind, repeat(*items, *times));
  return std::nullopt;
}

static std::optional<std::partial_ordering> order(const Value &a, const Value &b) {
  if (a.asInteger() && b.asInteger())
    return a.asInteger() <=> b.asInteger();
  if (a.isNumber() && b.isNumber())
    return a.asFloat() <=> b.asFloat();
  if (a.asString() && b.asString())
    return *a.asString() <=> *b.asString();
  const std::vector<Value> *first = itemsOf(a, sequenceKind(a)),
                           *second = itemsOf(b, sequenceKind(a));
  if (!first || !second)
    return std::nullopt;
  for (auto [x, y] : llvm::zip(*first, *second))
    if (!areEqual(x, y))
      return order(x, y);
  return first->size() <=> second->size();
}

static bool contains(const Value &container, const Value &element) {
  if (container.asString() && element.asString())
    return StringRef(*container.asString()).contains(*element.asString());
  const std::vector<Value> *whole = itemsOf(container, Record::Kind::Bytes);
  if (const std::vector<Value> *part = itemsOf(element, Record::Kind::Bytes); whole && part)
    return part->empty() || !std::ranges::search(*whole, *part, areEqual).empty();
  return llvm::any_of(elementsOf(container), [&](const Value &x) { return areEqual(x, element); });
}

static std::optional<Value> foldComparison(Operator op, const Value &left, const Value &right) {
  if (op == Is || op == IsNot)
    return (left.variant().index() == right.variant().index() && areEqual(left, right) &&
            !areOfDifferentEnums(left, right)) == (op == Is);
  bool hasTensors = !tensorsOf(left).empty() || !tensorsOf(right).empty();
  if (hasTensors && !left.is<None>() && !right.is<None>())
    return std::nullopt;
  if (op == In || op == NotIn)
    return contains(right, left) == (op == In);
  if (op == Eq || op == Ne)
    return areEqual(left, right) == (op == Eq);
  std::optional<std::partial_ordering> sign = order(left, right);
  if (!sign)
    return std::nullopt;
  return op == Lt ? *sign < 0 : op == Le ? *sign <= 0 : op == Gt ? *sign > 0 : *sign >= 0;
}

Value foldBinary(Operator op, const Value &left, const Value &right) {
  std::optional<Value> result = isComparison(op) ? foldComparison(op, left, right)
                                : left.isNumber() && right.isNumber()
                                    ? foldNumbers(op, left, right)
                                    : foldSequences(op, left, right);
  if (!result)
    rejectOperands(op, {left, right});
  return *result;
}

Value foldUnary(Operator op, const Value &operand) {
  if (op == Not)
    return !isTrue(operand);
  if (std::optional<Integer> integer = operand.asInteger())
    return op == Invert ? ~*integer : multiply(*integer, op == Minus ? -1 : 1);
  const auto *real = operand.getIf<double>();
  if (!real || op == Invert)
    rejectOperands(op, operand);
  return op == Minus ? -*real : *real;
}

bool isTrue(const Value &value) {
  if (value.is<Tensor>())
    fail("this must be known at compile time, and " + value.describe() + " isn't");
  if (value.isNumber())
    return value.asFloat() != 0;
  if (const std::string *text = value.asString())
    return !text->empty();
  if (itemsOf(value, Record::Kind::Object))
    return true;
  if (const Record *record = value.asRecord())
    return record->kind == Record::Kind::Range ? rangeLength(record->items) > 0
                                               : !record->items.empty();
  return !value.is<None>();
}

static Integer toIndex(const Value &value) {
  std::optional<Integer> integer = value.asInteger();
  if (!integer)
    fail("expected an integer that is known at compile time, not " + value.describe());
  return *integer;
}

Integer rangeLength(ArrayRef<Value> bounds) {
  Integer distance = toIndex(bounds[1]) - toIndex(bounds[0]);
  Integer step = toIndex(bounds[2]);
  return std::max<Integer>(0, (distance + step - (step > 0 ? 1 : -1)) / step);
}

Values elementsOf(const Value &iterable) {
  if (const std::vector<Value> *items = itemsOf(iterable, sequenceKind(iterable)))
    return {items->begin(), items->end()};
  Values elements;
  if (const std::vector<Value> *pairs = itemsOf(iterable, Record::Kind::Dict)) {
    for (const Value &pair : *pairs)
      elements.push_back(itemsOf(pair)->front());
    return elements;
  }
  const std::vector<Value> *bounds = itemsOf(iterable, Record::Kind::Range);
  bounds = bounds ? bounds : itemsOf(iterable, Record::Kind::StaticRange);
  if (!bounds)
    fail("can't iterate over " + iterable.describe());
  Integer length = rangeLength(*bounds);
  if (length > Integer(kConstantSize.most))
    kConstantSize.refuse();
  for (Integer i = 0; i < length; ++i)
    elements.push_back(toIndex(bounds->front()) + i * toIndex(bounds->back()));
  return elements;
}

static Values slice(ArrayRef<Value> items, ArrayRef<Value> bounds) {
  auto size = Integer(items.size());
  Integer step = bounds[2].is<None>() ? 1 : std::clamp(toIndex(bounds[2]), -size - 1, size + 1);
  if (step == 0)
    fail("the step of a slice can't be zero");
  Integer low = step > 0 ? 0 : -1;
  Integer high = size + low;
  auto clamp = [&](const Value &bound, Integer absent) {
    Integer index = bound.is<None>() ? absent : toIndex(bound);
    return bound.is<None>() ? absent : std::clamp(index < 0 ? index + size : index, low, high);
  };
  Integer stop = clamp(bounds[1], step > 0 ? high : low);
  Values picked;
  for (Integer i = clamp(bounds[0], step > 0 ? low : high); step > 0 ? i < stop : i > stop;
       i += step)
    picked.push_back(items[size_t(i)]);
  return picked;
}

Value foldSubscript(const Value &object, const Value &index) {
  if (itemsOf(object, Record::Kind::Dict)) {
    if (const Value *found = findInDict(object, index))
      return *found;
    fail("the dict has no key that is " + index.describe());
  }
  const std::vector<Value> *items = itemsOf(object, sequenceKind(object));
  if (!items)
    fail("can't index " + object.describe());
  if (const std::vector<Value> *bounds = itemsOf(index, Record::Kind::Slice))
    return makeRecord(sequenceKind(object), slice(*items, *bounds));
  auto size = Integer(items->size());
  Integer place = toIndex(index);
  if (place < -size || place >= size)
    fail("the index " + index.str() + " is out of range for " + object.describe());
  return (*items)[size_t(place < 0 ? place + size : place)];
}

} // namespace nereid::frontend
