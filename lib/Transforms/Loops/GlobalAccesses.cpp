// Loads and stores of a vector of a block's elements.

#include "Looper.h"
#include "nereid/Analysis/Trend.h"
#include "nereid/Dialect/HostOps.h"
#include "nereid/Dialect/ThreadOps.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace nereid::ir {

static Value flagsAsInteger(ThreadBuilder &b, Value flags) {
  auto type = VectorType::get(1, b.getIntegerType(lengthOf(flags)));
  return b.extract(vector::BitCastOp::create(b, type, flags), 0);
}

static Value areAll(ThreadBuilder &b, Value flags) {
  if (!isa<VectorType>(flags.getType()))
    return flags;
  return b.compare(arith::CmpIPredicate::eq, flagsAsInteger(b, flags), -1);
}

BitMap Looper::runBitsOf(AccessOpInterface op) const {
  return strides.of(op.getPointer()).contiguousBits(op.getElementBytes());
}

// If memory runs down a block's columns, the lanes are a square, which a shuffle transposes.
Position Looper::lanesToCopy(Value block, AccessOpInterface store) {
  constexpr int kSideBits = 3;
  Position whole = Position::start(indexBitsOf(block.getType()));
  SmallVector<BitMap> runs;
  if (store)
    runs.push_back(runBitsOf(store));
  std::vector<std::pair<Value, Position>> sources{{block, whole}};
  for (size_t next = 0; next < std::min<size_t>(sources.size(), kFewOps); ++next) {
    auto [value, position] = sources[next];
    Operation *op = value.getDefiningOp();
    if (!isa<TensorType>(value.getType()) || findSlot(value))
      continue;
    if (auto load = dyn_cast<LoadOp>(op))
      runs.push_back(placesOf(runBitsOf(load), position.lanes));
    else if (auto view = dyn_cast<ViewOpInterface>(op))
      sources.emplace_back(view.getSource(), position.inSource(view.getBitRelation()));
    else if (op->hasTrait<OpTrait::Elementwise>())
      for (Value operand : op->getOperands())
        sources.emplace_back(operand, position);
  }
  for (ArrayRef<int> run : runs)
    if (run.size() >= kSideBits && *llvm::min_element(run.take_front(kSideBits)) >= kSideBits) {
      Position square = Position::start(kSideBits);
      llvm::append_range(square.lanes, run.take_front(kSideBits));
      return square;
    }
  return Position::start(laneBitsFor(block.getType()));
}

// Usually that follows from one or two lanes, and no vector of flags is made.
Value Looper::isAllOn(Value mask, const Position &position) {
  Position distinct = position;
  llvm::erase(distinct.lanes, kNoBit);
  if (isa<TensorType>(mask.getType()) && !findSlot(mask)) {
    Operation *op = mask.getDefiningOp();
    if (isa<arith::AndIOp>(op) && held[mask].depth < kFewOps)
      return bitAnd(isAllOn(op->getOperand(0), position), isAllOn(op->getOperand(1), position));
    if (auto view = dyn_cast<ViewOpInterface>(op))
      return isAllOn(view.getSource(), position.inSource(view.getBitRelation()));
    if (Trend trend = trendOf(mask, distinct.lanes, strides); trend != Trend::Unknown)
      return at(mask, distinct.lane(trend == Trend::Falling ? distinct.count() - 1 : 0));
  }
  return areAll(*this, at(mask, position));
}

// Spread over the access, prefetches keep the memory busy while the core computes.
void Looper::prefetch(AccessOpInterface op, const Position &position) {
  auto ahead = dyn_cast_if_present<PrefetchOp>(op->getPrevNode());
  if (!ahead || ahead.getPointer().getType() != op.getPointer().getType())
    return;
  constexpr int64_t kCacheLine = 64;
  Value first = at(ahead.getPointer(), position.lane(0));
  for (int64_t done = 0; done < position.count() * op.getElementBytes(); done += kCacheLine)
    ThreadPrefetchOp::create(*this, spread(add(first, done), 1), spread(boolean(true), 1));
}

Value Looper::accessAt(AccessOpInterface op, const Position &position, Value address,
                       Value values) {
  auto load = dyn_cast<LoadOp>(*op);
  Type element = getElementTypeOrSelf(pointeeLike(op.getPointer().getType()));
  Type type = position.lanes.empty() ? element : VectorType::get(position.count(), element);
  auto other = [&]() -> Values {
    if (!load)
      return {};
    Value given = load.getOther() ? at(load.getOther(), position) : zero(type);
    return {toStored(*this, position.lanes.empty() ? given : spread(given, position.count()))};
  };
  auto make = [&](Value mask) -> Values {
    if (!isa<VectorType>(address.getType()))
      prefetch(op, position);
    if (load)
      return {HostLoadOp::create(*this, storedType(type), address, Value(), mask,
                                 mask ? other().front() : Value())};
    HostStoreOp::create(*this, address, Value(), toStored(*this, values), mask);
    return {};
  };
  // Only AVX-512 has masks for all types, and they are slow on pages that aren't mapped.
  auto makeInPart = [&] {
    Value mask = at(op.getMask(), position);
    if (!isa<VectorType>(mask.getType()))
      return other();
    return branch(compare(arith::CmpIPredicate::eq, flagsAsInteger(*this, mask), 0), other,
                  [&] { return make(mask); });
  };
  if (load && load.getOther())
    at(load.getOther(), position); // Two sides need it.
  Value isWhole = op.getMask() ? isAllOn(op.getMask(), position) : boolean(true);
  Values loaded = branch(isWhole, [&] { return make({}); }, makeInPart);
  return load ? fromStored(*this, loaded.front(), element) : Value();
}

Value Looper::access(AccessOpInterface op, const Position &position, Value values) {
  BitMap consecutive = runBitsOf(op);
  Position along = position.startingWith(consecutive);
  int laneBits = int(position.lanes.size());
  auto run = int(std::ranges::mismatch(along.lanes, consecutive).in1 - along.lanes.begin());

  constexpr int kLeastRunBits = 2;
  if (run == laneBits || run >= kLeastRunBits) {
    if (values)
      values = position.shuffle(*this, values, along);
    Values runs;
    for (unsigned number : llvm::seq(1U << (laneBits - run))) {
      Position piece = along.piece(run, number);
      Value own = values ? slice(values, number * piece.count(), piece.count()) : Value();
      runs.push_back(accessAt(op, piece, at(op.getPointer(), piece.lane(0)), own));
    }
    return values ? Value() : along.shuffle(*this, concatenate(runs), position);
  }

  Value addresses = vectorsAt(op.getPointer(), position).front();
  auto from = [&](Value address) {
    Value loaded = accessAt(op, position, address, values);
    return loaded ? Values{loaded} : Values();
  };
  // A stride that only a run shows is often 1, as in `(first + arange(n)) % count`.
  Value isRun = boolean(false), first = extract(addresses, 0);
  if (!strides.of(op.getPointer()).ofBit[position.lanes.front()]) {
    Value steps = mul(Position::start(laneBits).indices(*this, 64), op.getElementBytes());
    isRun = areAll(*this, arith::CmpIOp::create(*this, arith::CmpIPredicate::eq, addresses,
                                                add(steps, first)));
  }
  // Both sides need these, and each would compute all that they come from.
  for (Value operand : op->getOperands())
    at(operand, position);
  Values loaded = branch(isRun, [&] { return from(first); }, [&] { return from(addresses); });
  return values ? Value() : loaded.front();
}

} // namespace nereid::ir
