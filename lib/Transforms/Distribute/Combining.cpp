// Reductions and scans. Both work on one index bit at a time, wherever the layout has put it.
//
// To sum 512 elements on four warps, in the layout [2, 3, 4, 5, 6, 7, 8]:
//
//     index bits    are in       so a thread                                   and then holds
//     0, 1          registers    adds the halves of its vector, twice          1 sum of 4
//     2 to 6        lanes        adds what one shuffle brings, five times      its warp's sum
//     7, 8          warps        meets the others once, and loads four sums    the whole sum
//
// Each step drops a bit from the layout, and the threads that differed in it then hold copies.

#include "Distributor.h"
#include "Scan.h"
#include "Simplify/Fusion.h"
#include "nereid/Dialect/Kernel.h"
#include "nereid/Dialect/ThreadOps.h"

#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;

namespace nereid::ir {
namespace {

/// Reduces the index bits in a mask: those in registers, then in lanes, then in warps and thread
/// blocks. All threads that took part end with the same bits.
class Reduction {
public:
  Reduction(Team &team, Distributed blocks, unsigned mask, Combiner combiner)
      : team(team), blocks(std::move(blocks)), mask(mask), combiner(combiner) {}

  /// From the lowest bit up, wherever each is. So the order is that of a balanced tree over the
  /// indices, which zeros at their end don't change.
  Values runInOrder() {
    bool mayGather = true;
    while (mask) {
      int bit = std::countr_zero(mask), thread = blocks.layout.threadBitOf(bit);
      BitMap inRegisters = blocks.layout.registerBits();
      const int *partner = llvm::find_if(inRegisters, [&](int some) { return isReduced(some); });
      bool areLanesDone =
          llvm::none_of(ArrayRef(blocks.layout.threadBits).take_front(team.laneBits),
                        [&](int some) { return isReduced(some); });
      if (thread >= team.laneBits && areLanesDone && std::exchange(mayGather, false))
        gatherPartials();
      else if (thread != kNoBit && thread < team.laneBits && partner != inRegisters.end() &&
               warpsStartAbove(*partner))
        blocks = trade(team, blocks, bit, *partner);
      reduceBit(bit);
    }
    return blocks.values;
  }

  Values run() {
    reduceBitsBelow(team.laneBits);
    if (mask && gatherPartials())
      reduceBitsBelow(team.laneBits);
    reduceBitsBelow(team.bits);
    return blocks.values;
  }

private:
  bool isReduced(int bit) const { return bit != kNoBit && (mask >> bit & 1); }

  bool warpsStartAbove(int bit) const {
    return llvm::none_of(llvm::drop_begin(blocks.layout.threadBits, team.laneBits),
                         [&](int some) { return isReduced(some) && some < bit; });
  }

  void reduceBit(int bit) {
    bool withinThread = blocks.layout.threadBitOf(bit) == kNoBit;
    auto [low, high] = splitAt(team, blocks, bit, !combiner.commutesExactly);
    blocks = {combiner.apply(low.values, high.values, withinThread), low.layout};
    mask = (mask & ((1U << bit) - 1)) | (mask >> (bit + 1) << bit);
  }

  void reduceBitsBelow(int threadBit) {
    for (int bit = 0; bit < blocks.layout.indexBits;)
      if (isReduced(bit) && blocks.layout.threadBitOf(bit) == kNoBit)
        reduceBit(bit);
      else
        ++bit;
    for (int thread = 0; thread < threadBit; ++thread)
      if (int bit = blocks.layout.threadBits[thread]; isReduced(bit))
        reduceBit(bit);
  }

