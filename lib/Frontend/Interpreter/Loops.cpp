// Run-time `for` and `while`.

#include "Emit/Builder.h"
#include "Interpreter/Constants.h"
#include "Interpreter/Interpreter.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace scf = mlir::scf;

namespace nereid::frontend {

/// What a loop carries: the tensors in the variables that it may assign and, if it may return,
/// whether it has. Canonicalization drops those that turn out not to change.
class Interpreter::Carried {
public:
  Carried(Interpreter &interpreter, const Statement &loop)
      : interpreter(interpreter), loop(loop), state(interpreter.snapshot(loop.assigned)) {
    interpreter.checkRegionDepth();
    if (loop.kind == Statement::Kind::For) {
      StringRef name = loop.targets[0]->name;
      state[llvm::find(loop.assigned, name) - loop.assigned.begin()] =
          Unknown::because("the loop variable '" + name + "' has no value after its loop");
    }
    state.push_back(loop.hasReturn ? Value(interpreter.builder().toTensor(false)) : false);
  }

  SmallVector<mlir::Value> initial() const { return handlesOf(state); }

  /// Binds the variables to a region's arguments or to the loop's results.
  Outcome enter(mlir::ValueRange handles) {
    auto next = handles.begin();
    Values values;
    for (const Value &value : state) {
      values.push_back(mapLeaves(interpreter.charge(value), [&](const Value &leaf) -> Value {
        const auto *tensor = leaf.getIf<Tensor>();
        return tensor ? Tensor{*next++, tensor->type} : leaf;
      }));
    }
    Value returned = values.pop_back_val();
    interpreter.restore(loop.assigned, values);
    return {returned, None(), values};
  }

  /// Emits the body and its `scf.yield`. `start` runs first, once the variables are bound.
  void emitBody(mlir::ValueRange arguments, llvm::function_ref<void()> start) {
    Outcome entry = enter(arguments);
    Outcome exit = interpreter.runRegion({loop.assigned, entry.variables}, [&] {
      interpreter.resume(loop.assigned, entry);
      start();
      return interpreter.execute(loop.body);
    });
    if (!exit.result.is<None>())
      fail("a 'return' inside a run-time loop can't have a value");
    for (auto [i, name] : llvm::enumerate(loop.assigned))
      settle(i, entry.variables[i], exit.variables[i]);
    if (loop.hasReturn)
      exit.variables.push_back(interpreter.builder().toTensor(exit.returned));
    interpreter.builder().create<scf::YieldOp>(handlesOf(exit.variables));
  }

  Flow leave(mlir::Operation *op) {
    interpreter.builder().ir.setInsertionPointAfter(op);
    Outcome outcome = enter(op->getResults());
    for (auto &[i, unknown] : lost)
      outcome.variables[i] = unknown;
    return interpreter.resume(loop.assigned, outcome);
  }

private:
  static SmallVector<mlir::Value> handlesOf(ArrayRef<Value> values) {
    SmallVector<mlir::Value> handles;
    for (const Value &value : values)
      for (Tensor tensor : tensorsOf(value))
        handles.push_back(tensor.handle);
    return handles;
  }

  /// Makes `after`, a variable's value at the end of the body, fit for the next iteration.
  void settle(size_t i, const Value &before, Value &after) {
    if (haveSameType(before, after))
      return;
    StringRef name = loop.assigned[i];
    bool wasRead = llvm::any_of(tensorsOf(before), [](Tensor t) { return !t.handle.use_empty(); });
    bool isDropped = before.is<Unknown>() || (tensorsOf(after).empty() && !wasRead);
    if (!isDropped)
      fail("'" + name + "' is " + before.describe() + " before the loop and " +
           (after.is<Unknown>() ? "has no value" : after.describe()) +
           " at the end of its body; it must be a run-time value that keeps its type and shape");
    if (!before.is<Unknown>() || areEqual(before, Unknown()))
      lost.emplace_back(i,
                        Unknown::because("'" + name +
                                         "' is assigned inside a run-time loop, and "
                                         "needs a run-time value before it to be used after it"));
    after = before;
  }

  Interpreter &interpreter;
  const Statement &loop;
  Values state;
  SmallVector<std::pair<size_t, Unknown>> lost;
};

/// `scf.for` counts upward, so a loop with a negative step runs over the negated range.
Interpreter::Flow Interpreter::emitFor(const Statement &loop, ArrayRef<Value> bounds) {
  using enum Operator;
  if (loop.targets[0]->kind != Expression::Kind::Name)
    fail("a loop over a range has one name as its target");
  Builder &b = builder();
  Type type = Builder::typeOf(bounds[0]);
  for (const Value &bound : bounds)
    type = Builder::commonType(type, Builder::typeOf(bound));
  Type counter = type == DType::I32 || type.bits() < 32 ? DType::I32 : DType::I64;
  auto counted = [&](const Value &bound) { return b.reshape(b.convert(bound, counter), {}); };

  Tensor step = counted(bounds[2]);
  Value isDownward = binary(Lt, bounds[2].is<Tensor>() ? step : bounds[2], 0);
  auto oriented = [&](Tensor x) {
    if (isDownward.is<Tensor>())
      return b.select(isDownward, b.unary(Minus, x), x);
    return isTrue(isDownward) ? b.unary(Minus, x) : x;
  };
  Tensor start = oriented(counted(bounds[0]));
  Tensor stop = oriented(counted(bounds[1]));
  step = oriented(step);
  if (bounds[2].is<Tensor>()) {
    // A step of zero gives no iterations. Its stand-in leaves the step's divisibility as it is.
    Tensor isStuck = b.binary(Le, step, 0);
    stop = b.select(isStuck, start, stop);
    step = b.select(isStuck, 1 << 30, step);
  }

  Carried carried(*this, loop);
  auto op = b.create<scf::ForOp>(start.handle, stop.handle, step.handle, carried.initial());
  op.getBody()->clear();
  b.ir.setInsertionPointToEnd(op.getBody());
  carried.emitBody(op.getRegionIterArgs(), [&] {
    assign(*loop.targets[0], b.convert(oriented({op.getInductionVar(), counter}), type));
  });
  return carried.leave(op);
}

Interpreter::Flow Interpreter::emitWhile(const Statement &loop) {
  Builder &b = builder();
  Carried carried(*this, loop);
  SmallVector<mlir::Value> initial = carried.initial();
  mlir::TypeRange types = mlir::ValueRange(initial);
  SmallVector<mlir::Location> locations(initial.size(), b.location());
  auto op = b.create<scf::WhileOp>(types, initial);

  mlir::Block *test = b.ir.createBlock(&op.getBefore(), {}, types, locations);
  Value returned = carried.enter(test->getArguments()).returned;
  auto evaluateCondition = [&]() -> Value {
    Value condition = evaluate(*loop.value);
    moveTo(loop.position);
    if (condition.is<Tensor>())
      return toCondition(condition);
    if (isTrue(condition) && !loop.hasReturn)
      fail("this loop never ends, as its condition is true at compile time");
    return b.toTensor(isTrue(condition));
  };
  Value goesOn = loop.hasReturn ? emitChoice(
                                      returned, [] { return false; }, evaluateCondition)
                                : evaluateCondition();
  b.create<scf::ConditionOp>(b.toTensor(goesOn).handle, test->getArguments());

  carried.emitBody(b.ir.createBlock(&op.getAfter(), {}, types, locations)->getArguments(), [] {});
  return carried.leave(op);
}

} // namespace nereid::frontend
