// With three stages, a loop's copies run two turns ahead, into a ring of three tiles:
//
//     for i in range(n):              copy(0) to ring[0]; commit
//         copy(i) to tile             copy(1) to ring[1]; commit
//         dot(tile)                   for i in range(n):
//                                         await but 1; barrier
//                                         copy(i + 2) to ring[(i + 2) % 3]; commit
//                                         dot(ring[i % 3])
//
// The one barrier says both that tile i has arrived and that all have finished with tile i - 1. A
// turn past the end makes no copy, but commits an empty group, so that the count holds.

#include "nereid/Analysis/Lookahead.h"
#include "nereid/Dialect/ThreadBuilder.h"
#include "nereid/Dialect/ThreadOps.h"
#include "nereid/Dialect/TileOps.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace nereid::ir {

#define GEN_PASS_DEF_PIPELINELOOPS
#include "nereid/Transforms/Passes.h.inc"

namespace {

class Pipeline {
public:
  Pipeline(scf::ForOp loop, Lookahead ahead, int stages)
      : loop(loop), ahead(std::move(ahead)), stages(stages), b(loop) {
    for (Operation &op : loop.getBody()->without_terminator())
      if (this->ahead.ops.contains(&op) || llvm::is_contained(this->ahead.reads, &op))
        early.push_back(&op);
  }

  void run() {
    for (AccessOpInterface copy : ahead.reads) {
      TileAllocateOp ring = ringOf(copy);
      ring->moveBefore(loop);
      ring.setStages(stages);
    }
    // The slot that a turn reads comes last, and before it the one that the turn fills.
    SmallVector<Value> start = fillRing();
    start.append({b.i32(stages - 1), b.i32(0)});
    IRRewriter rewriter(loop);
    loop = cast<scf::ForOp>(*loop.replaceWithAdditionalIterOperands(
        rewriter, start, /*replaceInitOperandUsesInLoop=*/false));
    SmallVector<Value> next = takeTurn(loop.getRegionIterArgs().take_back(start.size()));
    loop.getBody()->getTerminator()->setOperands(loop.getNumResults() - next.size(), next.size(),
                                                 next);

    for (AccessOpInterface copy : ahead.reads)
      copy->erase();
    loop.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
      if (ahead.ops.contains(op) && isOpTriviallyDead(op))
        op->erase();
    });
  }

private:
  static TileAllocateOp ringOf(Operation *copy) {
    return cast<TileCopyOp>(copy).getTile().getDefiningOp<TileAllocateOp>();
  }

  /// Makes the copies of the turn that `state` describes: its index, whether the loop comes to it,
  /// and the carried values. Returns the state of the next turn.
  SmallVector<Value> startCopies(ValueRange state, Value slot) {
    Value index = state[0], exists = state[1];
    ValueRange carried = state.drop_front(2);
    auto branch =
        scf::IfOp::create(b, carried.getTypes(), exists, /*withElseRegion=*/!carried.empty());
    b.setInsertionPointToStart(branch.thenBlock());
    IRMapping copies;
    copies.map(loop.getInductionVar(), index);
    for (auto [number, value] : llvm::zip(ahead.carried, carried))
      copies.map(loop.getRegionIterArg(number), value);
    for (AccessOpInterface copy : ahead.reads)
      copies.map(ringOf(copy).getResult(), TileStageOp::create(b, ringOf(copy), slot).getResult());
    for (Operation *op : early)
      b.clone(*op, copies);
    if (!carried.empty()) {
      scf::YieldOp::create(b, llvm::map_to_vector(ahead.carried, [&](unsigned number) {
                             return copies.lookupOrDefault(loop.getYieldedValues()[number]);
                           }));
      b.setInsertionPointToStart(branch.elseBlock());
      scf::YieldOp::create(b, carried);
    }
    b.setInsertionPointAfter(branch);
    ThreadCommitOp::create(b);

    // The distance to the end can't overflow, as the next index might.
    Value goesOn = arith::CmpIOp::create(b, CmpIPredicate::ugt, b.sub(loop.getUpperBound(), index),
                                         loop.getStep());
    SmallVector<Value> next{b.add(index, loop.getStep()), b.bitAnd(exists, goesOn)};
    llvm::append_range(next, branch.getResults());
    return next;
  }

  /// Starts the copies of the first turns, before the loop.
  SmallVector<Value> fillRing() {
    SmallVector<Value> state{loop.getLowerBound(),
                             b.createOrFold<arith::CmpIOp>(
                                 loop.getUnsignedCmp() ? CmpIPredicate::ult : CmpIPredicate::slt,
                                 loop.getLowerBound(), loop.getUpperBound())};
    for (unsigned number : ahead.carried)
      state.push_back(loop.getInitArgs()[number]);
    auto filling = scf::ForOp::create(b, b.i32(0), b.i32(stages - 1), b.i32(1), state);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(filling.getBody());
    scf::YieldOp::create(b, startCopies(filling.getRegionIterArgs(), filling.getInductionVar()));
    return filling.getResults();
  }

  SmallVector<Value> takeTurn(ValueRange state) {
    Value filled = state[state.size() - 2], slot = state.back();
    b.setInsertionPointToStart(slot.getParentBlock());
    ThreadAwaitOp::create(b, stages - 2);
    BarrierOp::create(b);
    SmallVector<Value> next = startCopies(state.drop_back(2), filled);
    for (AccessOpInterface copy : ahead.reads) {
      TileAllocateOp ring = ringOf(copy);
      Value tile = TileStageOp::create(b, ring, slot);
      ring.getResult().replaceUsesWithIf(
          tile, [](OpOperand &use) { return !isa<TileStageOp, TileCopyOp>(use.getOwner()); });
    }
    next.append(
        {slot, b.select(b.compare(CmpIPredicate::eq, slot, stages - 1), b.i32(0), b.add(slot, 1))});
    return next;
  }

  scf::ForOp loop;
  Lookahead ahead;
  int stages;
  ThreadBuilder b;
  SmallVector<Operation *> early; ///< The ops that run ahead, in their order.
};

struct PipelineLoops : impl::PipelineLoopsBase<PipelineLoops> {
  using Base::Base;

  void runOnOperation() override {
    if (stages < 2)
      return markAllAnalysesPreserved();
    const auto &accesses = getAnalysis<AccessAnalysis>();
    SmallVector<std::pair<scf::ForOp, Lookahead>> loops;
    getOperation().walk([&](scf::ForOp loop) {
      Lookahead ahead = findLookahead(loop, accesses, llvm::IsaPred<TileCopyOp>);
      if (!ahead.reads.empty())
        loops.emplace_back(loop, std::move(ahead));
    });
    for (auto &[loop, ahead] : loops) {
      std::optional<APInt> turns = loop.getStaticTripCount();
      int useful = turns ? int(std::max<uint64_t>(turns->getLimitedValue(stages), 2)) : stages;
      Pipeline(loop, std::move(ahead), useful).run();
    }
  }
};

} // namespace

} // namespace nereid::ir
