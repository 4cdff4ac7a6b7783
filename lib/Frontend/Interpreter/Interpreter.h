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
  /// Whether `attribute` would find it among what a class or an instance has.
  static bool hasClassAttribute(const Value &object, StringRef name);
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
  enum class Flow : std::uint8_t { Return, Break, Continue, Next };
  static constexpr std::array kExits = {Flow::Return, Flow::Break, Flow::Continue};

  /// An `scf.if` whose results aren't known yet.
  struct Branch {
    mlir::Operation *op;
    Tensor condition;
  };

  /// The paths that leave a run-time region by one kind of statement.
  struct Exit {
    Value taken = false; ///< A bool, or a run-time one if only some paths do.
    /// What they return, or the variables of the loop as they are at the `break` or `continue`.
    Values values;

    bool isPossible() const { return !areEqual(taken, false); }
  };

  /// How things stand at the end of a run-time region.
  struct Outcome {
    Values variables;   ///< On the paths that go on. On others they are only stand-ins.
    bool goesOn = true; ///< Whether there are such paths.
    std::array<Exit, kExits.size()> exits{};

    Exit &operator[](Flow kind) { return exits[std::size_t(kind)]; }
    const Exit &operator[](Flow kind) const { return exits[std::size_t(kind)]; }
  };

  /// A branch of which one arm has left. What follows is emitted in the other, so that
  ///
  ///     if c: return                    if c: pass
  ///     tl.store(p, x)       becomes    else: tl.store(p, x)
  ///
  /// It stays open until the end of the enclosing arm, turn or function.
  struct OpenBranch {
    Branch branch;
    unsigned openArm;
    Outcome closed; ///< Of the other arm.
  };

  /// The variables that a run-time statement may assign, and their values at its start.
  struct Assigned {
    ArrayRef<StringRef> names;
    Values before;
    /// Whether its paths are those that left a loop's turn. A variable may then differ in type,
    /// until it is read.
    bool joinsExits = false;
  };

  /// A run-time loop whose body is being emitted.
  struct OpenLoop {
    const Statement *statement;
    Variables *unread; ///< The values that its body began with and hasn't read.
  };

  struct Frame {
    const Scope &scope;
    Variables &locals;
    Definition::Kind kind;
    bool isBuiltIn = false;
    Frame *parent = nullptr; ///< What a comprehension or a lambda is written in.
    Frame *caller = nullptr;
    std::uint64_t identity = 0; ///< By which its lambdas find it, once it has one.
    StringRef constructed;      ///< The `self` of an `__init__`.
    Value result;
    std::vector<OpenBranch> openBranches;
    SmallVector<OpenLoop, 2> openLoops;
    const Statement *loop = nullptr; ///< What a `break` would end.

    bool isHost() const { return kind >= Definition::Kind::Constexpr; }
  };

  /// What a call has besides its arguments.
  struct Setting {
    const Record *closure = nullptr;
    bool constructs = false; ///< It may assign the fields of its first argument, and returns that.
  };

  /// For `llvm::SaveAndRestore` to enter.
  Frame *called(Frame &next) const {
    next.caller = frame;
    return &next;
  }
  void moveTo(Position position);
  template <typename Body>
  auto visit(Position position, Body body);

  // Expressions.cpp
  Value evaluate(const Expression &expression);
  Value dispatch(const Expression &expression);
  Values evaluateAll(ArrayRef<const Expression *> expressions);
  Value lookup(StringRef name);
  Value unary(Operator op, const Value &operand);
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
  Values bind(StringRef function, ArrayRef<ParameterSyntax> parameters, Arguments arguments,
              llvm::function_ref<std::optional<Value>(std::size_t)> defaultOf);
  Values bind(StringRef function, ArrayRef<ParameterSyntax> parameters, Arguments arguments,
              const Scope &scopeOfDefaults);
  Value callDefinition(const Definition &function, Arguments arguments, Setting setting);
  Value run(const Definition &function, ArrayRef<Value> parameters, Setting setting);
  Flow leaveFunction(const Value &result);

  // Lambdas.cpp
  Value evaluateLambda(const Expression &lambda);
  Values bindClosure(const Record &closure, Arguments arguments);
  void enterClosure(const Record &closure, Frame &callee);
  Value keepVariables(const Value &value);

  // Objects.cpp
  Value construct(const ClassRef &type, Arguments arguments);
  Value initialize(const Value &method, const Value &object, Arguments arguments);
  void assignField(const Expression &target, const Value &value);
  Value classAttribute(const Value &object, StringRef name);
  std::optional<Value> callSpecial(const Value &object, StringRef method, Arguments arguments);
  std::optional<Value> applyOverload(Operator op, const Value &left, const Value &right);

  // Lists.cpp
  using Change = llvm::function_ref<Value(const Value &)>;
  Value &findChangeable(const Expression &name);
  void assignItem(const Expression &target, const Value &value);
  Value pickElement(const Value &list, Tensor index);
  Tensor checkedPlace(const Value &list, Tensor index);
  Value replaceElement(const Value &list, const Value &index, Change change);
  void changeList(const Expression &list, Change change);
  void forgetHolders(const Value &list, StringRef name);
  void assignElement(const Expression &target, Change change);
  bool executeMutation(const Statement &statement);

  // Statements.cpp
  Flow execute(const Suite &suite);
  Flow dispatch(const Statement &statement);
  void assign(const Expression &target, const Value &value);
  void executeAssignment(const Statement &statement);
  void executeAssert(const Statement &statement);

  // Turns.cpp
  Flow executeFor(const Statement &loop);
  Flow repeat(const Statement &loop, llvm::function_ref<bool()> advance);
  Flow runLoop(const Statement &loop, llvm::function_ref<Outcome()> turns);
  Flow runTurn(const Statement &loop);
  Flow rejoin(const Statement &loop, Flow kind, Outcome outcome, const Suite &otherwise);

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
  Values standInsFor(const Outcome &closed, const Assigned &assigned) const;
  Flow emitBranch(Tensor condition, const Assigned &assigned,
                  llvm::function_ref<Flow(unsigned arm)> runArm);
  Flow emitIf(const Statement &statement, const Value &condition);
  Value emitChoice(const Value &condition, llvm::function_ref<Value()> ifTrue,
                   llvm::function_ref<Value()> ifFalse);

  // RangeLoops.cpp
  Outcome emitFor(const Statement &loop, ArrayRef<Value> bounds);
  Outcome emitRange(const Statement &loop, ArrayRef<Value> bounds, Type indexType,
                    bool checksSign = false);

  // Loops.cpp
  class Checkpoint;
  class Carried;
  /// The bounds of an `scf.for`.
  struct Counter {
    Tensor from, to, step;
    bool isUnsigned;
  };
  /// `index` is what the loop's variable holds before the first turn.
  Outcome emitCounting(const Statement &loop, const Value &index, Counter counter,
                       llvm::function_ref<void(Tensor)> startTurn);
  Outcome emitInEither(const Statement &loop, ArrayRef<Value> bounds, Type type, Type fallback);
  Outcome emitWhile(const Statement &loop);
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
