// Run-time `for` and `while`.

#include "Emit/BlockBuilder.h"
#include "Interpreter/Constants.h"
#include "Interpreter/Interpreter.h"
#include "nereid/Dialect/BlockOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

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

/// Widens a bound to 64 bits, keeping its value.
static Tensor widen(BlockBuilder &b, const Value &bound) {
  Type type = BlockBuilder::typeOf(bound) == DType::U64 ? DType::U64 : DType::I64;
  return b.reshape(b.convert(bound, type), {});
}

/// How far `to` is above `from`, or else 0. The bits are those of a u64, and saturate.
static Tensor distanceUp(BlockBuilder &b, Tensor from, Tensor to) {
  using enum Operator;
  Tensor isAbove = b.binary(Lt, from, to);
  Tensor distance = b.convert(b.binary(Sub, to, from), DType::I64);
  // Promotion takes a negative i64 for a huge u64.
  if (from.type == DType::I64 && to.type == DType::U64)
    return b.select(b.binary(Lt, from, 0), b.select(b.binary(Lt, to, from), distance, -1),
                    b.select(isAbove, distance, 0));
  if (from.type != to.type)
    isAbove = b.binary(BitAnd, isAbove, b.binary(Ge, to, 0));
  return b.select(isAbove, distance, 0);
}

static Type promotedType(ArrayRef<Value> bounds) {
  Type type = BlockBuilder::typeOf(bounds[0]);
  for (const Value &bound : bounds)
    type = BlockBuilder::commonType(type, BlockBuilder::typeOf(bound));
  return type;
}

/// `limit` isn't positive.
static bool mayBeBelow(const Value &bound, int limit) {
  const auto *tensor = bound.getIf<Tensor>();
  if (!tensor)
    return bound.asInteger() < limit;
  if (!tensor->type.isSigned() || tensor->handle.getDefiningOp<ir::ProgramIdOp>() ||
      tensor->handle.getDefiningOp<ir::NumProgramsOp>())
    return false;
  llvm::APInt known;
  return !mlir::matchPattern(tensor->handle, mlir::m_ConstantInt(&known)) || known.slt(limit);
}

/// The index has the type that the bounds promote to. If that is unsigned, any negative numbers are
/// visited in a signed one.
Interpreter::Outcome Interpreter::emitFor(const Statement &loop, ArrayRef<Value> bounds) {
  using enum Operator;
  using enum DType;
  if (loop.targets[0]->kind != Expression::Kind::Name)
    fail("a loop over a range has one name as its target");
  if (const auto *size = bounds[2].getIf<Integer>();
      size && (*size > INT64_MAX || *size < -INT64_MAX))
    fail("the size of a range's step must be below 2^63");
  Type type = promotedType(bounds);
  bool startsBelow = mayBeBelow(bounds[0], 0);
  if (type.isSigned() || !(startsBelow || (mayBeBelow(bounds[1], -1) && mayBeBelow(bounds[2], 0))))
    return emitRange(loop, bounds, type);

  // Each side of zero gets a loop, and a step of 0 skips the second:
  //
  //     range(-5, n, 3)    is    range(-5, 0, 3) in i64, and then range(1, n, 3) in u64
  BlockBuilder &b = builder();
  Tensor start = widen(b, bounds[0]), stop = widen(b, bounds[1]), step = widen(b, bounds[2]);
  Tensor isDownward = b.binary(Lt, step, 0), endsBelow = b.binary(Lt, stop, 0);
  Tensor border =
      startsBelow ? b.select(endsBelow, b.convert(stop, I64), 0) : b.select(endsBelow, -1, stop);
  Tensor distance =
      b.convert(startsBelow ? distanceUp(b, start, border) : distanceUp(b, border, start), U64);
  Tensor size = b.convert(b.select(isDownward, b.unary(Minus, step), step), U64);
  Tensor count = b.binary(Add, b.binary(FloorDiv, distance, size),
                          b.binary(Ne, b.binary(Mod, distance, size), 0));
  Tensor next = b.binary(Add, start, b.binary(Mul, count, step));
  Tensor isNegative = b.binary(Lt, start, 0);
  Tensor firstStep = startsBelow ? b.select(isNegative, step, 0) : step;
  Tensor secondStep = startsBelow ? b.select(b.binary(BitAnd, isNegative, isDownward), 0, step)
                                  : b.select(b.binary(BitAnd, endsBelow, isDownward), step, 0);
  Type below = type.bits() < 32 ? I32 : I64;
  Type first = startsBelow ? below : type, second = startsBelow ? type : below;
  return runRegion({loop.assigned, snapshot(loop.assigned)}, [&] {
    resume(loop.assigned, emitInEither(loop, {start, border, firstStep}, first, second));
    Tensor resumed = b.convert(next, startsBelow ? U64 : I64);
    return resume(loop.assigned, emitInEither(loop, {resumed, stop, secondStep}, second, first));
  });
}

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

