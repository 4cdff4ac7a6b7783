#include "Swizzles.h"

#include "nereid/Support/Mapping.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace nereid::ir {

static constexpr int kBankBytes = 4, kWidestBytes = 16, kPassBytes = 128;

static int offsetOfBit(ArrayRef<int> offsets, int bit) { return bit == kNoBit ? 0 : offsets[bit]; }

/// Whether this index bit alone decides the bit `step` of an address, and decides no other.
static bool liesAt(ArrayRef<int> offsets, int bit, int step) {
  return offsetOfBit(offsets, bit) == step &&
         llvm::count_if(offsets, [&](int offset) { return offset & step; }) == 1;
}

/// The bits among `candidates` that number a run of neighbours, of at most `limit` bytes.
static BitMap findRun(ArrayRef<int> offsets, int size, ArrayRef<int> candidates, int limit) {
  BitMap run;
  for (int step = size; step < limit; step *= 2) {
    const int *next = find_if(candidates, [&](int bit) { return liesAt(offsets, bit, step); });
    if (next == candidates.end())
      break;
    run.push_back(*next);
  }
  return run;
}

static BitMap without(ArrayRef<int> bits, ArrayRef<int> dropped) {
  return BitMap(
      make_filter_range(bits, [&](int bit) { return !llvm::is_contained(dropped, bit); }));
}

/// `word` are the register bits within a word, and `rows` the bits that number a matrix's rows.
static Moves asMatrices(Moves::Kind kind, const BitMap &word, BitMap rows, const Traffic &traffic) {
  Moves moves{kind, word, without(traffic.registerBits, word), std::move(rows)};
  while (moves.addresses.size() < kLaneBits && !moves.across.empty()) {
    moves.addresses.push_back(moves.across.front());
    moves.within.push_back(moves.across.front());
    moves.across.erase(moves.across.begin());
  }
  moves.addresses.resize(kLaneBits, kNoBit);
  llvm::append_range(moves.addresses, llvm::drop_begin(traffic.threadBits, kLaneBits));
  return moves;
}

Moves planMoves(ArrayRef<int> offsets, int size, const Traffic &traffic) {
  BitMap run = findRun(offsets, size, traffic.registerBits, kWidestBytes);
  Moves vectors{Moves::Kind::Vectors, run, without(traffic.registerBits, run), traffic.threadBits};
  ArrayRef<int> lanes = traffic.threadBits;
  if (!traffic.mayUseMatrices || lanes.size() < kLaneBits)
    return vectors;

  Moves matrices;
  if (size << run.size() == kBankBytes && liesAt(offsets, lanes[0], 4) &&
      liesAt(offsets, lanes[1], 8)) {
    matrices = asMatrices(Moves::Kind::Matrices, run, {lanes[2], lanes[3], lanes[4]}, traffic);
  } else if (size == 2 && !traffic.registerBits.empty() && liesAt(offsets, lanes[2], 2) &&
             liesAt(offsets, lanes[3], 4) && liesAt(offsets, lanes[4], 8)) {
    int half = traffic.registerBits.front();
    matrices =
        asMatrices(Moves::Kind::TransposedMatrices, {half}, {half, lanes[0], lanes[1]}, traffic);
  }
  return matrices.within.size() > vectors.within.size() ? matrices : vectors;
}

namespace {

/// The addresses that one pass would serve if no two shared a bank.
struct BankPass {
  BankPass(const Moves &moves, int size) {
    int moved = size << moves.within.size();
    bytes = moves.kind == Moves::Kind::Vectors ? std::max(moved, kBankBytes) : kWidestBytes;
    bits = BitMap(ArrayRef(moves.addresses).take_front(llvm::Log2_32(kPassBytes / bytes)));
    perInstruction = std::max(moved / kBankBytes, 1);
  }

  int bytes; ///< At each address.
  BitMap bits;
  int perInstruction;
};

/// The sums, by XOR, of some offsets.
class Span {
public:
  /// Returns whether that made it larger.
  bool add(int offset) {
    for (int known : basis)
      offset = std::min(offset, offset ^ known);
    if (offset)
      basis.push_back(offset);
    return offset != 0;
  }
  int rank() const { return int(basis.size()); }

private:
  SmallVector<int, 5> basis;
};

} // namespace

