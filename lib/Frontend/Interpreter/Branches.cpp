// Run-time `if`, conditional expressions, and the exits under them.

#include "Emit/BlockBuilder.h"
#include "Interpreter/Interpreter.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace scf = mlir::scf;

namespace nereid::frontend {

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

  /// Adds what the arms return, if anything.
  void addResults(const Exit &first, const Exit &second) {
    auto resultOf = [](const Exit &exit) { return exit.isPossible() ? exit.values[0] : None(); };
    Pair pair{resultOf(first), resultOf(second)};
    // A path that gives no result, beside one that does, is taken never to run.
    if (pair[0].is<None>() || pair[1].is<None>()) {
      unsigned arm = pair[0].is<None>() ? 1 : 0;
      addFrom(arm, pair[arm]);
    } else if (!add(pair)) {
      fail("this function returns " + pair[0].describe() + " on one path and " +
           pair[1].describe() + " on another");
    }
  }

  /// Adds a variable, which has no value afterwards if its types differ.
  void addVariable(StringRef name, const Value &a, const Value &b, bool joinsExits) {
    if (add({a, b}))
      return;
    bool isPartial = a.is<Unknown>() || b.is<Unknown>();
    std::string problem = "'" + name.str() + "' is ";
    if (joinsExits)
      problem += isPartial ? "assigned on only some of the paths through its loop"
                           : a.describe() + " at a 'break' or 'continue' and " + b.describe() +
                                 " on another path";
    else
      problem += isPartial ? "assigned in only one arm of a run-time 'if'"
                           : a.describe() + " in one arm of a run-time 'if' and " + b.describe() +
                                 " in the other";
    if (!joinsExits && !tensorsOf(a).empty() && !tensorsOf(b).empty())
      fail(problem);
    // A reason that one of them has already is the better one.
    Unknown unknown = Unknown::because(problem);
    for (const auto *reason : {a.getIf<Unknown>(), b.getIf<Unknown>()})
      if (reason && reason->error)
        unknown = *reason;
    add({unknown, unknown});
  }

