// Reductions that don't need each other's results become one, so that their warps meet once:
//
//     a = sum(x); p = a / n               a, b = reduce((x, y), both sums)
//     b = sum(y); q = b / n               p = a / n; q = b / n

#include "nereid/Dialect/BlockOps.h"
#include "nereid/Dialect/Kernel.h"
#include "nereid/Dialect/Layout.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace nereid::ir {

#define GEN_PASS_DEF_MERGEREDUCTIONS
#include "nereid/Transforms/Passes.h.inc"

static ReduceOp mergeReductions(ReduceOp first, ReduceOp second) {
  ImplicitLocOpBuilder b(second.getLoc(), second);
  auto sources = llvm::to_vector(llvm::concat<Value>(first.getSources(), second.getSources()));
  auto types = llvm::to_vector(first.getResultTypes());
  llvm::append_range(types, second.getResultTypes());
  auto merged = ReduceOp::create(b, types, sources, first.getAxis());
  Block *body = b.createBlock(&merged.getCombiner());
  for (size_t place = 0; place < 2 * sources.size(); ++place)
    body->addArgument(getElementTypeOrSelf(sources[place % sources.size()]), b.getLoc());

  SmallVector<Value> results;
  for (ReduceOp part : {first, second}) {
    Block &own = part.getCombiner().front();
    size_t count = part.getNumResults();
    IRMapping copies;
    for (auto [place, argument] : llvm::enumerate(own.getArguments()))
      copies.map(argument, body->getArgument(place / count * sources.size() + results.size() +
                                             place % count));
    for (Operation &op : own.without_terminator())
      b.clone(op, copies);
    part.replaceAllUsesWith(merged.getResults().slice(results.size(), count));
    for (Value result : own.back().getOperands())
      results.push_back(copies.lookup(result));
    part.erase();
  }
  YieldOp::create(b, results);
  return merged;
}

namespace {

struct MergeReductions : impl::MergeReductionsBase<MergeReductions> {
  /// Each of a thread's results takes a word of shared memory, and a register.
  static constexpr int kMostResults = 16;
  int teamBits = 0;

  bool isCandidate(ReduceOp op) const {
    return op.commutesExactly() && op.crossesThreads(kLaneBits, teamBits);
  }

  bool areAlike(ReduceOp first, ReduceOp second) const {
    auto shapeOf = [](ReduceOp op) { return maskLike(op.getSources().front().getType()); };
    size_t results = first.getNumResults() + second.getNumResults();
    return isCandidate(second) && first.getAxis() == second.getAxis() &&
           shapeOf(first) == shapeOf(second) &&
           maskLike(first.getType(0)) == maskLike(second.getType(0)) &&
           results * Layout::of(first.getType(0), teamBits).registers() <= kMostResults;
  }

  /// Takes in the next reduction that suits `first`, and gives the merged one. What needs the
  /// result moves behind that. It doesn't wait for more data to be loaded, which takes registers.
  ReduceOp mergeWithNext(ReduceOp first) const {
    llvm::SmallSetVector<Operation *, 16> delayed;
    bool delaysEffects = false;
    for (Operation *op = first->getNextNode(); op; op = op->getNextNode()) {
      bool needsResult = llvm::any_of(op->getOperands(), [&](Value operand) {
        return operand.getDefiningOp() == first || delayed.contains(operand.getDefiningOp());
      });
      auto reduction = dyn_cast<ReduceOp>(op);
      if (reduction && !needsResult && areAlike(first, reduction)) {
        for (Operation *late : llvm::reverse(delayed))
          late->moveAfter(reduction);
        return mergeReductions(first, reduction);
      }
      bool isArithmetic =
          reduction ? reduction.commutesExactly()
                    : isMemoryEffectFree(op) && op->getNumRegions() == 0 && !isa<DotOp>(op);
      if (!isArithmetic && !isa<StoreOp>(op))
        break;
      if (needsResult || (delaysEffects && !isArithmetic)) {
        delayed.insert(op);
        delaysEffects |= !isArithmetic;
      }
    }
    return {};
  }

  void runOnOperation() override {
    FailureOr<Mapping> mapping = mappingOf(getOperation());
    if (failed(mapping))
      return signalPassFailure();
    teamBits = int(llvm::Log2_32(mapping->threads));
    llvm::SmallSetVector<Block *, 4> blocks;
    getOperation().walk([&](ReduceOp op) { blocks.insert(op->getBlock()); });
    for (Block *block : blocks)
      for (Operation *op = &block->front(); op; op = op->getNextNode())
        if (auto reduction = dyn_cast<ReduceOp>(op); reduction && isCandidate(reduction))
          while ((reduction = mergeWithNext(reduction)))
            op = reduction;
  }
};

} // namespace

} // namespace nereid::ir
