// Run-time `if`, conditional expressions, and returns under them.

#include "Emit/BlockBuilder.h"
#include "Interpreter/Interpreter.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace scf = mlir::scf;

namespace nereid::frontend {

static bool is(const Value &value, bool flag) { return areEqual(value, flag); }

/// Collects pairs of values, one from each arm of a branch, and makes them the branch's results.
class Interpreter::Join {
public:
  using Pair = std::array<Value, 2>;

  Join(Interpreter &interpreter, const Branch &branch)
      : interpreter(interpreter), builder(interpreter.builder()), branch(branch) {}

  /// Adds a pair, unless its types differ even as run-time values.
  bool add(Pair pair) {
    if (!haveSameType(interpreter.charge(pair[0]), pair[1])) {
      for (unsigned arm : {0, 1}) {
        interpreter.enterArm(branch, arm);
        pair[arm] = builder.materialize(pair[arm]);
      }
      Pair given = pair;
      for (unsigned arm : {0, 1}) {
        interpreter.enterArm(branch, arm);
        pair[arm] = builder.makeRoom(given[arm], given[1 - arm]);
      }
      if (!haveSameType(pair[0], pair[1]))
        return false;
    }
    pairs.push_back(std::move(pair));
    return true;
  }

  /// Adds a value that matters only if `arm` was taken. The other arm gives `standIn` if that has
  /// the right type, which keeps a pointer traceable to its argument, and zeros if not.
  void addFrom(unsigned arm, const Value &value, const Value &standIn = {}) {
    interpreter.enterArm(branch, 1 - arm);
    Pair pair{value, value};
    pair[1 - arm] =
        haveSameType(value, standIn) ? standIn : mapLeaves(value, [&](const Value &leaf) {
          const auto *tensor = leaf.getIf<Tensor>();
          bool isInside =
              tensor && mlir::Value(tensor->handle).getParentRegion() == &branch.op->getRegion(arm);
          return isInside ? builder.convert(0, tensor->type, tensor->shape()) : leaf;
        });
    add(std::move(pair));
  }