  /// Gives each warp the partial results of all the others, in its registers and its idle lanes,
  /// at the cost of one barrier or one exchange. Fails if they need too much shared memory.
  bool gatherPartials() {
    const Layout &from = blocks.layout;
    BitMap idleLanes, peerBits, outer, slotOfThread(team.bits, kNoBit);
    for (auto [thread, bit] : llvm::enumerate(from.threadBits)) {
      if (bit == kNoBit && int(thread) < team.laneBits)
        idleLanes.push_back(int(thread));
      if (isReduced(bit)) {
        slotOfThread[thread] = int(outer.size());
        outer.push_back(bit);
        if (int(thread) >= team.threadBlockBits)
          peerBits.push_back(int(thread) - team.threadBlockBits);
      }
    }
    // A slot's number is, from the top: the word, the thread's place among the results, the
    // partial.
    int slotBits = int(outer.size());
    for (int thread = 0; thread < team.threadBlockBits; ++thread)
      if (from.threadBits[thread] != kNoBit && !isReduced(from.threadBits[thread]))
        slotOfThread[thread] = slotBits++;

    Value words = toWords(team, blocks.values);
    auto firstSlots = llvm::map_to_vector(llvm::seq(lengthOf(words)),
                                          [&](int64_t word) { return word << slotBits; });
    Value slots = team.add(team.integers(team.getI32Type(), firstSlots),
                           team.moveBits(team.thread(), slotOfThread));
    int64_t bytes = 4 * lengthOf(words) << slotBits;
    unsigned copies = from.copyMask() & ((1U << team.threadBlockBits) - 1);
    Value inbox = peerBits.empty() ? publish(words, slots, bytes, copies)
                                   : exchange(words, slots, bytes, copies, idleLanes, peerBits);
    if (!inbox)
      return false;

    // With few words, one wide load of four partials is quicker than two shuffles.
    Layout to = from;
    bool areFew = lengthOf(words) <= (blocks.values.size() > 1 ? 8 : 2);
    size_t wideBits = areFew ? std::min<size_t>(outer.size(), 2) : 0;
    for (auto [thread, bit] : llvm::enumerate(to.threadBits))
      if (isReduced(bit))
        bit = slotOfThread[thread] = kNoBit;
    for (auto [lane, place] : llvm::zip(idleLanes, llvm::seq(wideBits, outer.size()))) {
      to.threadBits[lane] = outer[place];
      slotOfThread[lane] = int(place);
    }
    readPartials(inbox, to, outer, slotOfThread, slotBits, lengthOf(words));
    return true;
  }

  void readPartials(Value inbox, const Layout &to, const BitMap &outer, const BitMap &slotOfThread,
                    int slotBits, int64_t wordCount) {
    const Layout &from = blocks.layout;
    SmallVector<int64_t> slots;
    for (int plane = 0; plane < wordCount / from.registers(); ++plane) {
      for (int reg = 0; reg < to.registers(); ++reg) {
        unsigned index = to.indexOf(reg);
        int64_t word = int64_t(plane) * from.registers() + from.registerOf(index);
        slots.push_back(word << slotBits | gatherBits(index, outer));
      }
    }
    size_t width = 1;
    auto runsOf = [&](size_t length) {
      return llvm::all_of(llvm::seq(slots.size()), [&](size_t i) {
        return slots.size() % length == 0 && slots[i] % length == i % length &&
               slots[i] - slots[i - i % length] == int64_t(i % length);
      });
    };
    while (width < 4 && width < size_t(1) << outer.size() && runsOf(2 * width))
      width *= 2;
    auto firsts = llvm::map_to_vector(llvm::seq(slots.size() / width),
                                      [&](size_t piece) { return slots[piece * width]; });
    Value mine = team.add(team.integers(team.getI32Type(), firsts),
                          team.moveBits(team.thread(), slotOfThread));
    Value words = load(team, Space::Shared, addressesOf(team, inbox, mine, 4), team.boolean(true),
                       team.zero(VectorType::get(int64_t(slots.size()), team.getI32Type())));
    blocks = {fromWords(team, words, blocks.values), to};
  }

  bool isInLoop() const {
    Operation *parent = team.getInsertionBlock()->getParentOp();
    return isa<LoopLikeOpInterface>(parent) || parent->getParentOfType<LoopLikeOpInterface>();
  }

