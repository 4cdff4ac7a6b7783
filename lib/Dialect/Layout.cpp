#include "nereid/Dialect/Layout.h"

using namespace mlir;

namespace nereid::ir {

int indexBitsOf(Type type) { return int(llvm::Log2_64(elementCount(type))); }

unsigned gatherBits(unsigned value, ArrayRef<int> bits) {
  unsigned result = 0;
  for (auto [to, from] : llvm::enumerate(bits))
    if (from != kNoBit)
      result |= (value >> from & 1) << to;
  return result;
}

unsigned scatterBits(unsigned value, ArrayRef<int> bits) {
  unsigned result = 0;
  for (auto [from, to] : llvm::enumerate(bits))
    if (to != kNoBit)
      result |= (value >> from & 1) << to;
  return result;
}

BitMap placesOf(ArrayRef<int> bits, ArrayRef<int> among) {
  return llvm::map_to_vector<20>(bits, [&](int bit) {
    const int *found = llvm::find(among, bit);
    return bit == kNoBit || found == among.end() ? kNoBit : int(found - among.begin());
  });
}

BitMap BitRelation::inSource(ArrayRef<int> ofResult) const {
  if (!partIsResult)
    return placesOf(ofResult, bits);
  return llvm::map_to_vector<20>(ofResult,
                                 [&](int bit) { return bit == kNoBit ? bit : bits[bit]; });
}

BitMap BitRelation::inResult(ArrayRef<int> ofSource) const {
  return BitRelation{!partIsResult, bits}.inSource(ofSource);
}

Layout Layout::of(Type type, int teamBits) {
  if (auto block = dyn_cast<RankedTensorType>(type))
    return {indexBitsOf(type), BitMap(cast<LayoutAttr>(block.getEncoding()).getThreadBits())};
  return {0, BitMap(teamBits, kNoBit)};
}

RankedTensorType Layout::applyTo(Type block) const {
  return cast<RankedTensorType>(block).cloneWithEncoding(
      LayoutAttr::get(block.getContext(), threadBits));
}

BitMap Layout::registerBits() const {
  unsigned taken = scatterBits(~0U, threadBits);
  BitMap bits;
  for (int bit = 0; bit < indexBits; ++bit)
    if (!(taken >> bit & 1))
      bits.push_back(bit);
  return bits;
}

int Layout::threadBitOf(int indexBit) const {
  const int *found = llvm::find(threadBits, indexBit);
  return found == threadBits.end() ? kNoBit : int(found - threadBits.begin());
}

unsigned Layout::copyMask() const {
  return ~gatherBits(~0U, threadBits) & ((1U << threadBits.size()) - 1);
}

unsigned Layout::indexOf(unsigned reg) const { return scatterBits(reg, registerBits()); }

unsigned Layout::registerOf(unsigned index) const { return gatherBits(index, registerBits()); }

Layout Layout::select(ArrayRef<int> bits) const {
  Layout result{int(bits.size()), BitMap(threadBits.size(), kNoBit)};
  for (auto [bit, mine] : llvm::enumerate(bits))
    if (int thread = mine == kNoBit ? kNoBit : threadBitOf(mine); thread != kNoBit)
      result.threadBits[thread] = int(bit);
  return result;
}

BitMap bitsOfAxis(Type block, unsigned axis) {
  ArrayRef<int64_t> shape = cast<RankedTensorType>(block).getShape();
  int first = 0;
  for (int64_t size : shape.drop_front(axis + 1))
    first += int(llvm::Log2_64(size));
  return llvm::to_vector<20>(llvm::seq(first, first + int(llvm::Log2_64(shape[axis]))));
}

} // namespace nereid::ir