  /// Ends the branch. Returns the value of each pair after it.
  Values finish() {
    std::array<SmallVector<mlir::Value>, 2> yields;
    for (const Pair &pair : pairs)
      for (auto [first, second] : llvm::zip(tensorsOf(pair[0]), tensorsOf(pair[1])))
        if (first != second) {
          yields[0].push_back(first.handle);
          yields[1].push_back(second.handle);
        }
    for (unsigned arm : {0, 1}) {
      interpreter.enterArm(branch, arm);
      builder.create<scf::YieldOp>(yields[arm]);
    }

    builder.ir.setInsertionPointAfter(branch.op);
    auto op =
        builder.create<scf::IfOp>(mlir::ValueRange(yields[0]).getTypes(), branch.condition.handle,
                                  /*addThenBlock=*/false, /*addElseBlock=*/false);
    op->setLoc(branch.op->getLoc());
    for (unsigned arm : {0, 1})
      op->getRegion(arm).takeBody(branch.op->getRegion(arm));
    branch.op->erase();

    Values joined;
    unsigned next = 0;
    for (const Pair &pair : pairs) {
      SmallVector<Tensor> seconds = tensorsOf(pair[1]);
      const Tensor *second = seconds.begin();
      joined.push_back(mapLeaves(pair[0], [&](const Value &leaf) -> Value {
        const auto *first = leaf.getIf<Tensor>();
        if (!first || *first == *second++)
          return leaf;
        return Tensor{op.getResult(next++), first->type, first->isLogical || second[-1].isLogical};
      }));
      bool isOfOneEnum = pair[1].member && !areOfDifferentEnums(pair[0], pair[1]);
      joined.back().member = isOfOneEnum ? pair[0].member : nullptr;
    }
    return joined;
  }

private:
  Interpreter &interpreter;
  BlockBuilder &builder;
  const Branch &branch;
  std::vector<Pair> pairs;
};

Tensor Interpreter::toCondition(const Value &value) {
  Tensor condition = builder().convert(value, DType::Bool);
  if (condition.size() != 1)
    fail("a condition must be a scalar, not " + value.describe() + "; use tl.where or a mask");
  return builder().reshape(condition, {});
}

/// An unbound variable is an `Unknown` without an error.
Values Interpreter::snapshot(ArrayRef<StringRef> names) const {
  Values values;
  for (StringRef name : names)
    values.push_back(frame->locals.lookup_or(name, Unknown()));
  return values;
}

void Interpreter::restore(ArrayRef<StringRef> names, ArrayRef<Value> values) {
  budget.check(steps += names.size());
  for (auto [name, value] : llvm::zip_equal(names, values)) {
    if (areEqual(value, Unknown()))
      frame->locals.erase(name);
    else
      frame->locals[name] = value;
  }
}

void Interpreter::checkRegionDepth() {
  size_t levels = 0;
  for (mlir::Operation *op = builder().ir.getBlock()->getParentOp(); op; op = op->getParentOp())
    kNesting.check(levels++);
}

Interpreter::Branch Interpreter::openBranch(Tensor condition) {
  checkRegionDepth();
  return {builder().create<scf::IfOp>(mlir::TypeRange(), condition.handle, /*addThenBlock=*/true,
                                      /*addElseBlock=*/true),
          condition};
}

void Interpreter::enterArm(const Branch &branch, unsigned arm) {
  builder().ir.setInsertionPointToEnd(&branch.op->getRegion(arm).front());
}

/// Runs an arm, a loop's body or a function, and closes the branches that it leaves open.
Interpreter::Outcome Interpreter::runRegion(const Assigned &assigned,
                                            llvm::function_ref<Flow()> body) {
  size_t outer = frame->openBranches.size();
  Position start = here;
  Outcome outcome = body() == Flow::Return ? Outcome{true, frame->result, assigned.before}
                                           : Outcome{false, None(), snapshot(assigned.names)};
  moveTo(start);
  for (; frame->openBranches.size() > outer; frame->openBranches.pop_back()) {
    const OpenBranch &open = frame->openBranches.back();
    std::array<Outcome, 2> arms;
    arms[open.openArm] = std::move(outcome);
    arms[1 - open.openArm] = {true, open.result, assigned.before};
    outcome = merge(open.branch, std::move(arms), assigned);
  }
  return outcome;
}

Interpreter::Outcome Interpreter::merge(const Branch &branch, std::array<Outcome, 2> arms,
                                        const Assigned &assigned) {
  const auto &[first, second] = arms;
  Join join(*this, branch);
  join.add({first.returned, second.returned});

  // A path that gives no result, beside one that does, is taken never to run.
  if (first.result.is<None>() || second.result.is<None>()) {
    unsigned arm = first.result.is<None>() ? 1 : 0;
    join.addFrom(arm, arms[arm].result);
  } else if (!join.add({first.result, second.result})) {
    fail("this function returns " + first.result.describe() + " on one path and " +
         second.result.describe() + " on another");
  }

  for (auto [i, name] : llvm::enumerate(assigned.names)) {
    const Value &a = first.variables[i];
    const Value &b = second.variables[i];
    if (is(first.returned, true) || is(second.returned, true)) {
      unsigned arm = is(first.returned, true) ? 1 : 0;
      join.addFrom(arm, arms[arm].variables[i], assigned.before[i]);
    } else if (!join.add({a, b})) {
      std::string problem =
          a.is<Unknown>() || b.is<Unknown>()
              ? "'" + name.str() + "' is assigned in only one arm of a run-time 'if'"
              : "'" + name.str() + "' is " + a.describe() + " in one arm of a run-time 'if' and " +
                    b.describe() + " in the other";
      if (!tensorsOf(a).empty() && !tensorsOf(b).empty())
        fail(problem);
      Unknown unknown = Unknown::because(problem);
      join.add({unknown, unknown});
    }
  }

  Values joined = join.finish();
  return {joined[0], joined[1], Values(llvm::drop_begin(joined, 2))};
}

/// Goes on after a run-time statement, in an open branch if it may have returned.
Interpreter::Flow Interpreter::resume(ArrayRef<StringRef> names, const Outcome &outcome) {
  if (is(outcome.returned, true)) {
    frame->result = outcome.result;
    return Flow::Return;
  }
  restore(names, outcome.variables);
  if (const auto *returned = outcome.returned.getIf<Tensor>()) {
    frame->openBranches.push_back({openBranch(*returned), 1, outcome.result});
    enterArm(frame->openBranches.back().branch, 1);
  }
  return Flow::Next;
}

Interpreter::Flow Interpreter::emitIf(const Statement &statement, const Value &condition) {
  moveTo(statement.position);
  Branch branch = openBranch(toCondition(condition));
  Assigned assigned{statement.assigned, snapshot(statement.assigned)};
  std::array<Outcome, 2> arms;
  for (unsigned arm : {0, 1}) {
    enterArm(branch, arm);
    restore(assigned.names, assigned.before);
    arms[arm] = runRegion(assigned,
                          [&] { return execute(arm == 0 ? statement.body : statement.otherwise); });
  }
  if (is(arms[0].returned, true) == is(arms[1].returned, true))
    return resume(assigned.names, merge(branch, std::move(arms), assigned));

  unsigned open = is(arms[0].returned, true) ? 1 : 0;
  frame->openBranches.push_back({branch, open, arms[1 - open].result});
  enterArm(branch, open);
  return resume(assigned.names, arms[open]);
}

Value Interpreter::emitChoice(const Value &condition, llvm::function_ref<Value()> ifTrue,
                              llvm::function_ref<Value()> ifFalse) {
  Branch branch = openBranch(toCondition(condition));
  enterArm(branch, 0);
  Value first = builder().materialize(ifTrue());
  enterArm(branch, 1);
  Value second = builder().materialize(ifFalse());
  Join join(*this, branch);
  if (!join.add({first, second}))
    fail("this is " + first.describe() + " if the condition holds and " + second.describe() +
         " if it doesn't");
  return join.finish().front();
}

} // namespace nereid::frontend