  Value publish(Value words, Value slots, int64_t bytes, unsigned copies) {
    if (bytes > team.scratchBudget())
      return {};
    // Memory that is used only once needs no barrier before it is written. Beside tiles it would
    // take a whole kilobyte, for their alignment.
    bool isOwn = bytes <= 512 && !isInLoop() &&
                 !hasMatrixUnits(words.getParentRegion()->getParentOfType<FunctionOpInterface>());
    std::optional<int> own = isOwn ? team.reserve(bytes) : std::nullopt;
    Value inbox = own ? team.sharedAt(*own) : team.allocate(bytes);
    store(team, Space::Shared, addressesOf(team, inbox, slots, 4), words,
          team.isFirstAmong(copies));
    team.barrier(/*acrossCluster=*/false);
    return inbox;
  }

  Value exchange(Value words, Value slots, int64_t bytes, unsigned copies, const BitMap &idleLanes,
                 const BitMap &peerBits) {
    std::optional<int> own = team.reserve(ThreadExchangeOp::bytesOwned(bytes));
    if (!own)
      return {};
    // Warps that only hold copies send nothing, so no peer knows when they have read their inbox.
    if (isInLoop() && copies >> team.laneBits)
      team.barrier(/*acrossCluster=*/false);

    // Idle lanes each serve a peer; if there are too few, each sends its words several times.
    BitMap rankOfThread(team.bits, kNoBit);
    for (int thread = team.threadBlockBits; thread < team.bits; ++thread)
      if (!llvm::is_contained(peerBits, thread - team.threadBlockBits))
        rankOfThread[thread] = thread - team.threadBlockBits;
    for (auto [lane, peer] : llvm::zip(idleLanes, peerBits)) {
      rankOfThread[lane] = peer;
      copies &= ~(1U << lane);
    }
    ArrayRef<int> repeated =
        ArrayRef(peerBits).drop_front(std::min(idleLanes.size(), peerBits.size()));
    int64_t length = lengthOf(words), count = length << repeated.size();
    auto repeat = [&](Value v) {
      return team.pick(v, count, [&](int64_t i) { return i % length; });
    };
    auto ranks = llvm::map_to_vector(
        llvm::seq(count), [&](int64_t i) -> int64_t { return scatterBits(i / length, repeated); });
    return ThreadExchangeOp::create(team, repeat(words),
                                    team.add(team.integers(team.getI32Type(), ranks),
                                             team.moveBits(team.thread(), rankOfThread)),
                                    repeat(team.mul(slots, 4)), team.isFirstAmong(copies), *own,
                                    bytes);
  }

