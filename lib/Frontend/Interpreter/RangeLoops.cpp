// From Python's `range`, with bounds of any type and sign, to a counter that only goes up.

#include "Emit/BlockBuilder.h"
#include "Interpreter/Constants.h"
#include "Interpreter/Interpreter.h"
#include "nereid/Dialect/BlockOps.h"

#include "mlir/IR/Matchers.h"

namespace nereid::frontend {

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
    return emitCounting(loop, initial, {from, to, step, isUnsigned},
                        [&](Tensor counter) { bindIndex(indexAt(counter)); });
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

} // namespace nereid::frontend
