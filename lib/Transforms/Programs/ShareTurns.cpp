// Each thread block of a cluster runs the program as a team of its own, but only some turns of its
// loop. They then merge what they have carried, and the first goes on alone.

#include "nereid/Analysis/Recurrences.h"
#include "nereid/Dialect/BlockOps.h"
#include "nereid/Dialect/Kernel.h"
#include "nereid/Dialect/Rewriting.h"
#include "nereid/Dialect/ThreadBuilder.h"
#include "nereid/Dialect/ThreadOps.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace nereid::ir {

#define GEN_PASS_DEF_SHARETURNS
#include "nereid/Transforms/Passes.h.inc"

/// Makes the ops from `first` to the end of its block conditional.
static void guardRest(Operation *first, Value condition) {
  Block &block = *first->getBlock();
  if (first == block.getTerminator())
    return;
  ImplicitLocOpBuilder b(first->getLoc(), first);
  Block &guarded = *scf::IfOp::create(b, condition).thenBlock();
  guarded.getOperations().splice(guarded.begin(), block.getOperations(), first->getIterator(),
                                 block.getTerminator()->getIterator());
}

namespace {

class SharedLoop {
public:
  SharedLoop(scf::ForOp loop, Value rank, Value isFirst)
      : loop(loop), recurrences(findRecurrences(loop).value_or(SmallVector<Recurrence>())),
        rank(rank), isFirst(isFirst), b(loop) {}

  void run(int threadBlocks) {
    takeOwnTurns(threadBlocks);
    Operation *rest = loop->getNextNode();
    merge();
    for (auto [number, recurrence] : llvm::enumerate(recurrences))
      if (recurrence.kind == Recurrence::Kind::Maximum)
        keepFinite(number);
    guardRest(rest, isFirst);
  }

private:
  Value constantLike(Type type, TypedAttr element) {
    if (auto block = dyn_cast<RankedTensorType>(type))
      element = DenseElementsAttr::get(block, element);
    return arith::ConstantOp::create(b, element);
  }

  Value counted(Value start, Value step, Value turns) {
    if (!isa<PointerType>(start.getType()))
      return b.add(start, b.mul(b.resize(turns, step.getType().getIntOrFloatBitWidth()), step));
    step = step.getType().isInteger(64) ? step : arith::ExtSIOp::create(b, b.getI64Type(), step);
    return AddPtrOp::create(b, start, b.mul(b.resize(turns, 64), step));
  }

  void takeOwnTurns(int threadBlocks) {
    using namespace arith;
    Value start = loop.getLowerBound(), end = loop.getUpperBound(), step = loop.getStep();
    auto ceiling = [&](Value x, Value y) { return b.add(b.binary<DivUIOp>(b.sub(x, 1), y), 1); };
    Value turns = b.select(CmpIOp::create(b, CmpIPredicate::slt, start, end),
                           ceiling(b.sub(end, start), step), b.zero(end.getType()));
    parts = b.binary<MaxUIOp>(
        b.binary<MinUIOp>(b.binary<DivUIOp>(turns, leastSharedTurns(loop)), threadBlocks), 1);
    Value each = b.binary<DivUIOp>(turns, parts), more = b.sub(turns, b.mul(each, parts));
    Value own = b.resize(rank, end.getType().getIntOrFloatBitWidth());
    auto firstTurnOf = [&](Value part) {
      return b.add(b.mul(part, each), b.binary<MinUIOp>(part, more));
    };
    Value works = CmpIOp::create(b, CmpIPredicate::ult, own, parts), next = b.add(own, 1);
    Value first = b.select(works, firstTurnOf(own), b.zero(end.getType()));
    Value stop = b.select(CmpIOp::create(b, CmpIPredicate::eq, next, parts), end,
                          b.select(works, counted(start, step, firstTurnOf(next)), start));
    // These change nothing, and keep what is known of the index's range.
    loop.setLowerBound(b.binary<MaxSIOp>(counted(start, step, first), start));
    loop.setUpperBound(b.binary<MinSIOp>(stop, end));
    parts = b.resize(parts, 32);

    for (auto [recurrence, init, result] :
         llvm::zip(recurrences, loop.getInitArgsMutable(), loop.getResults())) {
      if (recurrence.kind == Recurrence::Kind::Counter) {
        result.replaceAllUsesWith(counted(init.get(), recurrence.step, turns));
        init.set(counted(init.get(), recurrence.step, first));
      } else if (recurrence.kind == Recurrence::Kind::Sum) {
        init.set(b.select(isFirst, init.get(), b.zero(result.getType())));
      }
    }
  }

