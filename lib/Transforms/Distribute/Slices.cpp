// Slices. The bounds are known, and so is who holds each element that a thread needs. For 256
// elements on two warps, in the layout [1, 2, 3, 4, 5, 6]:
//
//     x[128:]    drops bit 7, of a register     each thread has its own already
//     x[1::2]    drops bit 0, of a register     likewise
//     x[::4]     drops bit 1 too, of a lane     one shuffle
//     x[:64]     drops bit 6, of the warp       through shared memory

#include "Distributor.h"

using namespace mlir;

namespace nereid::ir {
namespace {

/// Past this many shuffles for each register, shared memory is cheaper.
constexpr size_t kMostRounds = 4;

/// Where the elements of a slice come from. An index here has only the bits of the sliced axis.
struct Routes {
  Routes(SliceOp op, const Layout &from, const Layout &to) {
    BitMap theirs = bitsOfAxis(op.getSource().getType(), op.getAxis());
    BitMap ours = bitsOfAxis(op.getType(), op.getAxis());
    unsigned inTheirRegisters = from.indexOf(~0U), inOurRegisters = to.indexOf(~0U);
    first = scatterBits(op.placeOf(0), theirs);
    for (int64_t j = 0; j < op.getLength(); ++j) {
      unsigned source = scatterBits(op.placeOf(j), theirs), result = scatterBits(j, ours);
      varying |= source ^ first;
      for (auto [thread, bit] : llvm::enumerate(from.threadBits)) {
        int own = to.threadBits[thread];
        if (bit != kNoBit && llvm::is_contained(theirs, bit) &&
            (own == kNoBit || (source >> bit & 1) != (result >> own & 1)))
          crossed |= 1U << thread;
      }
      SmallVector<unsigned, 2> &known = registers[result & inOurRegisters];
      if (known.size() <= kMostRounds && !llvm::is_contained(known, source & inTheirRegisters))
        known.push_back(source & inTheirRegisters);
      rounds = std::max(rounds, known.size());
    }
  }

  unsigned first = 0;   ///< The index of the first element.
  unsigned varying = 0; ///< The bits in which those of others differ from it.
  unsigned crossed = 0; ///< The bits in which a thread may differ from one that it reads.
  /// For a register of the result, those of the source that some thread needs there. Each is given
  /// by its part of the index.
  DenseMap<unsigned, SmallVector<unsigned, 2>> registers;
  size_t rounds = 0; ///< The longest of those lists.
};

/// Leaves out of shared memory the registers that hold nothing of the slice.
Value fetchSlice(Team &team, Distributed source, Value wanted, ArrayRef<int> axis,
                 const Routes &routes) {
  BitMap kept = llvm::to_vector<20>(llvm::seq(source.layout.indexBits)), all = kept;
  for (int bit : llvm::reverse(axis)) {
    if (source.layout.threadBitOf(bit) == kNoBit && !(routes.varying >> bit & 1)) {
      auto [low, high] = splitAt(team, source, bit);
      source = routes.first >> bit & 1 ? high : low;
      llvm::erase(kept, bit);
    }
  }
  return fetch(team, source.values.front(), source.layout,
               team.moveBits(wanted, placesOf(all, kept)),
               /*isLocal=*/routes.crossed >> team.threadBlockBits == 0);
}

} // namespace

void Distributor::lower(SliceOp op) {
  Layout from = layoutOf(op.getSource()), to = layoutOf(op);
  BitMap theirs = bitsOfAxis(op.getSource().getType(), op.getAxis());
  BitMap ours = bitsOfAxis(op.getType(), op.getAxis());
  BitMap inSource = op.getLayoutDemand().relation.value_or(BitRelation()).bits, others = inSource;
  for (int bit : ours)
    others[bit] = kNoBit;
  BitMap all = llvm::to_vector<20>(llvm::seq(std::max(from.indexBits, to.indexBits)));
  Value own = indices(to);
  Value place = add(mul(moveBits(own, placesOf(all, ours)), int32_t(op.getStep())), op.placeOf(0));
  Value wanted = add(moveBits(own, others), moveBits(place, theirs));

  Routes routes(op, from, to);
  Value source = registersOf(op.getSource());
  if (routes.crossed >> laneBits != 0 || routes.rounds > kMostRounds)
    return define(op, fetchSlice(*this, {{source}, from}, wanted, theirs, routes));

  unsigned ourAxis = scatterBits(~0U, ours), theirAxis = scatterBits(~0U, theirs);
  Value lanes = bitAnd(moveBits(wanted, placesOf(all, from.threadBits)), routes.crossed);
  Value result;
  for (size_t round = 0; round < routes.rounds; ++round) {
    // All threads offer the same register, and each takes it if that is the one which it needs.
    SmallVector<int64_t> offered;
    for (unsigned reg = 0; reg < unsigned(to.registers()); ++reg) {
      unsigned index = to.indexOf(reg);
      ArrayRef<unsigned> choices = routes.registers[index & ourAxis];
      offered.push_back(scatterBits(index & ~ourAxis, inSource) |
                        choices[std::min(round, choices.size() - 1)]);
    }
    Value offer =
        pick(source, to.registers(), [&](int64_t reg) { return from.registerOf(offered[reg]); });
    if (routes.crossed != 0) {
      Value words = toWords(*this, {offer});
      Values read;
      for (int64_t word = 0; word < lengthOf(words); ++word)
        read.push_back(shuffle(slice(words, word, 1), routes.crossed, /*lowest=*/true,
                               extract(lanes, word % to.registers())));
      offer = fromWords(*this, concatenate(read), {offer}).front();
    }
    Value differs =
        bitAnd(bitXor(wanted, integers(getI32Type(), offered)), from.indexOf(~0U) & theirAxis);
    result = result ? select(compare(arith::CmpIPredicate::eq, differs, 0), offer, result) : offer;
  }
  define(op, result);
}

} // namespace nereid::ir
