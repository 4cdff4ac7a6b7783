// `@triton.heuristics` without the front end. A formula is a tuple of a function and its operands:
//
//     lambda args: args["K"] % 64 == 0
//     ("==", ("%", ("argument", 2), ("value", 64)), ("value", 0))

#include "nereid/Launch/Packs.h"
#include "nereid/Support/Constants.h"

#include <algorithm>

namespace nereid::runtime {
namespace {

/// Python would raise an error, or give what a formula can't.
struct NoValue {};

void expect(bool holds) {
  if (!holds)
    throw NoValue();
}

/// Wide enough for one step of arithmetic on 64 bits.
__int128 integerOf(const Constant &value) {
  if (const auto *flag = value.getIf<bool>())
    return *flag;
  expect(value.getIf<std::int64_t>());
  return *value.getIf<std::int64_t>();
}

Constant fromInteger(__int128 integer) {
  expect(integer >= INT64_MIN && integer <= INT64_MAX);
  return static_cast<std::int64_t>(integer);
}

bool isNumber(const Constant &value) {
  return value.getIf<bool>() || value.getIf<std::int64_t>() || value.getIf<double>();
}

/// It holds each integer exactly.
long double realOf(const Constant &value) {
  return value.getIf<double>() ? *value.getIf<double>()
                               : static_cast<long double>(integerOf(value));
}

bool isTrue(const Constant &value) {
  if (const auto *text = value.getIf<std::string>())
    return !text->empty();
  return !value.getIf<Constant::None>() && realOf(value) != 0;
}

bool areEqual(const Constant &a, const Constant &b) {
  // Tensors and other objects compare by rules of their own, except with None.
  expect((!a.getIf<detail::Namespace>() && !b.getIf<detail::Namespace>()) ||
         a.getIf<Constant::None>() || b.getIf<Constant::None>());
  return isNumber(a) && isNumber(b) ? realOf(a) == realOf(b) : fingerprintOf(a) == fingerprintOf(b);
}

Constant applyUnary(const std::string &function, const Constant &value) {
  if (function == "not" || function == "bool")
    return isTrue(value) == (function == "bool");
  __int128 n = integerOf(value);
  if (function == "triton.next_power_of_2")
    return fromInteger(n <= 0 ? 0 : std::bit_ceil(static_cast<std::uint64_t>(n)));
  expect(function == "-" || function == "+" || function == "~" || function == "abs");
  return fromInteger(function == "~"                                   ? ~n
                     : function == "-" || (function == "abs" && n < 0) ? -n
                                                                       : n);
}

Constant applyToIntegers(const std::string &function, __int128 a, __int128 b) {
  if (function == "+" || function == "-" || function == "*")
    return fromInteger(function == "+" ? a + b : function == "-" ? a - b : a * b);
  if (function == "**") {
    expect(b >= 0 && b < 64);
    return b == 0 ? Constant(1) : fromInteger(a * integerOf(applyToIntegers(function, a, b - 1)));
  }
  if (function == "<<" || function == ">>") {
    expect(b >= 0 && b < 64);
    return fromInteger(function == "<<" ? a << b : a >> b);
  }
  if (function == "&" || function == "|" || function == "^")
    return fromInteger(function == "&" ? a & b : function == "|" ? a | b : a ^ b);
  expect(b != 0 && (function == "//" || function == "%" || function == "triton.cdiv"));
  a += function == "triton.cdiv" ? b - 1 : 0;
  __int128 floor = a / b - (a % b != 0 && (a < 0) != (b < 0));
  return fromInteger(function == "%" ? a - floor * b : floor);
}

Constant applyBinary(const std::string &function, const Constant &a, const Constant &b) {
  if (function == "==" || function == "!=")
    return areEqual(a, b) == (function == "==");
  if (function == "is" || function == "is not")
    return (areEqual(a, b) && !a.getIf<bool>() == !b.getIf<bool>()) == (function == "is");
  if (const auto *all = b.getIf<Constant::Tuple>();
      all && (function == "in" || function == "not in"))
    return std::ranges::any_of(*all, [&](const Constant &one) { return areEqual(a, one); }) ==
           (function == "in");
  long double x = realOf(a), y = realOf(b);
  if (function == "<" || function == ">" || function == "<=" || function == ">=")
    return (function[0] == '<' ? x < y : x > y) || (function.size() == 2 && x == y);
  if (function == "min" || function == "max")
    return (function == "min" ? y < x : y > x) ? b : a;
  Constant result = applyToIntegers(function, integerOf(a), integerOf(b));
  bool isLogical = a.getIf<bool>() && b.getIf<bool>() && function.find_first_of("&|^") == 0;
  return isLogical ? Constant(isTrue(result)) : result;
}

Constant evaluate(const Constant &formula, std::span<const Constant> values) {
  const auto *parts = formula.getIf<Constant::Tuple>();
  expect(parts && parts->size() > 1 && parts->front().getIf<std::string>());
  const std::string &function = *parts->front().getIf<std::string>();
  std::span<const Constant> operands = std::span(*parts).subspan(1);
  if (function == "value" || function == "argument") {
    expect(function == "value" ||
           (integerOf(operands[0]) >= 0 && integerOf(operands[0]) < std::ssize(values)));
    const Constant &value = function == "value" ? operands[0] : values[integerOf(operands[0])];
    expect(!value.getIf<detail::Opaque>());
    return value;
  }

  Constant result = evaluate(operands[0], values);
  if (function == "if" && operands.size() == 3)
    return evaluate(operands[isTrue(result) ? 1 : 2], values);
  bool isLogical = function == "and" || function == "or";
  if (operands.size() == 1 && !isLogical)
    return applyUnary(function, result);
  for (const Constant &operand : operands.subspan(1)) {
    if (isLogical && isTrue(result) == (function == "or"))
      break;
    Constant next = evaluate(operand, values);
    result = isLogical ? next : applyBinary(function, result, next);
  }
  return result;
}

} // namespace

Constant StoredKernel::formulaOf(int parameter) const {
  return formulas[std::ranges::find(derived, parameter) - derived.begin()];
}

Constant StoredKernel::derive(int parameter, std::span<const Constant> values) const {
  try {
    return evaluate(formulas[std::ranges::find(derived, parameter) - derived.begin()], values);
  } catch (const NoValue &) {
    throw Error(Error::Kind::Type, name + ": a pack can't work out the heuristic for '" +
                                       parameters[parameter].name + "'; pass it as an argument");
  }
}

} // namespace nereid::runtime