  void merge() {
    b.setInsertionPointAfter(loop);
    auto branch =
        scf::IfOp::create(b, loop.getResultTypes(), b.compare(CmpIPredicate::ugt, parts, 1),
                          /*withElseRegion=*/true);
    auto used = llvm::map_to_vector(loop.getResults(), [](Value v) { return !v.use_empty(); });
    loop->replaceAllUsesWith(branch);
    b.setInsertionPointToStart(branch.thenBlock());
    SmallVector<Value> merged(loop.getResults());
    IRMapping copies;
    for (auto [number, recurrence] : llvm::enumerate(recurrences)) {
      if (recurrence.kind != Recurrence::Kind::Maximum)
        continue;
      copies.map(loop.getRegionIterArg(number), merged[number]);
      merged[number] = MergeOp::create(b, AtomicKind::Max, merged[number], parts);
      copies.map(loop.getYieldedValues()[number], merged[number]);
    }
    for (auto [recurrence, value, isUsed] : llvm::zip(recurrences, merged, used)) {
      if (recurrence.kind != Recurrence::Kind::Sum || !isUsed)
        continue;
      if (recurrence.fade)
        value = arith::MulFOp::create(
            b, value, recompute(b, recurrence.fade, copies, [](Value) { return true; }));
      value = MergeOp::create(b, AtomicKind::Add, value, parts);
    }
    if (merged.empty())
      return;
    scf::YieldOp::create(b, merged);
    b.setInsertionPointToStart(branch.elseBlock());
    scf::YieldOp::create(b, loop.getResults());
  }

  /// A later part may see only elements that are masked with -inf. Subtracting that as their
  /// maximum would give NaN, where the whole loop has a finite one from earlier turns.
  void keepFinite(unsigned number) {
    Value maximum = loop.getYieldedValues()[number];
    auto lowest = [&](float value) {
      return constantLike(maximum.getType(), b.getF32FloatAttr(value));
    };
    b.setInsertionPointAfterValue(maximum);
    auto finite = arith::MaxNumFOp::create(
        b, maximum,
        b.select(isFirst, lowest(-INFINITY), lowest(std::numeric_limits<float>::lowest())));
    maximum.replaceUsesWithIf(finite, [&](OpOperand &use) {
      return use.getOwner() != finite && !isa<scf::YieldOp>(use.getOwner());
    });
  }

  scf::ForOp loop;
  SmallVector<Recurrence> recurrences;
  Value rank, isFirst;
  Value parts; ///< The thread blocks that have turns.
  ThreadBuilder b;
};

struct ShareTurns : impl::ShareTurnsBase<ShareTurns> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    if (!hasProducts(kernel))
      return markAllAnalysesPreserved();
    if (parts < 2 || parts > kMaxClusterSize || !llvm::isPowerOf2_32(parts)) {
      emitError(kernel.getLoc(), "a cluster has 2, 4, 8 or 16 thread blocks");
      return signalPassFailure();
    }
    setParts(kernel, parts);
    loops = findSharedLoops(kernel.front(), getAnalysis<AccessAnalysis>());
    Operation *start = &kernel.front().front();
    ThreadBuilder b(start);
    rank = b.bitAnd(ThreadIdOp::create(b, Register::Thread_Block_X, kMaxGridX), int(parts) - 1);
    isFirst = b.compare(CmpIPredicate::eq, rank, 0);
    share(start);
  }

  /// From `start` to the end of its block. Without a loop to share, the first does all.
  void share(Operation *start) {
    for (scf::ForOp loop : loops) {
      Operation *holder = start->getBlock()->findAncestorOpInBlock(*loop);
      if (holder == loop)
        return SharedLoop(loop, rank, isFirst).run(parts);
      if (!holder)
        continue;
      for (Region &region : holder->getRegions())
        if (!region.empty())
          share(&region.front().front());
      return;
    }
    guardRest(start, isFirst);
  }

  SmallVector<scf::ForOp> loops;
  Value rank, isFirst;
};

} // namespace

} // namespace nereid::ir
