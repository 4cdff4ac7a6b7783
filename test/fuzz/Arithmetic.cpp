// Expressions that work element by element.

#include "Generator.h"

#include <numeric>

namespace nereid::fuzz {

using enum DType;
using Unsigned = std::uint64_t;

DType Generator::integerType() { return among({I32, I32, I32, I64, I8, I16, U8, U16, U32, U64}); }

DType Generator::numberType() {
  return oneIn(3) ? among({F32, F32, F16, BF16, F64}) : integerType();
}

Expression Generator::literal(DType type, Integer value) {
  value = isFloat(type) ? value % 8 : wrap(type, value);
  return constant(type, {}, type == U64 ? fillIn("{}", Unsigned(value)) : fillIn("{}", value),
                  {value});
}

Expression Generator::cast(const Expression &source, DType type) {
  if (source.type == type)
    return source;
  auto convert = [](const Expression &from, DType to) {
    return elementwise(to, fillIn("{}.to({})", from, spell(to)), {from},
                       [](Operands x) { return x[0]; });
  };
  // Triton converts 8-bit floats only to and from other floats.
  if (isFloat8(source.type))
    return cast(convert(source, F16), type);
  // A float must stay exact, and may only become an integer that holds it.
  bool mayRound = isFloat(type) && source.type != Bool &&
                  (!isFloat(source.type) || capacityOf(source.type) > capacityOf(type));
  Expression safe = source;
  if (isFloat(source.type) && (mayRound || !isFloat(type)) && type != I32 && type != Bool)
    safe = cast(safe, I32);
  if (mayRound)
    safe = apply(safe, "%", among({4, 7, 8}));
  return convert(isFloat8(type) ? convert(safe, F32) : safe, type);
}

static Integer divide(DType type, Integer a, Integer b, bool isRemainder) {
  if (b == 0 || (isSignedInteger(type) && b == -1))
    throw Undefined();
  if (type == U64)
    return Integer(isRemainder ? Unsigned(a) % Unsigned(b) : Unsigned(a) / Unsigned(b));
  return isRemainder ? a % b : a / b;
}

static Integer shift(DType type, Integer a, Integer b, bool isLeft) {
  if (b < 0 || b >= bitsOf(type))
    throw Undefined();
  return isLeft ? a << b : type == U64 ? Integer(Unsigned(a) >> b) : a >> b;
}

Expression Generator::apply(const Expression &a, std::string_view operation, const Expression &b) {
#define RULE(NAME, RESULT)                                                                         \
  {                                                                                                \
    NAME, [](DType t, Integer x, Integer y) -> Integer { return RESULT; }                          \
  }
  static const std::map<std::string_view, Integer (*)(DType, Integer, Integer)> kRules{
      RULE("+", Unsigned(x) + Unsigned(y)),
      RULE("-", Unsigned(x) - Unsigned(y)),
      RULE("*", Unsigned(x) * Unsigned(y)),
      RULE("//", divide(t, x, y, false)),
      RULE("%", divide(t, x, y, true)),
      RULE("<<", shift(t, x, y, true)),
      RULE(">>", shift(t, x, y, false)),
      RULE("&", (x & y)),
      RULE("|", x | y),
      RULE("^", x ^ y),
      RULE("<", isLess(t, x, y)),
      RULE("<=", !isLess(t, y, x)),
      RULE(">", isLess(t, y, x)),
      RULE(">=", !isLess(t, x, y)),
      RULE("==", x == y),
      RULE("!=", x != y),
      RULE("minimum", isLess(t, x, y) ? x : y),
      RULE("maximum", isLess(t, x, y) ? y : x),
  };
#undef RULE
  bool compares = operation == "<" || operation == ">" || operation.ends_with('=');
  std::string text = operation.starts_with('m')
                         ? fillIn("tl.{}({}, {}).to({})", operation, a, b, spell(a.type))
                         : fillIn("({} {} {})", a, operation, b);
  return elementwise(
      compares ? Bool : a.type, text, {a, b},
      [type = a.type, rule = kRules.at(operation)](Operands x) { return rule(type, x[0], x[1]); });
}

Expression Generator::apply(const Expression &a, std::string_view operation, Integer b) {
  // In Triton a shift's literal is an i32, which would change a narrower or unsigned type.
  Expression right = literal(a.type, b);
  if (a.type != I32 && (operation == "<<" || operation == ">>"))
    right.text = fillIn("tl.full([], {}, {})", right, spell(a.type));
  return apply(a, operation, right);
}

Expression Generator::arithmetic(const Expression &a, const std::function<Expression()> &other) {
  if (a.type == Bool) {
    if (oneIn(4))
      return elementwise(Bool, fillIn("(~{})", a), {a}, [](Operands x) { return !x[0]; });
    Expression b = other();
    return apply(a, among({"&", "|", "^"}), b);
  }
  if (!isUnsignedInteger(a.type) && oneIn(12)) {
    bool isAbs = oneIn(2);
    return elementwise(a.type, fillIn(isAbs ? "tl.abs({})" : "(-{})", a), {a}, [=](Operands x) {
      return isAbs && x[0] > 0 ? x[0] : Integer(-Unsigned(x[0]));
    });
  }

  std::string_view operation =
      isFloat(a.type) || oneIn(2)
          ? among({"+", "+", "+", "-", "-", "*", "*", "minimum", "maximum"})
          : among({"//", "//", "%", "%", "<<", ">>", ">>", "&", "&", "|", "^"});
  bool shifts = operation == "<<" || operation == ">>";
  if (!operation.starts_with('m') && oneIn(2))
    return apply(a, operation, shifts ? below(oneIn(4) ? bitsOf(a.type) : 5) : interesting());
  Expression b = other();
  if (shifts)
    b = apply(b, "&", among({3, 7}));
  else if (operation == "//" || operation == "%")
    b = apply(b, "|", among({2, 16}));
  else if (oneIn(2))
    return apply(b, operation, a);
  return apply(a, operation, b);
}

Expression Generator::comparison(const Expression &a, const Expression &b) {
  return apply(a, among({"<", "<", "<", "<=", ">", ">=", "==", "!="}), b);
}

Expression Generator::where(const Expression &condition, const Expression &a, const Expression &b) {
  return elementwise(a.type, fillIn("tl.where({}, {}, {})", condition, a, b), {condition, a, b},
                     [](Operands x) { return x[0] ? x[1] : x[2]; });
}

Expression Generator::scalar() {
  // The latest are the indices of the loops around this place.
  Expression chosen = oneIn(3) ? scope.scalars.back() : scope.scalars[below(scope.scalars.size())];
  if (oneIn(8))
    for (const Expression &candidate : scope.variables)
      if (candidate.shape.empty() && oneIn(2))
        return apply(cast(candidate, I32), "%", 32);
  return oneIn(3) ? apply(chosen, "*", among({2, 4, 16, -1})) : chosen;
}

Expression Generator::range(const Shape &shape, int axis) {
  int start = oneIn(8) ? among({1, 4, 16}) : 0;
  Values values(shape[axis]);
  std::iota(values.begin(), values.end(), start);
  Shape line(shape.size(), 1);
  line[axis] = shape[axis];
  std::string text = fillIn("tl.arange({}, {})", start, start + shape[axis]);
  for (int other = 0; shape.size() > 1 && other < std::ssize(shape); ++other)
    text += fillIn("{}{}{}", other ? "" : "[", other == axis ? ":" : "None",
                   other + 1 < std::ssize(shape) ? ", " : "]");
  return constant(I32, line, text, values);
}

Expression Generator::rowMajor(const Shape &shape) {
  Values values(countOf(shape));
  std::iota(values.begin(), values.end(), 0);
  if (shape.empty())
    return literal(I32, 0);
  return reshape(constant(I32, {countOf(shape)}, fillIn("tl.arange(0, {})", values.size()), values),
                 shape);
}

Expression Generator::formula(const Shape &shape, int depth) {
  if (depth <= 0)
    return shape.empty() || oneIn(4) ? scalar()
           : oneIn(3)                ? distinctOffsets(shape)
                                     : range(shape, below(shape.size()));
  Expression a = formula(shape, depth - 1);
  if (oneIn(10)) {
    Expression condition = mask(shape, 0);
    return where(condition, a, formula(shape, depth - 2));
  }
  DType type = oneIn(4) ? integerType() : I32;
  a = cast(a, type);
  return cast(arithmetic(a, [&] { return cast(formula(shape, depth - 2), type); }), I32);
}

Expression Generator::mask(const Shape &shape, int depth) {
  Expression index = formula(shape, depth);
  Integer size = countOf(index.shape);
  Expression limit =
      oneIn(2) ? scalar() : literal(I32, size / among({1, 2, 4}) - among({0, 0, 1, 3}));
  Expression result = comparison(index, limit);
  return oneIn(4) ? arithmetic(result, [&] { return mask(shape, depth - 1); }) : result;
}

} // namespace nereid::fuzz
