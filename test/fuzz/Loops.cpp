// Loops, and the ways out of them.

#include "Generator.h"

#include <set>

namespace nereid::fuzz {

using enum DType;

/// More turns than this are taken for a loop without end.
static constexpr int kMaxTurns = 8;

Generator::Statement Generator::leave() { return jump(Jump::Return); }

Generator::Statement Generator::jump(Jump kind) {
  return {kind == Jump::Return  ? "return\n"
          : kind == Jump::Break ? "break\n"
                                : "continue\n",
          [=](State &state) { state.jump = kind; }};
}

Generator::Statement Generator::anyJump() {
  if (scope.inLoop && !oneIn(scope.result ? 2 : 6))
    return jump(oneIn(2) ? Jump::Break : Jump::Continue);
  if (!scope.result)
    return leave();
  Expression result = value(scope.result->type, scope.result->shape, 1);
  return {fillIn("return {}\n", result),
          sequence({assign(*scope.result, result), leave()}).execute};
}

/// Whether a loop goes on after a turn. A `break` or a `continue` ends here.
static bool endTurn(State &state) {
  Jump jump = state.jump;
  if (jump != Jump::Return)
    state.jump = Jump::None;
  return jump == Jump::None || jump == Jump::Continue;
}

Generator::Statement Generator::forRange(const std::string &index, std::string_view range,
                                         const Expression &first, const Expression &end,
                                         const Expression &step, const Statement &inner,
                                         const Statement &otherwise) {
  return {fillIn("for {} in {}({}, {}, {}):\n{}{}", index, range, first, end, step,
                 indent(inner.text), elseClause(otherwise.text)),
          [=](State &state) {
            Integer i = first.evaluate(state).front(), to = end.evaluate(state).front();
            Integer by = step.evaluate(state).front();
            for (int turn = 0; by > 0 ? i < to : i > to; i += by, ++turn) {
              if (turn == kMaxTurns)
                throw Undefined();
              state.variables[index] = {i};
              inner.execute(state);
              if (!endTurn(state))
                return;
            }
            otherwise.execute(state);
          }};
}

Generator::Statement Generator::repeatWhile(const Expression &condition, const Statement &inner,
                                            const Statement &otherwise) {
  return {fillIn("while {}:\n{}{}", condition, indent(inner.text), elseClause(otherwise.text)),
          [=](State &state) {
            while (condition.evaluate(state).front()) {
              inner.execute(state);
              if (!endTurn(state))
                return;
            }
            otherwise.execute(state);
          }};
}

Generator::Statement Generator::forLoop() {
  Integer stride = among({1, 1, 1, -1, 3, 16, -4, int(countOf(usualShape)) / 2 + 1});
  if (oneIn(5))
    stride = countOf(usualShape);
  Expression step = oneIn(6) ? apply(scalar(), "|", 1) : literal(I32, stride);
  Expression first = oneIn(2) ? scalar() : literal(I32, 0);
  Expression turns = oneIn(3) ? literal(I32, between(1, 3))
                              : apply(oneIn(3) ? value(I32, {}, 1) : scalar(), "&", 3);
  Expression end = apply(first, "+", apply(turns, "*", step));
  if (oneIn(3))
    end = apply(end, "+", among({-1, 1}));

  std::string name = fillIn("i{}", names++);
  scope.scalars.push_back(variable(I32, {}, name));
  Statement inner = body(true);
  scope.scalars.pop_back();
  return forRange(name, oneIn(4) ? "tl.range" : "range", first, end, step, inner, loopElse());
}

Generator::Statement Generator::whileLoop() {
  Expression counter = variable(I32, {}, fillIn("i{}", names++));
  Statement start = assign(counter, apply(scalar(), "%", 3));
  scope.scalars.push_back(counter);
  Expression condition = apply(counter, "<", 3);
  if (oneIn(2))
    condition = apply(condition, "&", value(Bool, {}, 2));
  // It counts first, as a `continue` skips the rest.
  Statement inner = sequence({assign(counter, apply(counter, "+", 1)), body(true)});
  scope.scalars.pop_back();
  if (oneIn(4)) {
    Statement test = ifElse(condition, {"pass\n", [](State &) {}}, jump(Jump::Break));
    return sequence({start, repeatWhile(constant(Bool, {}, "True", {1}), sequence({test, inner}))});
  }
  return sequence({start, repeatWhile(condition, inner, loopElse())});
}

Generator::Statement Generator::unrolledLoop() {
  std::string name = fillIn("i{}", names++);
  // The index is a constexpr, and the body takes its scalars for run-time ones.
  Expression index = variable(I32, {}, name);
  Statement start = assign(variable(I32, {}, name + "_"), index);
  scope.scalars.push_back(variable(I32, {}, name + "_"));
  Statement inner = body(true);
  scope.scalars.pop_back();
  if (oneIn(3))
    inner = sequence({ifElse(elementwise(Bool, name + " == 1", {index},
                                         [](Operands x) { return Integer(x[0] == 1); }),
                             jump(oneIn(2) ? Jump::Break : Jump::Continue), sequence({})),
                      inner});
  auto bound = [](Integer n) { return constant(I32, {}, std::to_string(n), {n}); };
  return forRange(name, "tl.static_range", bound(0), bound(between(1, 3)), bound(1),
                  sequence({start, inner}), loopElse());
}

Generator::Statement Generator::loopElse() { return oneIn(4) ? body(false) : sequence({}); }

Generator::Statement Generator::search() {
  Expression result = variable(numberType(), anyShape(), fillIn("v{}", names++));
  Scope outer = scope;
  scope.result = result;
  scope.inLoop = false;
  scope.depth = 0;
  Statement loop = oneIn(2) ? forLoop() : oneIn(2) ? whileLoop() : unrolledLoop();
  Statement inner = sequence({loop, anyJump()});
  scope = outer;
  scope.variables.push_back(result);

  // It gets all that it may name, and what it assigns stays inside.
  std::string name = "find_" + result.text, parameters = "race";
  for (const PointerArgument &pointer : sample.pointers)
    parameters += ", " + pointer.name;
  std::set<std::string> known;
  for (std::size_t number = 0; number < sample.scalars.size(); ++number)
    known.insert(fillIn("n{}", number));
  for (const auto *list : {&outer.variables, &outer.scalars})
    for (const Expression &named : *list)
      known.insert(named.text);
  for (const Pointers &named : outer.pointers)
    known.insert(named.places.text);
  for (const std::string &parameter : known)
    parameters += ", " + parameter;
  helpers += fillIn("@triton.jit\ndef {}({}):\n{}\n", name, parameters, indent(inner.text));
  return {fillIn("{} = {}({})\n", result, name, parameters), [=](State &state) {
            auto variables = state.variables;
            inner.execute(state);
            variables[result.text] = state.variables.at(result.text);
            state.variables = std::move(variables);
            state.jump = Jump::None;
          }};
}

} // namespace nereid::fuzz
