// Run-time loops, and the variables that they carry.

#include "Emit/BlockBuilder.h"
#include "Interpreter/Constants.h"
#include "Interpreter/Interpreter.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace scf = mlir::scf;

namespace nereid::frontend {

/// How things stand before a loop, so that it can be taken back and emitted with other types.
class Interpreter::Checkpoint {
public:
  Checkpoint(Interpreter &interpreter, const Statement &loop)
      : interpreter(interpreter), assigned{loop.assigned, interpreter.snapshot(loop.assigned)},
        block(interpreter.builder().ir.getBlock()), last(block->empty() ? nullptr : &block->back()),
        openBranches(interpreter.frame->openBranches.size()),
        loops(interpreter.frame->openLoops.size()), printed(interpreter.printed.size()),
        position(interpreter.here) {}

  /// Erases the ops after `kept`, or else all that are new.
  void rewind(mlir::Operation *kept = nullptr) const {
    while (!block->empty() && &block->back() != (kept ? kept : last))
      block->back().erase();
    interpreter.builder().ir.setInsertionPointToEnd(block);
    interpreter.restore(assigned.names, assigned.before);
    std::vector<OpenBranch> &open = interpreter.frame->openBranches;
    open.erase(open.begin() + std::ptrdiff_t(openBranches), open.end());
    interpreter.frame->openLoops.truncate(loops);
    interpreter.printed.resize(printed);
    interpreter.moveTo(position);
  }

private:
  Interpreter &interpreter;
  Assigned assigned;
  mlir::Block *block;
  mlir::Operation *last;
  size_t openBranches, loops, printed;
  Position position;
};

/// What a loop carries: the tensors in the variables that it may assign. Canonicalization drops
/// those that turn out not to change.
class Interpreter::Carried {
public:
  /// `index` is what the variable of a `for` loop starts as.
  Carried(Interpreter &interpreter, const Statement &loop, const Value &index)
      : interpreter(interpreter), loop(loop), state(interpreter.snapshot(loop.assigned)) {
    interpreter.checkRegionDepth();
    for (auto [i, value] : llvm::enumerate(state))
      if (isIndex(i))
        value = index;
  }

  /// Calls `emit`, which makes the loop's op, until the variables are wide enough. With x an i32,
  /// `found = found or x` needs an i32 even if `found` is a bool before the loop.
  static Outcome run(Interpreter &interpreter, const Statement &loop, const Value &index,
                     llvm::function_ref<mlir::Operation *(Carried &)> emit) {
    for (;;) {
      Checkpoint checkpoint(interpreter, loop);
      Carried carried(interpreter, loop, index);
      mlir::Operation *op = emit(carried);
      if (carried.tooNarrow.empty())
        return carried.leave(op);
      // The values that show how wide belong to the loop, so it goes only afterwards.
      BlockBuilder &b = interpreter.builder();
      b.ir.setInsertionPoint(op);
      for (auto &[i, value] : carried.tooNarrow)
        value = b.makeRoom(carried.state[i], value);
      checkpoint.rewind(/*kept=*/op->getPrevNode());
      for (const auto &[i, value] : carried.tooNarrow)
        interpreter.frame->locals[loop.assigned[i]] = value;
    }
  }

  SmallVector<mlir::Value> initial() const { return handlesOf(state); }

  /// Binds the variables to a region's arguments or to the loop's results.
  Values enter(mlir::ValueRange handles) {
    auto next = handles.begin();
    Values values;
    for (const Value &value : state) {
      values.push_back(mapLeaves(interpreter.charge(value), [&](const Value &leaf) -> Value {
        const auto *tensor = leaf.getIf<Tensor>();
        return tensor ? Tensor{*next++, tensor->type, tensor->isLogical} : leaf;
      }));
    }
    interpreter.restore(loop.assigned, values);
    return values;
  }

  /// Emits the body and its `scf.yield`. `start` runs first, once the variables are bound.
  void emitBody(mlir::ValueRange arguments, llvm::function_ref<void()> start) {
    Assigned entry{loop.assigned, enter(arguments), /*joinsExits=*/true};
    for (auto [name, value] : llvm::zip(loop.assigned, entry.before))
      unread[name] = value;
    interpreter.frame->openLoops.push_back({&loop, &unread});
    end = interpreter.runRegion(entry, [&] {
      start();
      return interpreter.runTurn(loop);
    });
    interpreter.frame->openLoops.pop_back();

    BlockBuilder &b = interpreter.builder();
    Values next = end.variables;
    if (const Exit &broke = end[Flow::Break]; broke.isPossible() && !end.goesOn)
      next = broke.values;
    else if (broke.isPossible())
      next = interpreter
                 .merge(interpreter.openBranch(b.toTensor(broke.taken)),
                        {Outcome{broke.values}, Outcome{next}}, entry)
                 .variables;
    for (auto [i, name] : llvm::enumerate(loop.assigned))
      settle(i, entry.before[i], next[i]);
    yield = b.create<scf::YieldOp>(handlesOf(next));
  }

  /// Whether only a `break` or a `return` can end it.
  bool isEndless = false;

private:
  bool isIndex(size_t i) const {
    return loop.kind == Statement::Kind::For && loop.assigned[i] == loop.targets[0]->name;
  }

