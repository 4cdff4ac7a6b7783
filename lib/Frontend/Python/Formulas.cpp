#include "Python/Formulas.h"

#include "Builtins/Builtin.h"
#include "Interpreter/Interpreter.h"
#include "Python/Captures.h"

namespace nereid::frontend {
namespace {

class FormulaWriter {
public:
  FormulaWriter(const Definition &rule, std::span<const SourceParameter> parameters)
      : scope(*rule.scope), table(rule.syntax->parsed().parameters.front().name),
        parameters(parameters) {}

  Constant write(const Expression &expression) {
    using enum Expression::Kind;
    if (!readsTable(expression))
      return Constant::Tuple{"value", toConstant(evaluate(expression))};
    switch (expression.kind) {
    case Subscript:
      return argument(expression[0], expression[1]);
    case Unary:
    case Logical:
      return apply(spellingOf(expression.op), expression.operands);
    case Conditional:
      return apply("if", expression.operands);
    case Chain:
    case Comparison:
      return chain(expression);
    case Call:
      for (StringRef name : {"min", "max", "abs", "bool", "triton.cdiv", "triton.next_power_of_2"})
        if (!readsTable(expression[0]) && isBuiltin(evaluate(expression[0]), name))
          return apply(name, expression.rest());
      [[fallthrough]];
    default:
      fail("it has no formula");
    }
  }

private:
  bool readsTable(const Expression &expression) const {
    return expression.function ||
           (expression.kind == Expression::Kind::Name && expression.name == table) ||
           llvm::any_of(expression.operands,
                        [&](const Expression *part) { return part && readsTable(*part); });
  }

  Value evaluate(const Expression &expression) { return python.evaluateIn(scope, expression); }

  Constant argument(const Expression &object, const Expression &key) {
    if (object.kind == Expression::Kind::Name && object.name == table && !readsTable(key))
      for (auto [index, parameter] : llvm::enumerate(parameters))
        if (areEqual(evaluate(key), parameter.name))
          return Constant::Tuple{"argument", index};
    fail("it reads no argument");
  }

  Constant apply(StringRef function, ArrayRef<const Expression *> operands) {
    Constant::Tuple formula{function.str()};
    for (const Expression *operand : operands)
      formula.push_back(write(*operand));
    return formula;
  }

  /// `a - b - c` is `(a - b) - c`, and `a < b < c` is `a < b and b < c`.
  Constant chain(const Expression &expression) {
    Constant left = write(expression[0]);
    Constant::Tuple comparisons{"and"};
    for (const Expression *link : expression.rest()) {
      if (link->op == Operator::Div || link->op == Operator::MatMul)
        fail("it isn't arithmetic on integers");
      Constant right = write((*link)[0]);
      comparisons.emplace_back(Constant::Tuple{spellingOf(link->op).str(), left, right});
      left = expression.kind == Expression::Kind::Chain ? comparisons.back() : right;
    }
    return expression.kind == Expression::Kind::Chain ? left : comparisons;
  }

  const Scope &scope;
  StringRef table; ///< The rule's parameter, as in `lambda args: ...`.
  std::span<const SourceParameter> parameters;
  Interpreter python{nullptr, kHostSteps};
};

} // namespace

Constant translateHeuristic(const Value &rule, std::span<const SourceParameter> parameters) {
  const auto *function = rule.getIf<const Definition *>();
  try {
    const FunctionSyntax::Parsed *parsed = function ? &(*function)->syntax->parsed() : nullptr;
    if (parsed && parsed->parameters.size() == 1 && parsed->body.size() == 1 &&
        parsed->body.front()->kind == Statement::Kind::Return && parsed->body.front()->value)
      return FormulaWriter(**function, parameters).write(*parsed->body.front()->value);
  } catch (const SourceError &) {
    return {};
  }
  return {};
}

} // namespace nereid::frontend
