#include "Position.h"

using namespace mlir;

namespace nereid::ir {

Position Position::start(int laneBits) { return {llvm::to_vector<20>(llvm::seq(laneBits))}; }

unsigned Position::countedMask() const {
  unsigned mask = 0;
  for (const Counter &counter : counters)
    mask |= scatterBits(~0U, counter.bits);
  return mask;
}

int Position::runBits() const {
  int run = 0;
  while (run < int(lanes.size()) && lanes[run] == run)
    ++run;
  return run;
}

Position Position::inSource(const BitRelation &relation) const {
  Position mapped{relation.inSource(lanes)};
  bool dropsBits = llvm::is_contained(mapped.lanes, kNoBit);
  for (const Counter &counter : counters) {
    BitMap bits = relation.inSource(counter.bits);
    dropsBits |= llvm::is_contained(bits, kNoBit);
    if (scatterBits(~0U, bits) != 0)
      mapped.counters.push_back({counter.value, bits});
  }
  mapped.fixed =
      relation.partIsResult ? scatterBits(fixed, relation.bits) : gatherBits(fixed, relation.bits);
  mapped.sweep = dropsBits ? nullptr : sweep;
  return mapped;
}

Position Position::inResult(const BitRelation &relation) const {
  return inSource({!relation.partIsResult, relation.bits});
}

Position Position::piece(int bits, unsigned number) const {
  if (bits == int(lanes.size()))
    return *this;
  return {BitMap(ArrayRef(lanes).take_front(bits)), counters,
          fixed | scatterBits(number << bits, lanes)};
}

Position Position::startingWith(ArrayRef<int> bits) const {
  Position other = *this;
  std::ranges::sort(other.lanes, {},
                    [&](int bit) { return std::pair(llvm::find(bits, bit), bit); });
  return other;
}

Value Position::shuffle(ThreadBuilder &b, Value elements, const Position &other) const {
  if (!isa<VectorType>(elements.getType()))
    return elements;
  BitMap places = placesOf(other.lanes, lanes);
  return b.pick(elements, other.count(), [&](int64_t lane) { return scatterBits(lane, places); });
}

Value Position::firstIndex(ThreadBuilder &b) const {
  Value index = b.integer(b.getI64Type(), fixed);
  for (const auto &[value, bits] : counters) {
    bool movesWhole = bits.front() != kNoBit &&
                      llvm::equal(bits, llvm::seq<int>(bits.front(), bits.front() + bits.size()));
    index = b.add(movesWhole ? b.shift(value, bits.front()) : b.moveBits(value, bits), index);
  }
  return index;
}

Value Position::indices(ThreadBuilder &b, unsigned width) const {
  Value first = b.resize(firstIndex(b), width);
  if (lanes.empty())
    return first;
  auto distances = llvm::map_to_vector(
      llvm::seq(count()), [&](int64_t lane) -> int64_t { return scatterBits(lane, lanes); });
  return b.add(first, b.integers(first.getType(), distances));
}

} // namespace nereid::ir