  Outcome leave(mlir::Operation *op) {
    Outcome after{{}, !isEndless};
    if (end[Flow::Return].isPossible() || end[Flow::Break].isPossible())
      after.exits = endEarly(op);
    else if (isEndless)
      fail("this loop never ends, as its condition is true at compile time");
    interpreter.builder().ir.setInsertionPointAfter(op);
    after.variables = enter(op->getResults());
    for (auto &[i, unknown] : lost)
      after.variables[i] = unknown;
    for (auto [i, value] : llvm::enumerate(after[Flow::Break].values))
      if (!isKeptAtBreak(i))
        value = after.variables[i];
    return after;
  }

  /// A variable that the loop doesn't carry has a value after it if each `break` gives it one, and
  /// the loop either can't end otherwise, or has an `else` that does too.
  bool isKeptAtBreak(size_t i) const {
    return (isEndless || !loop.otherwise.empty()) &&
           (state[i].is<Unknown>() || llvm::is_contained(llvm::make_first_range(lost), i));
  }

  /// Replaces the loop with one that a `break` or a `return` ends, and gives those exits after it.
  std::array<Exit, kExits.size()> endEarly(mlir::Operation *&op) {
    BlockBuilder &b = interpreter.builder();
    b.ir.setInsertionPoint(yield);
    for (auto [i, value] : llvm::enumerate(end[Flow::Break].values))
      if (!isKeptAtBreak(i))
        value = None();
    std::optional<Tensor> stops;
    Values kept;
    for (const Exit &exit : end.exits) {
      Value taken = exit.taken;
      if (exit.isPossible()) {
        taken = b.toTensor(taken);
        stops = stops ? b.binary(Operator::BitOr, *stops, taken) : b.toTensor(taken);
      }
      kept.append({taken, makeTuple(exit.values)});
    }
    Value last = b.endEarly(op, stops.value_or(b.toTensor(false)), makeTuple(kept));
    ArrayRef<Value> rest = *itemsOf(last);
    std::array<Exit, kExits.size()> exits;
    for (Exit &exit : exits) {
      exit.taken = rest.consume_front();
      exit.values.assign(ArrayRef(*itemsOf(rest.consume_front())));
    }
    return exits;
  }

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
    BlockBuilder &b = interpreter.builder();
    if (Value wide = b.makeRoom(after, before);
        !isIndex(i) && haveSameType(b.makeRoom(before, after), wide)) {
      after = wide;
      if (!haveSameType(before, wide))
        tooNarrow.emplace_back(i, wide);
      return;
    }
    StringRef name = loop.assigned[i];
    bool wasRead = !unread.contains(name) ||
                   llvm::any_of(tensorsOf(before), [](Tensor t) { return !t.handle.use_empty(); });
    bool isDropped = before.is<Unknown>() || isIndex(i) || (tensorsOf(after).empty() && !wasRead);
    if (const auto *unknown = after.getIf<Unknown>(); unknown && unknown->error && !isDropped)
      throw SourceError(*unknown->error);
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
  Variables unread;
  Outcome end; ///< Of the body.
  scf::YieldOp yield;
  SmallVector<std::pair<size_t, Unknown>> lost;
  SmallVector<std::pair<size_t, Value>, 1> tooNarrow;
};

/// A body may compile only with an index of the other signedness: `i % n` does if n is unsigned. It
/// gets that, and an assertion that both types agree on the value.
Interpreter::Outcome Interpreter::emitInEither(const Statement &loop, ArrayRef<Value> bounds,
                                               Type type, Type fallback) {
  Checkpoint checkpoint(*this, loop);
  try {
    return emitRange(loop, bounds, type);
  } catch (const SourceError &) {
    checkpoint.rewind();
  }
  return emitRange(loop, bounds, fallback, /*checksSign=*/true);
}

Interpreter::Outcome Interpreter::emitCounting(const Statement &loop, const Value &index,
                                               Counter counter,
                                               llvm::function_ref<void(Tensor)> startTurn) {
  return Carried::run(*this, loop, index, [&](Carried &carried) {
    BlockBuilder &b = builder();
    auto op = b.create<scf::ForOp>(counter.from.handle, counter.to.handle, counter.step.handle,
                                   carried.initial());
    op.setUnsignedCmp(counter.isUnsigned);
    op.getBody()->clear();
    b.ir.setInsertionPointToEnd(op.getBody());
    carried.emitBody(op.getRegionIterArgs(),
                     [&] { startTurn(Tensor{op.getInductionVar(), counter.step.type}); });
    return op;
  });
}

Interpreter::Outcome Interpreter::emitWhile(const Statement &loop) {
  return Carried::run(*this, loop, None(),
                      [&](Carried &carried) { return emitWhile(loop, carried); });
}

mlir::Operation *Interpreter::emitWhile(const Statement &loop, Carried &carried) {
  BlockBuilder &b = builder();
  SmallVector<mlir::Value> initial = carried.initial();
  mlir::TypeRange types = mlir::ValueRange(initial);
  SmallVector<mlir::Location> locations(initial.size(), b.location());
  auto op = b.create<scf::WhileOp>(types, initial);

  mlir::Block *test = b.ir.createBlock(&op.getBefore(), {}, types, locations);
  carried.enter(test->getArguments());
  Value condition = evaluateCondition(*loop.value);
  moveTo(loop.position);
  carried.isEndless = !condition.is<Tensor>() && isTrue(condition);
  Tensor goesOn = condition.is<Tensor>() ? toCondition(condition) : b.toTensor(carried.isEndless);
  b.create<scf::ConditionOp>(goesOn.handle, test->getArguments());

  carried.emitBody(b.ir.createBlock(&op.getAfter(), {}, types, locations)->getArguments(), [] {});
  return op;
}

} // namespace nereid::frontend
