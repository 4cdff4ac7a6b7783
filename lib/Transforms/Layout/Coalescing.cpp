#include "Coalescing.h"
#include "Networks.h"
#include "nereid/Support/Mapping.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace nereid::ir {
namespace {

constexpr int kSectorBytes = 32;

/// Index bits along which some accesses run through memory.
struct Direction {
  BitMap bits;
  size_t widestVector = 0, inLine = 0;
  SmallVector<size_t> writeVectors; ///< Sorted, with one for each byte of each written element.
  SmallVector<size_t> readVectors;  ///< Likewise, in any order.

  /// A write narrower than a thread's run would fill only part of each sector. Only a minority of
  /// the bytes may be written so, or few beside those that are read in the widest runs.
  size_t vector() const {
    constexpr size_t kFew = 3;
    if (size_t(llvm::count(readVectors, widestVector)) >= kFew * writeVectors.size())
      return widestVector;
    return writeVectors[(writeVectors.size() - 1) / 2];
  }
};

} // namespace

/// The bits along which pointers run through memory. Offsets that are widened after a sum could
/// have wrapped, so only a run's start is known, but it nearly always goes on to the end of its
/// axis.
static BitMap likelyRun(Value pointers, const Strides &known) {
  auto type = cast<RankedTensorType>(pointers.getType());
  BitMap run = known.contiguousBits(elementBytes(pointeeLike(type)));
  for (unsigned axis = 0; axis < type.getRank() && !run.empty(); ++axis)
    for (int bit : bitsOfAxis(type, axis))
      if (bit == run.back() + 1 && bit != bitsOfAxis(type, axis).front() && !known.ofBit[bit] &&
          !llvm::is_contained(run, bit))
        run.push_back(bit);
  return run;
}

/// Keeps `count` of the bits for threads: those in cache lines, and then those that are combined
/// least. To scan the rows of 64 x 32 floats with 128 threads:
///
///     index bits    0 1          2 3 4     5 6          7 8       9 10
///     are           a vector     a line    scanned      scanned   scanned
///     go to         registers    lanes     registers    lanes     warps
///
/// A scan pairs its lowest bits first, and each pairing in registers halves what threads exchange.
/// A reduction of columns keeps its lowest bits there too: what is loaded once for each row, and
/// broadcast, then comes in wide pieces.
static void avoidCrossings(BitMap &bits, ArrayRef<int> inLines, ArrayRef<Crossings> crossings,
                           size_t count) {
  if (llvm::all_of(bits, [&](int bit) { return crossings[bit].combinations == 0; }))
    return;
  bool scansAcross = !inLines.empty() && !crossings[inLines.front()].isScanned;
  bool reducesAcross = inLines.empty() || crossings[inLines.front()].combinations == 0;
  auto placeOf = [before = bits](int bit) { return llvm::find(before, bit) - before.begin(); };
  auto costOf = [&](int bit) {
    return llvm::is_contained(inLines, bit) ? -1 : crossings[bit].combinations;
  };
  std::ranges::sort(bits, {}, [&](int bit) {
    bool isAcross = crossings[bit].isScanned ? scansAcross : reducesAcross && costOf(bit) > 0;
    return std::tuple(costOf(bit), isAcross ? -bit : 0, placeOf(bit));
  });
  bits.truncate(std::min(bits.size(), count));
  // Lanes meet more cheaply than warps do.
  std::ranges::sort(
      bits, {}, [&](int bit) { return std::tuple(costOf(bit) >= 0, -costOf(bit), placeOf(bit)); });
}

Layout coalescedLayout(ArrayRef<Crossings> crossings, int teamBits,
                       ArrayRef<AccessOpInterface> accesses, const StrideAnalysis &strides,
                       bool gathers) {
  int indexBits = int(crossings.size());
  auto steps = llvm::map_to_vector(crossings, [](Crossings some) { return some.steps; });
  // There is more than one direction if the program transposes.
  llvm::SmallMapVector<int, Direction, 2> directions;
  for (AccessOpInterface access : accesses) {
    Strides pointers = strides.of(access.getPointer());
    BitMap bits = likelyRun(access.getPointer(), pointers);
    if (bits.empty())
      continue;
    Direction &direction = directions[bits.front()];
    if (bits.size() > direction.bits.size())
      direction.bits = bits;
    size_t vector = pointers.vectorBits(access.getElementBytes()).size();
    direction.inLine =
        std::max<size_t>(direction.inLine, llvm::Log2_32(kLineBytes / access.getElementBytes()));
    direction.widestVector = std::max(direction.widestVector, vector);
    if (access.writes())
      direction.writeVectors.insert(llvm::upper_bound(direction.writeVectors, vector),
                                    access.getElementBytes(), vector);
    else
      direction.readVectors.append(access.getElementBytes(), vector);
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
      if (next != direction.bits.end() &&
          (!gathers || size_t(next - direction.bits.begin()) < direction.inLine))
        order.insert(*next);
    }
  }
  for (int bit : llvm::seq(indexBits))
    if (gathers && llvm::none_of(llvm::make_second_range(directions), [&](const Direction &some) {
          return llvm::is_contained(some.bits, bit);
        }))
      order.insert(bit);
  order.insert_range(llvm::seq(indexBits));

  BitMap shared(order.getArrayRef().drop_front(reserved));
  if (!isNetwork(steps)) {
    BitMap inLines;
    for (const Direction &direction : llvm::make_second_range(directions))
      llvm::append_range(inLines, ArrayRef(direction.bits).take_front(direction.inLine));
    avoidCrossings(shared, inLines, crossings, teamBits);
  }
  shared.resize(teamBits, kNoBit);
  return {indexBits, shared};
}

