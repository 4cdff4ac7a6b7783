#ifndef NEREID_FRONTEND_INTERPRETER_INTERPRETER_H
#define NEREID_FRONTEND_INTERPRETER_INTERPRETER_H

#include "Interpreter/Definition.h"
#include "Limits.h"

#include "llvm/ADT/DenseMap.h"

namespace nereid::frontend {

class BlockBuilder;

using Variables = llvm::DenseMap<StringRef, Value>;

struct Arguments {
  Values positional;
  SmallVector<std::pair<std::string, Value>, 2> keywords;
};

/// Walks syntax trees. It computes with compile-time values, has the `BlockBuilder` emit IR for
/// run-time ones, and inlines every call. Without a builder it evaluates a file's constants and
/// decorators.
///
/// An interpreter serves one task. A `SourceError` ends that, unless it comes from host code.
class Interpreter {
public:
  Interpreter(BlockBuilder *builder, const Limit &budget) : emitter(builder), budget(budget) {}

  /// Evaluates host code.
  Value evaluateIn(const Scope &scope, const Expression &expression);
  /// Calls a function as host code would.
  Value callIn(const Scope &scope, const Value &callee, Arguments arguments);
  /// Executes a statement of a file's top level.
  void executeIn(const Scope &scope, Variables &globals, const Statement &statement);
  /// Runs a function's body, with one value for each of its parameters.
  Value run(const Definition &function, ArrayRef<Value> parameters);

  // For built-ins.
  Value call(const Value &callee, Arguments arguments);
  Value binary(Operator op, const Value &left, const Value &right);
  Value attribute(const Value &object, StringRef name);
  Values iterate(const Value &iterable);
  bool isInKernel() const { return emitter != nullptr; }
  /// Fails outside a kernel.
  BlockBuilder &builder();
  /// Counts work against the budget, and returns `value`, whose weight is the amount.
  Value charge(Value value);

  /// What `static_print` has written.
  std::string printed;
  std::size_t steps = 0;

private:
  enum class Flow : std::uint8_t { Next, Return, Break, Continue };

  /// An `scf.if` whose results aren't known yet.
  struct Branch {
    mlir::Operation *op;
    Tensor condition;
  };

  /// A branch of which one arm has returned. What follows is emitted in the other, so that
  ///
  ///     if c: return                    if c: pass
  ///     tl.store(p, x)       becomes    else: tl.store(p, x)
  ///
  /// It stays open until the end of the enclosing arm, loop body or function.
  struct OpenBranch {
    Branch branch;
    unsigned openArm;
    Value result; ///< What the other arm returned.
  };

  /// How things stand at the end of a run-time region.
  struct Outcome {
    Value returned = false; ///< A bool, or a run-time one if only some paths have returned.
    Value result;
    Values variables;
  };

  /// The variables that a run-time statement may assign, and their values at its start.
  struct Assigned {
    ArrayRef<StringRef> names;
    Values before;
  };

  struct Frame {
    const Scope &scope;
    Variables &locals;
    Definition::Kind kind;
    bool isBuiltIn = false;
    const Frame *parent = nullptr; ///< What a comprehension is in.
    Value result;
    std::vector<OpenBranch> openBranches;
    /// For each run-time loop in progress, the values that its body began with and hasn't read.
    SmallVector<Variables *, 2> unread;

    bool isHost() const { return kind >= Definition::Kind::Constexpr; }
  };

  void moveTo(Position position);
  template <typename Body>
  auto visit(Position position, Body body);

  // Expressions.cpp
  Value evaluate(const Expression &expression);
  Value dispatch(const Expression &expression);
  Values evaluateAll(ArrayRef<const Expression *> expressions);
  Value lookup(StringRef name);
  Value evaluateLambda(const Expression &lambda);
  Value subscript(const Value &object, const Value &index);
  Value evaluateComparison(const Expression &comparison);
  Value evaluateLogical(const Expression &logical, bool isCondition);
  /// For an expression of which only the truth matters.
  Value evaluateCondition(const Expression &expression);
  Value evaluateComprehension(const Expression &comprehension);
  void runClauses(const Expression &element, ArrayRef<const Expression *> clauses, Values &results);

  // Calls.cpp
  Value evaluateCall(const Expression &call);
  Value evaluateArgument(const Value &callee, StringRef parameter, const Expression &value);
  Value evaluateKeyword(const Value &callee, const Expression &keyword);
  Value evaluateMessage(const Expression &message);
  Values bind(StringRef function, ArrayRef<ParameterSyntax> parameters, const Scope &scope,
              Arguments arguments);
  Value callDefinition(const Definition &function, Arguments arguments);

  // Statements.cpp
  Flow execute(const Suite &suite);
  Flow dispatch(const Statement &statement);
  void assign(const Expression &target, const Value &value);
  void executeAssignment(const Statement &statement);
  Value &findChangeable(const Expression &name);
  void assignItem(const Expression &target, const Value &value);
  bool executeMutation(const Statement &statement);
  void executeAssert(const Statement &statement);
  Flow executeFor(const Statement &loop);
  Flow repeat(const Statement &loop, llvm::function_ref<bool()> advance);

  // Branches.cpp
  class Join;
  Tensor toCondition(const Value &value);
  Values snapshot(ArrayRef<StringRef> names) const;
  void restore(ArrayRef<StringRef> names, ArrayRef<Value> values);
  void checkRegionDepth();
  Branch openBranch(Tensor condition);
  void enterArm(const Branch &branch, unsigned arm);
  Outcome runRegion(const Assigned &assigned, llvm::function_ref<Flow()> body);
  Outcome merge(const Branch &branch, std::array<Outcome, 2> arms, const Assigned &assigned);
  Flow resume(ArrayRef<StringRef> names, const Outcome &outcome);
  Flow emitIf(const Statement &statement, const Value &condition);
  Value emitChoice(const Value &condition, llvm::function_ref<Value()> ifTrue,
                   llvm::function_ref<Value()> ifFalse);

  // Loops.cpp
  class Checkpoint;
  class Carried;
  Flow emitFor(const Statement &loop, ArrayRef<Value> bounds);
  Flow emitInEither(const Statement &loop, ArrayRef<Value> bounds, Type type, Type fallback);
  Flow emitRange(const Statement &loop, ArrayRef<Value> bounds, Type indexType,
                 bool checksSign = false);
  Flow emitWhile(const Statement &loop);
  mlir::Operation *emitWhile(const Statement &loop, Carried &carried);

  BlockBuilder *emitter;
  const Limit &budget;
  Frame *frame = nullptr;
  Position here; ///< The latest position outside the prelude.
  /// Shared, since the lookup of an imported name runs another interpreter on the same stack.
  static inline thread_local std::size_t depth = 0;
  std::size_t calls = 0;
};

/// Evaluates one node of a tree: counts it, and gives its position to errors that have none.
template <typename Body>
auto Interpreter::visit(Position position, Body body) {
  return locateErrors(position, [&] {
    Nested nested(depth, kTotalNesting);
    budget.check(++steps);
    moveTo(position);
    return body();
  });
}

} // namespace nereid::frontend

#endif // NEREID_FRONTEND_INTERPRETER_INTERPRETER_H
