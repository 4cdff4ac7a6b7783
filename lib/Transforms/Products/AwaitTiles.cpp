#include "nereid/Analysis/Lookahead.h"
#include "nereid/Dialect/ThreadOps.h"
#include "nereid/Dialect/TileOps.h"
#include "nereid/Transforms/Passes.h"

using namespace mlir;

namespace nereid::ir {

#define GEN_PASS_DEF_AWAITTILES
#include "nereid/Transforms/Passes.h.inc"

/// A tile is filled in the block that allocates it, and so each block can go by itself.
static void awaitTilesOf(Block &block, const AccessAnalysis &accesses) {
  DenseSet<Value> written, copied; // Those that aren't ready yet.
  DenseSet<Value> unpublished;     // Those that aren't for warpgroups.
  bool mayBeOvertaken = false;
  for (Operation &op : block) {
    if (auto write = dyn_cast<TileWriteOp>(op)) {
      written.insert(write.getTile());
      continue;
    }
    if (auto copy = dyn_cast<TileCopyOp>(op)) {
      // A ring has its own waits.
      if (!copy.getTile().getDefiningOp<TileStageOp>()) {
        copied.insert(copy.getTile());
        mayBeOvertaken |= !accesses.isInvariant(copy);
      }
      continue;
    }
    unpublished.insert_range(llvm::concat<const Value>(written, copied));
    if (unpublished.empty())
      continue;

    bool needsCopies = false, needsWrites = false, needsFence = false;
    op.walk([&](Operation *part) {
      needsCopies |= mayBeOvertaken && mayDisturbLoads(part);
      if (isa<TileReadOp, TileDotOp>(part))
        for (Value tile : llvm::map_range(part->getOperands(), tileBehind)) {
          needsCopies |= copied.contains(tile);
          needsWrites |= written.contains(tile);
          needsFence |= isStartedProduct(part) && unpublished.contains(tile);
        }
    });
    ImplicitLocOpBuilder b(op.getLoc(), &op);
    if (needsCopies) {
      ThreadCommitOp::create(b);
      ThreadAwaitOp::create(b, 0);
      copied.clear();
      mayBeOvertaken = false;
    }
    if (needsFence) {
      ThreadPublishOp::create(b);
      unpublished.clear();
    }
    if (needsCopies || needsWrites || needsFence) {
      BarrierOp::create(b);
      written.clear();
    }
  }
}

namespace {

struct AwaitTiles : impl::AwaitTilesBase<AwaitTiles> {
  void runOnOperation() override {
    llvm::SmallSetVector<Block *, 4> blocks;
    getOperation().walk([&](TileAllocateOp tile) { blocks.insert(tile->getBlock()); });
    for (Block *block : blocks)
      awaitTilesOf(*block, getAnalysis<AccessAnalysis>());
    markAllAnalysesPreserved();
  }
};

} // namespace

} // namespace nereid::ir
