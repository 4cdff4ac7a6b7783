// What a kernel means, with nothing of the compiler in it: a block is a list of integers in
// row-major order, and a program runs its statements one after another.
//
// An `Expression` pairs source text with a function that computes it:
//
//     elementwise(DType::I8, fillIn("({} + {})", a, b), {a, b},
//                 [](Operands x) { return x[0] + x[1]; })
//
// Floats hold small integers, so every result is exact in any order of summation. Whatever would
// round, or has no defined result, throws `Undefined`, and the generator tries something else.

#ifndef NEREID_TEST_FUZZ_EVALUATOR_H
#define NEREID_TEST_FUZZ_EVALUATOR_H

#include "Random.h"
#include "nereid/DType.h"

#include <functional>
#include <map>
#include <span>
#include <sstream>
#include <string>

namespace nereid::fuzz {

/// Signed types are sign-extended and unsigned ones zero-extended. A u64 keeps its bits.
using Integer = std::int64_t;
using Values = std::vector<Integer>;
using Operands = std::span<const Integer>;

struct Undefined {};

/// Why a program passes over statements, if it does.
enum class Jump : std::uint8_t { None, Return, Break, Continue };

/// One running program.
struct State {
  std::map<std::string, Values> variables;
  std::vector<Values> memory; ///< Its own part of each array that the kernel may write.
  Jump jump = Jump::None;
};

struct Expression {
  DType type;
  Shape shape; ///< Empty for a scalar.
  std::string text;
  std::function<Values(State &)> evaluate;
};

Integer countOf(const Shape &shape);
int bitsOf(DType type);
bool isFloat8(DType type);
/// The largest magnitude up to which a float type holds all integers, as far as it is used here.
Integer capacityOf(DType type);
/// `value` as `type` holds it. Integers wrap around.
Integer wrap(DType type, Integer value);
bool isLess(DType type, Integer a, Integer b);

/// Repeats the axes of size 1, and adds missing ones in front.
Values broadcast(const Values &values, const Shape &from, const Shape &to);

Expression constant(DType type, Shape shape, std::string text, Values values);
Expression variable(DType type, Shape shape, const std::string &name);
Expression reshaped(Expression source, Shape shape, std::string text);
Expression permuted(Expression source, const std::vector<int> &order, std::string text);
/// Broadcasts the operands against each other.
Expression elementwise(DType type, std::string text, std::vector<Expression> operands,
                       std::function<Integer(Operands)> function);
/// `function` gets each operand's line of elements along `axis`, and gives a line of `length`. On
/// the other axes the operands are equal.
Expression alongAxis(DType type, std::string text, std::vector<Expression> operands, int axis,
                     Integer length, std::function<Values(std::vector<Values> &)> function);
/// `addend` plus the product of `[..., M, K]` and `[..., K, N]`.
Expression matrixProduct(std::string text, Expression left, Expression right, Expression addend);
/// `source`, which is undefined if an element has a greater magnitude than `limit`.
Expression bounded(Expression source, Integer limit);

/// As the source spells them.
std::ostream &operator<<(std::ostream &os, const Expression &expression);
std::ostream &operator<<(std::ostream &os, const Shape &shape);
std::string spell(DType type);

/// Replaces each "{}" with the next part.
std::string fillIn(std::string_view pattern, const auto &...parts) {
  std::ostringstream os;
  auto put = [&](const auto &part) {
    std::size_t gap = pattern.find("{}");
    os << pattern.substr(0, gap) << part;
    pattern.remove_prefix(gap + 2);
  };
  (put(parts), ...);
  os << pattern;
  return os.str();
}

} // namespace nereid::fuzz

#endif // NEREID_TEST_FUZZ_EVALUATOR_H