/// `scf.for` counts upward. Unless the range is known to do so too, the loop counts the distance
/// from its start, which no bound can make overflow:
///
///     for i in range(9, 0, -4)    is    for d in range(0, 9, 4): i = 9 - d
Interpreter::Outcome Interpreter::emitRange(const Statement &loop, ArrayRef<Value> bounds,
                                            Type indexType, bool checksSign) {
  using enum Operator;
  BlockBuilder &b = builder();
  Type type = promotedType(bounds);
  auto bindIndex = [&](Tensor index) {
    if (checksSign)
      b.create<ir::AssertOp>(b.binary(Ge, b.convert(index, DType::I64), 0).handle,
                             "this range visits a value that doesn't fit in " + indexType.str() +
                                 ", which the loop's body needs its index to be");
    assign(*loop.targets[0], b.convert(index, indexType));
  };
  // Where a loop breaks is what many want to know. Without a turn, the variable stays as it was.
  StringRef name = loop.targets[0]->name;
  Value initial = Unknown::because("the loop variable '" + name + "' has no value after its loop");
  if (loop.bodyBreaks()) {
    Value old = snapshot(name).front();
    const auto *tensor = old.getIf<Tensor>();
    bool isInteger =
        tensor ? tensor->type.isInteger() && tensor->shape().empty() : old.is<Integer>();
    initial = b.reshape(b.convert(isInteger ? old : bounds[0], indexType), {});
  }
  auto emit = [&](Tensor from, Tensor to, Tensor step, bool isUnsigned, auto indexAt) {
    return Carried::run(*this, loop, initial, [&](Carried &carried) {
      auto op = b.create<scf::ForOp>(from.handle, to.handle, step.handle, carried.initial());
      op.setUnsignedCmp(isUnsigned);
      op.getBody()->clear();
      b.ir.setInsertionPointToEnd(op.getBody());
      carried.emitBody(op.getRegionIterArgs(),
                       [&] { bindIndex(indexAt(Tensor{op.getInductionVar(), step.type})); });
      return op;
    });
  };

  bool isUpward = !bounds[2].is<Tensor>() && isTrue(binary(Gt, bounds[2], 0));
  if (isUpward && type != DType::U64) {
    Type counter = type == DType::I32 || type.bits() < 32 ? DType::I32 : DType::I64;
    auto counted = [&](int i) { return b.reshape(b.convert(bounds[i], counter), {}); };
    Tensor start = counted(0), stop = counted(1);
    return emit(start, stop, counted(2), /*isUnsigned=*/false, std::identity());
  }

  Tensor start = widen(b, bounds[0]), stop = widen(b, bounds[1]), step = widen(b, bounds[2]);
  Tensor isDownward = b.binary(Lt, step, 0), isStuck = b.binary(Eq, step, 0);
  auto oriented = [&](Tensor x) { return b.select(isDownward, b.unary(Minus, x), x); };
  Tensor down = distanceUp(b, stop, start), up = distanceUp(b, start, stop);
  // A step of zero gives no iterations. Its stand-in leaves the step's divisibility as it is.
  Tensor distance = b.select(isStuck, 0, b.select(isDownward, down, up));
  Tensor stride = b.select(isStuck, 1 << 30, oriented(b.convert(step, DType::I64)));
  return emit(b.convert(0, DType::I64), distance, stride, /*isUnsigned=*/type.bits() == 64,
              [&](Tensor covered) { return b.binary(Add, start, oriented(covered)); });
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