  /// Ends the branch. Returns the value of each pair after it.
  Values finish() {
    std::array<SmallVector<mlir::Value>, 2> yields;
    // A variable is often the same at an exit as on the paths that go on, and then needs one
    // result.
    llvm::DenseMap<std::pair<mlir::Value, mlir::Value>, unsigned> places;
    for (const Pair &pair : pairs)
      for (auto [first, second] : llvm::zip(tensorsOf(pair[0]), tensorsOf(pair[1])))
        if (first != second &&
            places.try_emplace({first.handle, second.handle}, places.size()).second) {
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
    for (const Pair &pair : pairs) {
      SmallVector<Tensor> seconds = tensorsOf(pair[1]);
      const Tensor *second = seconds.begin();
      joined.push_back(mapLeaves(pair[0], [&](const Value &leaf) -> Value {
        const auto *first = leaf.getIf<Tensor>();
        if (!first || *first == *second++)
          return leaf;
        return Tensor{op.getResult(places.at({first->handle, second[-1].handle})), first->type,
                      first->isLogical || second[-1].isLogical};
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

/// The variables in an arm that has left: as they were then, if that is known.
Values Interpreter::standInsFor(const Outcome &closed, const Assigned &assigned) const {
  Values values = assigned.before;
  for (Flow kind : {Flow::Break, Flow::Continue}) {
    if (!closed[kind].isPossible())
      continue;
    Variables atExit;
    for (auto [name, value] : llvm::zip_equal(frame->loop->assigned, closed[kind].values))
      atExit[name] = value;
    for (auto [name, value] : llvm::zip_equal(assigned.names, values))
      value = atExit.lookup_or(name, value);
  }
  return values;
}

/// Runs an arm, a turn or a function, and closes the branches that it leaves open.
Interpreter::Outcome Interpreter::runRegion(const Assigned &assigned,
                                            llvm::function_ref<Flow()> body) {
  size_t outer = frame->openBranches.size();
  Position start = here;
  Flow flow = body();
  Outcome outcome{flow == Flow::Return ? assigned.before : snapshot(assigned.names),
                  flow == Flow::Next};
  if (!outcome.goesOn)
    outcome[flow] = {true, flow == Flow::Return ? Values{frame->result}
                                                : snapshot(frame->loop->assigned)};
  moveTo(start);
  for (; frame->openBranches.size() > outer; frame->openBranches.pop_back()) {
    const OpenBranch &open = frame->openBranches.back();
    std::array<Outcome, 2> arms;
    arms[open.openArm] = std::move(outcome);
    arms[1 - open.openArm] = {standInsFor(open.closed, assigned), false, open.closed.exits};
    outcome = merge(open.branch, std::move(arms), assigned);
  }
  return outcome;
}

Interpreter::Outcome Interpreter::merge(const Branch &branch, std::array<Outcome, 2> arms,
                                        const Assigned &assigned) {
  const auto &[first, second] = arms;
  Join join(*this, branch);
  Outcome merged{{}, first.goesOn || second.goesOn};
  for (Flow kind : kExits) {
    const Exit &a = first[kind], &b = second[kind];
    unsigned arm = a.isPossible() ? 0 : 1;
    merged[kind].values.resize(arms[arm][kind].values.size());
    join.add({a.taken, b.taken});
    if (merged[kind].values.empty())
      continue;
    if (kind == Flow::Return) {
      join.addResults(a, b);
      continue;
    }
    Variables standIns;
    for (auto [name, value] : llvm::zip_equal(assigned.names, arms[1 - arm].variables))
      standIns[name] = value;
    for (auto [i, name] : llvm::enumerate(frame->loop->assigned)) {
      if (a.isPossible() && b.isPossible())
        join.addVariable(name, a.values[i], b.values[i], /*joinsExits=*/true);
      else
        join.addFrom(arm, arms[arm][kind].values[i], standIns.lookup(name));
    }
  }

  for (auto [i, name] : llvm::enumerate(assigned.names)) {
    unsigned arm = first.goesOn ? 0 : 1;
    if (first.goesOn && second.goesOn)
      join.addVariable(name, first.variables[i], second.variables[i], assigned.joinsExits);
    else
      join.addFrom(arm, arms[arm].variables[i], arms[1 - arm].variables[i]);
  }

  Values joined = join.finish();
  ArrayRef<Value> rest = joined;
  for (Exit &exit : merged.exits) {
    exit.taken = rest.consume_front();
    for (Value &value : exit.values)
      value = rest.consume_front();
  }
  merged.variables.assign(rest);
  return merged;
}

/// Goes on after a run-time statement, in an open branch for each way in which it may have left.
Interpreter::Flow Interpreter::resume(ArrayRef<StringRef> names, const Outcome &outcome) {
  auto kinds =
      llvm::filter_to_vector(kExits, [&](Flow kind) { return outcome[kind].isPossible(); });
  Flow flow = outcome.goesOn ? Flow::Next : kinds.pop_back_val();
  for (Flow kind : kinds) {
    Outcome closed{{}, false};
    closed[kind] = {true, outcome[kind].values};
    frame->openBranches.push_back({openBranch(builder().toTensor(outcome[kind].taken)), 1, closed});
    enterArm(frame->openBranches.back().branch, 1);
  }
  if (flow == Flow::Next)
    restore(names, outcome.variables);
  else if (flow == Flow::Return)
    frame->result = outcome[flow].values.front();
  else
    restore(frame->loop->assigned, outcome[flow].values);
  return flow;
}

Interpreter::Flow Interpreter::emitBranch(Tensor condition, const Assigned &assigned,
                                          llvm::function_ref<Flow(unsigned arm)> runArm) {
  Branch branch = openBranch(condition);
  std::array<Outcome, 2> arms;
  for (unsigned arm : {0, 1}) {
    enterArm(branch, arm);
    restore(assigned.names, assigned.before);
    arms[arm] = runRegion(assigned, [&] { return runArm(arm); });
  }
  if (arms[0].goesOn == arms[1].goesOn)
    return resume(assigned.names, merge(branch, std::move(arms), assigned));

  unsigned open = arms[0].goesOn ? 0 : 1;
  frame->openBranches.push_back({branch, open, arms[1 - open]});
  enterArm(branch, open);
  return resume(assigned.names, arms[open]);
}

Interpreter::Flow Interpreter::emitIf(const Statement &statement, const Value &condition) {
  moveTo(statement.position);
  return emitBranch(
      toCondition(condition), {statement.assigned, snapshot(statement.assigned)},
      [&](unsigned arm) { return execute(arm == 0 ? statement.body : statement.otherwise); });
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
