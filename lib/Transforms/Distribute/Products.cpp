// Matrix products, one step of K at a time. Products/Fragments.h says which elements a step takes.

#include "Distributor.h"
#include "Products/Fragments.h"
#include "nereid/Dialect/ThreadOps.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace nereid::ir {

static Value widen(ThreadBuilder &b, Value values, Type element) {
  Type type = like(values.getType(), element);
  if (values.getType() == type)
    return values;
  return element.isInteger() ? b.createOrFold<arith::ExtSIOp>(type, values)
                             : b.createOrFold<arith::ExtFOp>(type, values);
}

namespace {

/// An f32 as a sum of numbers with fewer digits, the greatest first. All but the last are finite:
/// an infinity times a part that happens to be zero would be NaN.
struct Parts {
  Parts(ThreadBuilder &b, Value rest, Precision precision) {
    bool isTF32 = precision == Precision::TF32x3;
    constexpr int32_t kInfinity = 0x7f800000;
    int32_t lowest = isTF32 ? 1 << 13 : 1 << 16;
    Type wide = rest.getType(), narrow = like(wide, b.getBF16Type());
    Value greatest = b.real(wide, std::bit_cast<float>(kInfinity - lowest));
    for (int part = precision == Precision::BF16x6 ? 3 : 2; part > 1; --part) {
      Value size = b.binary<arith::MinNumFOp>(math::AbsFOp::create(b, rest), greatest);
      Value next = math::CopySignOp::create(b, size, rest);
      if (isTF32) {
        Value rounded = b.add(b.asInteger(next), lowest / 2);
        first = b.reinterpret(rounded, b.getF32Type());
        next = all.emplace_back(b.reinterpret(b.bitAnd(rounded, -lowest), b.getF32Type()));
      } else {
        next = widen(b, all.emplace_back(arith::TruncFOp::create(b, narrow, next)), b.getF32Type());
        first = all.front();
      }
      rest = b.binary<arith::SubFOp>(rest, next);
    }
    all.push_back(isTF32 ? rest : arith::TruncFOp::create(b, narrow, rest));
  }

  Values all;
  /// The greatest part. The units ignore a tf32's low bits, so it needn't share its registers.
  Value first;
};

} // namespace

/// The products of the parts, from the least up. An infinite operand's first part is so great that
/// its other terms could overflow the wrong way. So the infinity comes first: one instruction has
/// both last parts' terms, for half of K.
static Value multiplyParts(ThreadBuilder &b, const Parts &left, const Parts &right, Value step) {
  // Half of a fragment is `each` words.
  auto mixHalves = [&](Value low, Value high, int64_t each, int half) {
    Value words = b.regroup(low, b.getI32Type());
    int64_t count = lengthOf(words);
    words = b.pick(words, b.regroup(high, b.getI32Type()), count,
                   [&](int64_t i) { return (i & each ? count : 0) + (i & ~each) + half * each; });
    return b.regroup(words, getElementTypeOrSelf(low));
  };
  for (int half : {0, 1})
    step = ThreadMmaOp::create(b, mixHalves(left.all.back(), left.all.front(), 2, half),
                               mixHalves(right.all.front(), right.all.back(), 1, half), step);
  if (left.all.size() == 3)
    for (auto [ours, theirs] : {std::pair(1, 1), {0, 1}, {1, 0}})
      step = ThreadMmaOp::create(b, left.all[ours], right.all[theirs], step);
  return ThreadMmaOp::create(b, left.first, right.first, step);
}

/// The matrix units round toward zero, so each step starts afresh and is then added to the sum.
static Value multiplyInParts(ThreadBuilder &b, Value left, Value right, Value sum,
                             Precision precision) {
  Parts ofRight(b, right, precision);
  int64_t each = precision == Precision::TF32x3 ? 4 : 8, rows = lengthOf(left) / each;
  SmallVector<Value> steps;
  for (int64_t row = 0; row < rows; ++row) {
    Value step = multiplyParts(b, Parts(b, b.slice(left, row * each, each), precision), ofRight,
                               b.zero(VectorType::get(lengthOf(sum) / rows, b.getF32Type())));
    steps.push_back(
        b.binary<arith::AddFOp>(b.slice(sum, row * lengthOf(step), lengthOf(step)), step));
  }
  return b.concatenate(steps);
}

static Value multiplyOnUnits(ThreadBuilder &b, Value left, Value right, Value sum,
                             Precision precision) {
  Type element = getElementTypeOrSelf(left);
  if (element.isF32() && precision != Precision::TF32)
    return multiplyInParts(b, left, right, sum, precision);
  if (isa<FloatType>(element) && elementBytes(element) == 1)
    return ThreadMmaOp::create(b, widen(b, left, b.getF16Type()), widen(b, right, b.getF16Type()),
                               sum);
  return ThreadMmaOp::create(b, left, right, sum);
}

