#include "Coalescing.h"
#include "Networks.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace nereid::ir {
namespace {

/// Index bits along which some accesses run through memory.
struct Direction {
  BitMap bits;
  size_t widestVector = 0;
  SmallVector<size_t> writeVectors; ///< Sorted, with one for each byte of each written element.

  /// A write narrower than a thread's run would fill only part of each sector. Only a minority of
  /// the bytes may be written so.
  size_t vector() const {
    return writeVectors.empty() ? widestVector : writeVectors[(writeVectors.size() - 1) / 2];
  }
};

} // namespace

Layout coalescedLayout(ArrayRef<int> steps, int teamBits, ArrayRef<AccessOpInterface> accesses,
                       const StrideAnalysis &strides) {
  int indexBits = int(steps.size());
  // There is more than one direction if the program transposes.
  llvm::SmallMapVector<int, Direction, 2> directions;
  for (AccessOpInterface access : accesses) {
    Strides pointers = strides.of(access.getPointer());
    BitMap bits = pointers.contiguousBits(access.getElementBytes());
    if (bits.empty())
      continue;
    Direction &direction = directions[bits.front()];
    if (bits.size() > direction.bits.size())
      direction.bits = bits;
    size_t vector = pointers.vectorBits(access.getElementBytes(), [](int) { return true; }).size();
    direction.widestVector = std::max(direction.widestVector, vector);
    if (access.writes())
      direction.writeVectors.insert(llvm::upper_bound(direction.writeVectors, vector),
                                    access.getElementBytes(), vector);
  }

  // The order in which index bits are handed out: first to registers, for steps that cost
  // nothing there or else for wide accesses.
  llvm::SmallSetVector<int, 20> order;
  size_t registerBits = std::max(indexBits - teamBits, 0);
  if (isNetwork(steps)) {
    auto busiest = llvm::to_vector(llvm::seq(indexBits));
    llvm::sort(busiest,
               [&](int a, int b) { return std::pair(-steps[a], a) < std::pair(-steps[b], b); });
    order.insert_range(busiest);
  }
  for (const Direction &direction : llvm::make_second_range(directions))
    for (int bit : ArrayRef(direction.bits).take_front(direction.vector()))
      if (order.size() < registerBits)
        order.insert(bit);
  size_t reserved = std::min(order.size(), registerBits);

  // Then to threads, from each direction in turn, so that all of them touch whole sectors.
  for (int round = 0; round < indexBits; ++round) {
    for (const Direction &direction : llvm::make_second_range(directions)) {
      const int *next = find_if(direction.bits, [&](int bit) { return !order.contains(bit); });
      if (next != direction.bits.end())
        order.insert(*next);
    }
  }
  order.insert_range(llvm::seq(indexBits));

  Layout layout{indexBits, BitMap(order.getArrayRef().drop_front(reserved).take_front(teamBits))};
  layout.threadBits.resize(teamBits, kNoBit);
  return layout;
}

std::optional<Layout> layoutWithinWarps(const Layout &from, AccessOpInterface access,
                                        const StrideAnalysis &strides) {
  constexpr int kLineBytes = 128;
  constexpr size_t kLanes = 5;
  if (from.threadBits.size() < kLanes || from.copyMask() != 0)
    return std::nullopt;
  int size = access.getElementBytes();
  Strides pointers = strides.of(access.getPointer());
  BitMap line = pointers.contiguousBits(size);
  line.truncate(std::min<size_t>(line.size(), llvm::Log2_32(kLineBytes / size)));
  if (llvm::any_of(line, [&](int bit) { return from.threadBitOf(bit) >= int(kLanes); }))
    return std::nullopt;

  // Lanes take the rest of a line, and then bits that were lanes before.
  llvm::SmallSetVector<int, 20> order(llvm::from_range, line);
  order.insert_range(ArrayRef(from.threadBits).take_front(kLanes));
  order.insert_range(from.registerBits());
  size_t vector =
      std::min(pointers.vectorBits(size, [](int) { return true; }).size(), order.size() - kLanes);
  Layout layout = from;
  llvm::copy(order.getArrayRef().slice(vector, kLanes), layout.threadBits.begin());
  return layout;
}

bool wastesSectors(AccessOpInterface access, const Layout &layout, const StrideAnalysis &strides) {
  constexpr int kSectorBytes = 32;
  if (access.writes() && !access->use_empty())
    return false;
  int size = access.getElementBytes();
  Strides pointers = strides.of(access.getPointer());
  BitMap run = pointers.contiguousBits(size);
  size_t covered =
      pointers.vectorBits(size, [&](int bit) { return layout.threadBitOf(bit) == kNoBit; }).size();
  while (covered < run.size() &&
         llvm::is_contained(ArrayRef(layout.threadBits).take_front(5), run[covered]))
    ++covered;
  return size << covered < kSectorBytes && size << run.size() >= kSectorBytes;
}

} // namespace nereid::ir