  Team &team;
  Distributed blocks;
  unsigned mask;
  Combiner combiner;
};

} // namespace

bool isVectorizable(Block &body) {
  return llvm::all_of(body.without_terminator(), [](Operation &op) {
    return op.hasTrait<OpTrait::Vectorizable>() || op.hasTrait<OpTrait::ConstantLike>();
  });
}

Values Distributor::combine(Region &combiner, const Values &first, const Values &second,
                            bool mayContract) {
  Block &body = combiner.front();
  Values arguments = first;
  arguments.append(second);
  int64_t length = lengthOf(first.front());
  // Once elements have crossed threads it is for good, so the combiner itself is changed.
  if (!mayContract)
    forbidFusion(body);

  if (isVectorizable(body)) {
    lowered.map(body.getArguments(), arguments);
    for (Operation &op : body.without_terminator()) {
      auto operands = llvm::map_to_vector(
          op.getOperands(), [&](Value operand) { return spread(lowered.lookup(operand), length); });
      Operation *copy = clone(op, lowered);
      copy->setOperands(operands);
      for (Value result : copy->getResults())
        if (!operands.empty())
          result.setType(VectorType::get(length, threadType(result.getType())));
    }
    return llvm::map_to_vector<2>(body.back().getOperands(), [&](Value result) {
      return spread(lowered.lookup(result), length);
    });
  }

  SmallVector<Values> elements(body.back().getNumOperands());
  for (int64_t element = 0; element < length; ++element) {
    lowered.map(body.getArguments(),
                llvm::map_to_vector(arguments, [&](Value v) { return extract(v, element); }));
    for (Operation &op : body.without_terminator())
      lower(&op);
    for (auto [list, result] : llvm::zip(elements, body.back().getOperands()))
      list.push_back(lowered.lookup(result));
  }
  return llvm::map_to_vector<2>(elements, [&](const Values &list) { return assemble(list); });
}

/// Whether all orders give the same bits.
static bool isExactlyAssociative(ReduceOp op) {
  using namespace arith;
  return op.commutesExactly() &&
         llvm::all_of(op.getCombiner().front().without_terminator(), [](Operation &step) {
           return isa<AddIOp, MulIOp, AndIOp, OrIOp, XOrIOp, MaxSIOp, MinSIOp, MaxUIOp, MinUIOp,
                      MaximumFOp, MinimumFOp, MaxNumFOp, MinNumFOp>(step);
         });
}

bool keepsOrder(ReduceOp op) {
  return isReproducible(op->getParentOfType<FunctionOpInterface>()) && !isExactlyAssociative(op);
}

void Distributor::lower(ReduceOp op) {
  auto apply = [&](const Values &first, const Values &second, bool withinThread) {
    return combine(op.getCombiner(), first, second, withinThread);
  };
  unsigned axis = scatterBits(~0U, bitsOfAxis(op.getSources().front().getType(), op.getAxis()));
  Combiner combiner{apply, op.commutesExactly()};
  Reduction reduction(*this, registersOf(op.getSources()), axis, combiner);
  define(op.getResults(), keepsOrder(op) ? reduction.runInOrder() : reduction.run());
}

void Distributor::lower(ScanOp op) {
  auto apply = [&](const Values &first, const Values &second, bool) {
    return combine(op.getCombiner(), first, second, /*mayContract=*/false);
  };
  BitMap axis = bitsOfAxis(op.getSources().front().getType(), op.getAxis());
  Scan scan(*this, axis.empty() ? 0 : axis.front(), op.getReverse(), {apply, false});
  define(op.getResults(), scan.inclusive(registersOf(op.getSources()), int(axis.size())));
}

Value Distributor::mergeBits(Value registers, const Layout &layout, unsigned mask) {
  auto apply = [&](const Values &first, const Values &second, bool) {
    return Values{bitOr(first.front(), second.front())};
  };
  return Reduction(*this, {{registers}, layout}, mask, {apply, true}).run().front();
}

// Each way ends with all lanes reading one address or one lane. ptxas then knows that the value is
// uniform, and a branch on it costs the code behind it nothing.
Value Distributor::shareFirstCopy(Value registers, const Layout &layout) {
  unsigned inWarp = layout.copyMask() & ((1U << laneBits) - 1);
  auto shareInWarp = [&](Value own) {
    return inWarp
               ? fromWords(*this, shuffle(toWords(*this, {own}), inWarp, /*lowest=*/true), {own})[0]
               : own;
  };
  if (layout.copyMask() == inWarp)
    return shareInWarp(registers);
  if (!(layout.copyMask() >> threadBlockBits))
    return fetch(*this, registers, layout, indices(layout), /*isLocal=*/true);

  // Pretend that the warps' copies are different elements, zero in all but the first, and OR them.
  Layout unfolded = layout;
  for (int &bit : llvm::drop_begin(unfolded.threadBits, laneBits))
    if (bit == kNoBit)
      bit = unfolded.indexBits++;
  unsigned copies = (1U << unfolded.indexBits) - (1U << layout.indexBits);
  Value own = asInteger(shareInWarp(registers));
  own = select(isFirstAmong(layout.copyMask() ^ inWarp), own, zero(own.getType()));
  return reinterpret(shareInWarp(mergeBits(own, unfolded, copies)),
                     getElementTypeOrSelf(registers));
}

} // namespace nereid::ir