/// Both operands have `count` of K for each of their rows or columns.
static Value multiplyByFMA(ThreadBuilder &b, Value left, Value right, Value sum, int64_t count) {
  Type element = getElementTypeOrSelf(sum);
  left = widen(b, left, element);
  right = widen(b, right, element);
  int64_t columns = lengthOf(right) / count;
  for (int64_t k = 0; k < count; ++k) {
    Value x = b.pick(left, lengthOf(sum), [&](int64_t i) { return i / columns * count + k; });
    Value y = b.pick(right, lengthOf(sum), [&](int64_t i) { return i % columns * count + k; });
    sum = element.isInteger() ? b.add(sum, b.mul(x, y)) : math::FmaOp::create(b, x, y, sum);
  }
  return sum;
}

/// Reads one step of an operand. A bit that the product lacks repeats the elements.
static Value readStep(ThreadBuilder &b, const Tile &tile, const OperandLayout &layout) {
  BitMap present = layout.stepBits;
  llvm::erase(present, kNoBit);
  return b.reorder(tile.read(layout.threadBits, present), placesOf(layout.stepBits, present));
}

void Distributor::lower(TileDotOp op) {
  Product product(op);
  Layout layout = layoutOf(op);
  std::optional<Layout> kept;
  if (!isa<TileType>(op.getLeft().getType()))
    kept = layoutOf(op.getLeft());
  if (mapping.isCluster() || product.onUnits != op.getOnUnits() || !product.accepts(layout) ||
      (product.inWarpgroups && !product.suitsWarpgroups()) ||
      (kept && !product.acceptsLeft(*kept, layout))) {
    status = op.emitOpError("can't be made in these layouts");
    return skip(op);
  }
  if (product.inWarpgroups)
    return startProduct(op);
  Product::Schedule plan = product.schedule(layout, kept);
  auto inLeft = [&](int bit) { return product.inLeft(bit); };
  auto inRight = [&](int bit) { return product.inRight(bit); };
  auto rightSteps =
      llvm::map_to_vector(plan.laterBits, [&](int bit) { return product.columns + bit; });

  // A left operand in registers is put in the order in which the steps take it.
  Value fragments;
  if (kept) {
    BitMap order = plan.left.stepBits;
    order.append(plan.laterBits);
    llvm::append_range(order, llvm::map_range(plan.batchBits, inLeft));
    fragments = reorder(registersOf(op.getLeft()), placesOf(order, kept->registerBits()));
  }

  int64_t steps = int64_t(1) << plan.laterBits.size();
  auto multiply = [&](unsigned batch, Value sum) {
    Tile right =
        tileOf(op.getRight()).at(scatterBits(batch, llvm::map_to_vector(plan.batchBits, inRight)));
    auto left = [&] {
      return tileOf(op.getLeft())
          .at(scatterBits(batch, llvm::map_to_vector(plan.batchBits, inLeft)));
    };
    if (product.onUnits) {
      int64_t each = int64_t(1) << plan.left.stepBits.size();
      for (int64_t step = 0; step < steps; ++step) {
        Value x = kept ? slice(fragments, (batch * steps + step) * each, each)
                       : readStep(*this, left().at(scatterBits(step, plan.laterBits)), plan.left);
        Value y = readStep(*this, right.at(scatterBits(step, rightSteps)), plan.right);
        sum = multiplyOnUnits(*this, x, y, sum, op.getPrecision());
      }
      return sum;
    }
    // FMAs are too many to write out.
    auto loop = scf::ForOp::create(*this, i32(0), i32(steps), i32(1), sum);
    InsertionGuard guard(*this);
    setInsertionPointToStart(loop.getBody());
    Value x = readStep(*this, left().at(loop.getInductionVar(), plan.laterBits), plan.left);
    Value y = readStep(*this, right.at(loop.getInductionVar(), rightSteps), plan.right);
    scf::YieldOp::create(*this, multiplyByFMA(*this, x, y, loop.getRegionIterArg(0),
                                              (int64_t(1) << product.inner) / steps));
    return Value(loop.getResult(0));
  };

  BitMap order = plan.sumBits;
  order.append(plan.batchBits);
  Value addend = reorder(registersOf(op.getAddend()), placesOf(order, layout.registerBits()));
  int64_t length = int64_t(1) << plan.sumBits.size();
  SmallVector<Value> sums;
  for (unsigned batch = 0; batch < 1U << plan.batchBits.size(); ++batch)
    sums.push_back(multiply(batch, slice(addend, batch * length, length)));
  define(op, reorder(concatenate(sums), placesOf(layout.registerBits(), order)));
}

} // namespace nereid::ir
