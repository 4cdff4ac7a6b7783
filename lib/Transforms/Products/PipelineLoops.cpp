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
//
// A ring of boxes has an mbarrier for each tile instead, on which threads wait just before they
// need it. Turns.h says where tiles are free again if products outlast their turn. In an outer
// loop, the rings are filled for its next turn as soon as the inner loop has ended.

#include "Cursor.h"
#include "Turns.h"
#include "nereid/Analysis/Search.h"
#include "nereid/Dialect/Kernel.h"
#include "nereid/Dialect/Rewriting.h"
#include "nereid/Dialect/ThreadOps.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/IR/Matchers.h"

#include <list>

using namespace mlir;
using arith::CmpIPredicate;

namespace nereid::ir {

#define GEN_PASS_DEF_PIPELINELOOPS
#include "nereid/Transforms/Passes.h.inc"

namespace {

class Pipeline {
public:
  /// Plans it, and changes nothing yet.
  Pipeline(scf::ForOp loop, const Lookahead &ahead, Mapping mapping, const AccessAnalysis &accesses)
      : loop(loop), threads(mapping.threads), stages(mapping.stages), b(loop),
        turn(*loop.getBody(), int(llvm::Log2_32(threads)), mapping.staggered),
        around(findLookaheadAround(loop, ahead, accesses)) {
    auto isTooLate = [&](Operation *copy) {
      Value tile = targetOf(copy);
      return turn.lagOf(tile) + turn.firstUseOf(tile)->isBeforeInBlock(turn.refill) > stages;
    };
    if (turn.isStaggered && llvm::any_of(ahead.reads, isTooLate))
      turn = Turn(*loop.getBody(), int(llvm::Log2_32(threads)), /*staggers=*/false);

    // Groups of `cp.async` are counted, so all of those go together.
    auto lagOf = [&](Operation *copy) {
      return isa<TileCopyOp>(copy) ? 1 : turn.lagOf(targetOf(copy));
    };
    for (Operation *copy : ahead.reads)
      rings.push_back({copy, targetOf(copy).getDefiningOp<TileAllocateOp>(), lagOf(copy),
                       turn.firstUseOf(targetOf(copy))});
    for (int lag : {0, 1, 2}) {
      Lookahead part = findLookahead(loop, accesses, [&](Operation *op) {
        return llvm::is_contained(ahead.reads, op) && lagOf(op) == lag;
      });
      if (!part.reads.empty())
        channels.push_back({CopyCursor(*loop.getBody(), part), lag,
                            llvm::any_of(part.reads, llvm::IsaPred<TileCopyOp>)});
    }
  }

  void run() {
    makeRings();
    SmallVector<Value> start = around ? fillAhead() : fillRings();
    b.setInsertionPoint(loop);
    if (hasBoxes())
      BarrierOp::create(b);
    start.append({b.i32(0), b.i32(0)});
    ValueRange state = carry(loop, start);
    carryOn(loop, takeTurn(state));

    // Nothing that needs both warpgroups may come before the last turn is passed on.
    Operation *sequel = loop->getNextNode();
    b.setInsertionPoint(sequel);
    if (turn.isStaggered)
      meetIf(/*second=*/false, Cursor(*loop.getBody(), {}).start(b, loop)[1]);
    if (isa<ThreadFinishOp>(sequel))
      b.setInsertionPointAfter(sequel);
    if (hasBoxes() || around)
      BarrierOp::create(b);
    forEachMbarrier(
        [&](Value at, Value isChosen) { ThreadMbarrierEndOp::create(b, at, isChosen); });
    if (around)
      fillForNextTurn(sequel);
    for (Ring &ring : rings)
      ring.copy->erase();
  }

private:
  struct Ring {
    Operation *copy;
    TileAllocateOp tiles;
    int lag;
    Operation *firstUse;
    Value mbarriers = {}; ///< Null unless it is of boxes.
  };
  /// The copies that run equally far ahead.
  struct Channel {
    CopyCursor cursor;
    int lag;
    bool commits;
    size_t values = 0; ///< In its cursor's state.
  };