/// Gives the index bits of a pass that lie beyond its 128 bytes banks that the others leave free.
static void swizzle(Offsets &offsets, const BankPass &pass, int lowest) {
  Span banks;
  int mask = kPassBytes - pass.bytes;
  for (int bit : pass.bits)
    banks.add(offsetOfBit(offsets, bit) & mask);
  for (int bit : pass.bits) {
    int offset = offsetOfBit(offsets, bit);
    if (offset < kPassBytes || !llvm::isPowerOf2_32(offset))
      continue;
    for (int bank = lowest; bank < kPassBytes && offsets[bit] == offset; bank *= 2)
      if (banks.add(bank))
        offsets[bit] |= bank;
  }
}

/// The instructions and the passes that they take, and the cheaper ones that then put the elements
/// of a word, and the words, in order.
static int64_t costOf(ArrayRef<int> offsets, int size, const Traffic &traffic) {
  Moves moves = planMoves(offsets, size, traffic);
  BankPass pass(moves, size);
  Span places, banks;
  for (int bit : pass.bits) {
    places.add(offsetOfBit(offsets, bit) & -pass.bytes);
    banks.add(offsetOfBit(offsets, bit) & (kPassBytes - pass.bytes));
  }
  int64_t passes = int64_t(pass.perInstruction) << (places.rank() - banks.rank());
  auto reorders = [&](size_t count) {
    return !llvm::equal(
        ArrayRef(moves.within).take_front(count),
        ArrayRef(traffic.registerBits).take_front(std::min(count, moves.within.size())));
  };
  int64_t sorting = reorders(llvm::Log2_32(std::max(kBankBytes / size, 1))) +
                    (traffic.isFragment && reorders(SIZE_MAX));
  return (4 * (1 + passes) + sorting * pass.perInstruction) << moves.across.size();
}

static Offsets offsetsInOrder(ArrayRef<int> order, int size, ArrayRef<Traffic> traffic) {
  Offsets offsets(order.empty() ? 0 : *llvm::max_element(order) + 1);
  for (auto [place, bit] : llvm::enumerate(order))
    offsets[bit] = size << place;
  auto passes = llvm::map_to_vector(
      traffic, [&](const Traffic &some) { return BankPass(planMoves(offsets, size, some), size); });
  int widest = llvm::max_element(passes, [](auto &a, auto &b) { return a.bytes < b.bytes; })->bytes;
  for (const BankPass &pass : passes)
    swizzle(offsets, pass, widest);
  return offsets;
}

/// The bits that might best lie in the first 16 bytes: those that make some traffic wide.
static SmallVector<BitMap> listBeginnings(int size, ArrayRef<Traffic> traffic) {
  auto fitting = [&](ArrayRef<int> bits, int bytes) {
    return BitMap(bits.take_front(llvm::Log2_32(std::max(bytes / size, 1))));
  };
  BitMap common = traffic.front().registerBits;
  for (const Traffic &some : traffic)
    common = without(common, without(common, some.registerBits));
  SmallVector<BitMap> beginnings{fitting(common, kWidestBytes), {}};
  for (const Traffic &some : traffic) {
    beginnings.push_back(fitting(some.registerBits, kWidestBytes));
    if (ArrayRef<int> lanes = some.threadBits; some.mayUseMatrices && lanes.size() >= kLaneBits) {
      beginnings.emplace_back(fitting(some.registerBits, kBankBytes)).append({lanes[0], lanes[1]});
      beginnings.emplace_back(lanes.slice(2, 3));
    }
  }
  return beginnings;
}

Offsets chooseOffsets(ArrayRef<int> bits, int size, ArrayRef<Traffic> traffic,
                      ArrayRef<int> leading) {
  // A panel of rows that are one pass wide comes whole before the next one.
  BitMap panel(leading.take_front(llvm::Log2_32(kPassBytes / size)));
  BitMap others = without(bits, leading);
  Offsets best;
  int64_t least = INT64_MAX;
  for (const BitMap &beginning :
       leading.empty() ? listBeginnings(size, traffic) : SmallVector<BitMap>{panel}) {
    llvm::SmallSetVector<int, 20> order;
    order.insert_range(beginning);
    if (leading.empty())
      order.insert_range(ArrayRef(traffic.front().threadBits).take_front(kLaneBits));
    order.insert_range(others);
    order.insert_range(bits);
    order.remove(kNoBit);

    Offsets offsets = offsetsInOrder(order.getArrayRef(), size, traffic);
    int64_t cost = 0;
    // A reader may take a part at a time, and still reads all that its threads don't share out.
    for (const Traffic &some : traffic)
      cost += costOf(offsets, size, some)
              << without(without(bits, some.threadBits), some.registerBits).size();
    if (cost < least)
      std::tie(best, least) = std::pair(offsets, cost);
  }
  return best;
}

} // namespace nereid::ir