Layout withWarpsOnTop(Layout layout, ArrayRef<Crossings> crossings) {
  auto isReduced = [&](int bit) {
    return bit != kNoBit && crossings[bit].combinations > 0 && !crossings[bit].isScanned;
  };
  BitMap highest = layout.registerBits();
  llvm::erase_if(highest, std::not_fn(isReduced));
  SmallVector<int *> places;
  for (int &bit :
       llvm::drop_begin(layout.threadBits, std::min<size_t>(layout.threadBits.size(), kLaneBits)))
    if (isReduced(bit))
      highest.push_back(*places.emplace_back(&bit));
  llvm::sort(highest);
  for (auto [place, bit] : llvm::zip_equal(places, ArrayRef(highest).take_back(places.size())))
    *place = bit;
  return layout;
}

BitMap bitsInSector(Value pointers, const StrideAnalysis &strides) {
  int size = elementBytes(pointeeLike(pointers.getType()));
  Strides known = strides.of(pointers);
  BitMap bits = known.contiguousBits(size);
  bits.truncate(std::min<size_t>(bits.size(), llvm::Log2_32(kSectorBytes / size)));
  llvm::copy_if(llvm::seq(int(known.ofBit.size())), std::back_inserter(bits),
                [&](int bit) { return known.isConstantOver(bit); });
  return bits;
}

Layout layoutForPrefetch(Value pointers, int teamBits, const StrideAnalysis &strides) {
  BitMap inner = bitsInSector(pointers, strides);
  llvm::SmallSetVector<int, 20> order(llvm::from_range, inner);
  order.insert_range(
      strides.of(pointers).contiguousBits(elementBytes(pointeeLike(pointers.getType()))));
  order.insert_range(llvm::seq(indexBitsOf(pointers.getType())));
  Layout layout{int(order.size()), BitMap(order.getArrayRef().drop_front(inner.size()))};
  layout.threadBits.resize(teamBits, kNoBit);
  return layout;
}

std::optional<Layout> layoutWithinWarps(const Layout &from, AccessOpInterface access,
                                        const StrideAnalysis &strides) {
  if (from.threadBits.size() < kLaneBits || from.copyMask() != 0)
    return std::nullopt;
  int size = access.getElementBytes();
  Strides pointers = strides.of(access.getPointer());
  BitMap line = pointers.contiguousBits(size);
  line.truncate(std::min<size_t>(line.size(), llvm::Log2_32(kLineBytes / size)));
  if (llvm::any_of(line, [&](int bit) { return from.threadBitOf(bit) >= kLaneBits; }))
    return std::nullopt;

  // Lanes take the rest of a line, and then bits that were lanes before.
  llvm::SmallSetVector<int, 20> order(llvm::from_range, line);
  order.insert_range(ArrayRef(from.threadBits).take_front(kLaneBits));
  order.insert_range(from.registerBits());
  size_t vector = std::min(pointers.vectorBits(size).size(), order.size() - kLaneBits);
  Layout layout = from;
  llvm::copy(order.getArrayRef().slice(vector, kLaneBits), layout.threadBits.begin());
  return layout;
}

bool wastesSectors(AccessOpInterface access, const Layout &layout, const StrideAnalysis &strides) {
  if (access.writes() && !access->use_empty())
    return false;
  int size = access.getElementBytes();
  Strides pointers = strides.of(access.getPointer());
  BitMap run = pointers.contiguousBits(size);
  size_t covered =
      pointers.vectorBits(size, [&](int bit) { return layout.threadBitOf(bit) == kNoBit; }).size();
  while (covered < run.size() &&
         llvm::is_contained(ArrayRef(layout.threadBits).take_front(kLaneBits), run[covered]))
    ++covered;
  return size << covered < kSectorBytes && size << run.size() >= kSectorBytes;
}

} // namespace nereid::ir