  bool hasBoxes() const {
    return llvm::any_of(rings, [](const Ring &ring) { return bool(ring.mbarriers); });
  }

  void makeRings() {
    b.setInsertionPoint(around ? loop->getParentOp() : loop);
    for (Ring &ring : rings) {
      ring.tiles->moveBefore(&*b.getInsertionPoint());
      ring.tiles.setStages(stages);
      if (auto box = dyn_cast<TileCopyBoxOp>(ring.copy)) {
        ring.mbarriers = ThreadAllocateOp::create(b, stages * ThreadExchangeOp::kMbarrierBytes);
        box.getMbarrierMutable().assign(ring.mbarriers);
      }
    }
    if (hasBoxes())
      warp = ThreadWarpOp::create(b);
    b.setInsertionPoint(loop);
  }

  /// A thread block may write its partner's tiles only when that is ready for them.
  void meetPartner() {
    Value isShared = b.boolean(false);
    for (const Ring &ring : rings)
      if (auto box = dyn_cast<TileCopyBoxOp>(ring.copy); box && box.getShared())
        isShared = b.bitOr(isShared, box.getShared());
    if (matchPattern(isShared, m_Zero()))
      return;
    auto branch = scf::IfOp::create(b, isShared);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(branch.thenBlock());
    ThreadClusterArriveOp::create(b);
    ThreadClusterWaitOp::create(b);
  }

  Value mbarrierOf(const Ring &ring, Value slot) {
    return b.add(ring.mbarriers, b.resize(b.mul(slot, ThreadExchangeOp::kMbarrierBytes), 64));
  }

  /// The thread that asks for boxes also makes and ends their mbarriers.
  void forEachMbarrier(function_ref<void(Value, Value)> make, bool publishes = false) {
    if (!hasBoxes())
      return;
    auto branch = scf::IfOp::create(b, b.compare(CmpIPredicate::eq, warp, threads / kWarpSize - 1));
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(branch.thenBlock());
    Value isChosen = ThreadElectOp::create(b);
    for (const Ring &ring : rings)
      for (int slot = 0; ring.mbarriers && slot < stages; ++slot)
        make(mbarrierOf(ring, b.i32(slot)), isChosen);
    if (publishes)
      ThreadPublishOp::create(b);
  }

  /// Advances each channel's cursor, whose states `state` has in a row.
  SmallVector<Value> startCopies(ValueRange state, function_ref<Value(const Channel &)> slotOf,
                                 Value turnsMade = {}) {
    SmallVector<Value> next;
    for (const Channel &channel : channels) {
      Value slot = slotOf(channel), isDue = b.boolean(true);
      if (turnsMade && channel.lag > channels.front().lag)
        isDue = b.compare(CmpIPredicate::slt, turnsMade, stages - channel.lag);
      auto toSlot = [&](IRMapping &copies) {
        for (Ring &ring : rings) {
          if (ring.lag == channel.lag)
            copies.map(ring.tiles.getResult(),
                       TileStageOp::create(b, ring.tiles, slot).getResult());
          if (ring.lag == channel.lag && ring.mbarriers)
            copies.map(ring.mbarriers, mbarrierOf(ring, slot));
        }
      };
      next.append(
          channel.cursor.advance(b, loop, state.slice(next.size(), channel.values), isDue, toSlot));
      if (channel.commits) {
        OpBuilder::InsertionGuard guard(b);
        if (!matchPattern(isDue, m_One()))
          b.setInsertionPointToStart(scf::IfOp::create(b, isDue).thenBlock());
        ThreadCommitOp::create(b);
      }
    }
    return next;
  }

  /// Starts the copies of the first turns, before the loop.
  SmallVector<Value> fillRings() {
    forEachMbarrier(
        [&](Value at, Value isChosen) { ThreadMbarrierInitOp::create(b, at, 1, isChosen); },
        /*publishes=*/true);
    meetPartner();
    SmallVector<Value> state;
    for (Channel &channel : channels) {
      Cursor::State own = channel.cursor.start(b, loop);
      channel.values = own.size();
      state.append(own);
    }
    auto first =
        scf::ForOp::create(b, b.i32(0), b.i32(stages - channels.front().lag), b.i32(1), state);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(first.getBody());
    Value made = first.getInductionVar();
    scf::YieldOp::create(
        b, startCopies(first.getRegionIterArgs(), [&](auto &) { return made; }, made));
    return first.getResults();
  }

  /// Makes the filling a part of the outer loop that runs ahead, and runs it for the first turn.
  SmallVector<Value> fillAhead() {
    Operation *before = loop->getPrevNode();
    SmallVector<Value> state = fillRings();
    for (Operation *op = loop->getPrevNode(); op != before; op = op->getPrevNode())
      filling.push_back(op);
    // Divisions take long, and bounds that were read twice could let the rings and the loop
    // disagree.
    auto outer = cast<scf::ForOp>(loop->getParentOp());
    for (Operation &op : *outer.getBody())
      for (Value result : around->ops.contains(&op) ? op.getResults() : ValueRange())
        if (result.getType().isInteger() &&
            (llvm::any_of(result.getUsers(), llvm::IsaPred<TileCopyBoxOp>) ||
             isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp, LoadOp>(op) ||
             llvm::is_contained(loop->getOperands().take_front(3), result)))
          scouted.push_back(result);
    handed = llvm::to_vector(llvm::concat<Value>(scouted, state));
    scout.emplace(*outer.getBody(), *around);
    filler.emplace(*outer.getBody(), *around, filling);

    b.setInsertionPoint(outer);
    Cursor::State first = filler->start(b, outer);
    outerState = carry(outer, advanceOuter(outer, first, outer));
    return llvm::to_vector(ArrayRef(outerState).take_back(state.size()));
  }

  /// Finds the scouted values before `early`, and then fills the rings.
  SmallVector<Value> advanceOuter(scf::ForOp outer, ValueRange state, Operation *early) {
    ThreadBuilder there(early);
    Value always = there.boolean(true);
    Cursor::State found = scout->advance(there, outer, state, always, nullptr, scouted);
    auto reuse = [&](IRMapping &copies) {
      copies.map(scouted, ArrayRef(found).take_back(scouted.size()));
    };
    return filler->advance(b, outer, state, always, reuse, handed);
  }

  /// The scout runs before the op after the loop, while the last products are still under way.
  void fillForNextTurn(Operation *sequel) {
    auto outer = cast<scf::ForOp>(loop->getParentOp());
    ArrayRef<Value> state = outerState;
    carryOn(outer, advanceOuter(outer, state.drop_back(handed.size()), sequel));
    for (Operation *op : filling)
      op->erase();
    for (auto [value, carried] : llvm::zip(scouted, state.take_back(handed.size())))
      value.replaceAllUsesWith(carried);
  }

  /// Each warpgroup has a barrier at which it waits for its turn.
  void meet(bool passing) {
    Value group = b.shift(warp, -2);
    ThreadMeetOp::create(b, b.add(passing ? b.bitXor(group, 1) : group, 1), threads, passing);
  }

  /// The second warpgroup waits once more, at the start, and the first passes once more at the end.
  /// The start is within the loop, since a barrier may yet be put just before that.
  void meetIf(bool second, Value isDue) {
    auto branch = scf::IfOp::create(
        b, b.bitAnd(b.compare(CmpIPredicate::eq, b.shift(warp, -2), second), isDue));
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(branch.thenBlock());
    meet(/*passing=*/!second);
  }

  SmallVector<Value> takeTurn(ValueRange state) {
    Value slot = state[state.size() - 2], parity = state.back();
    Operation *top = &loop.getBody()->front();
    b.setInsertionPoint(top);
    if (turn.isStaggered)
      meetIf(/*second=*/true, arith::CmpIOp::create(b, CmpIPredicate::eq, loop.getInductionVar(),
                                                    loop.getLowerBound()));
    bool commits = llvm::any_of(channels, [](const Channel &some) { return some.commits; });
    if (commits) {
      ThreadAwaitOp::create(b, stages - 2);
      if (anyOpIn(loop, isStartedProduct))
        ThreadPublishOp::create(b);
      BarrierOp::create(b);
    }
    if (!turn.isStaggered && (!commits || turn.meeting != top)) {
      b.setInsertionPoint(turn.meeting);
      BarrierOp::create(b);
    }

    b.setInsertionPoint(turn.refill);
    if (turn.isStaggered)
      meet(/*passing=*/true);
    meetPartner();
    SmallVector<Value> next = startCopies(state, [&](const Channel &channel) {
      Value earlier = b.sub(slot, channel.lag);
      return b.select(b.compare(CmpIPredicate::slt, slot, channel.lag), b.add(earlier, stages),
                      earlier);
    });

    for (Ring &ring : rings) {
      b.setInsertionPoint(top);
      Value tile = TileStageOp::create(b, ring.tiles, slot);
      ring.tiles.getResult().replaceUsesWithIf(tile, [](OpOperand &use) {
        return !isa<TileStageOp, TileCopyOp, TileCopyBoxOp>(use.getOwner());
      });
      b.setInsertionPoint(ring.firstUse);
      if (ring.mbarriers)
        ThreadMbarrierWaitOp::create(b, mbarrierOf(ring, slot), parity);
    }
    b.setInsertionPoint(turn.meeting);
    if (turn.isStaggered)
      meet(/*passing=*/false);

    b.setInsertionPoint(top);
    Value wraps = b.compare(CmpIPredicate::eq, slot, stages - 1);
    next.append({b.select(wraps, b.i32(0), b.add(slot, 1)), b.bitXor(parity, b.resize(wraps, 32))});
    return next;
  }

  scf::ForOp loop;
  int threads, stages;
  ThreadBuilder b;
  Turn turn;
  SmallVector<Ring> rings;
  SmallVector<Channel, 2> channels; ///< Those that run furthest ahead first.
  Value warp;

  std::optional<Lookahead> around; ///< What the outer loop runs one turn ahead, if it does.
  std::optional<Cursor> scout, filler;
  SmallVector<Value> outerState;
  SmallVector<Operation *> filling; ///< The ops that fill the rings, the last first.
  SmallVector<Value> scouted;       ///< Integers of the outer turn that are computed only ahead.
  SmallVector<Value> handed;        ///< Those, and what the filling leaves for the inner loop.
};

struct PipelineLoops : impl::PipelineLoopsBase<PipelineLoops> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Mapping> mapping = mappingOf(getOperation());
    if (failed(mapping))
      return signalPassFailure();
    if (stages < 2)
      return markAllAnalysesPreserved();
    const auto &accesses = getAnalysis<AccessAnalysis>();
    mapping->staggered = staggers;
    std::list<Pipeline> pipelines;
    getOperation().walk([&](scf::ForOp loop) {
      std::optional<APInt> turns = loop.getStaticTripCount();
      mapping->stages = turns ? int(std::max<uint64_t>(turns->getLimitedValue(stages), 2)) : stages;
      Lookahead ahead = findCopiesAhead(loop, accesses);
      // A plan names places by the ops there, so those that leave the loop go first.
      for (Operation *copy : ahead.reads)
        targetOf(copy).getDefiningOp()->moveBefore(loop);
      if (!ahead.reads.empty())
        pipelines.emplace_back(loop, ahead, *mapping, accesses);
    });
    if (pipelines.empty())
      return markAllAnalysesPreserved();
    for (Pipeline &pipeline : pipelines)
      pipeline.run();
    eraseDeadOps(getOperation());
  }
};

} // namespace

} // namespace nereid::ir
