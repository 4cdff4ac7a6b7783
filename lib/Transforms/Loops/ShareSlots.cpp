#include "nereid/Dialect/HostOps.h"
#include "nereid/Transforms/Passes.h"

#include <map>

using namespace mlir;

namespace nereid::ir {
#define GEN_PASS_DEF_SHARESLOTS
#include "nereid/Transforms/Passes.h.inc"

namespace {

struct ShareSlots : impl::ShareSlotsBase<ShareSlots> {
  /// Smaller ones may become registers, which is easier for LLVM if each has one meaning.
  static constexpr uint64_t kLeastShared = 1024;

  /// The slots that hold nothing at this point, by their bytes. The last is the warmest.
  std::map<uint64_t, SmallVector<HostAllocateOp>> unused;

  void visit(Block &block) {
    DenseMap<Operation *, SmallVector<HostAllocateOp>> endsAfter;
    for (Operation &op : llvm::make_early_inc_range(block)) {
      if (auto slot = dyn_cast<HostAllocateOp>(op); slot && slot.getBytes() >= kLeastShared) {
        Operation *last = slot;
        for (Operation *user : slot->getUsers())
          if (Operation *around = block.findAncestorOpInBlock(*user); last->isBeforeInBlock(around))
            last = around;
        SmallVector<HostAllocateOp> &alike = unused[slot.getBytes()];
        HostAllocateOp own = alike.empty() ? slot : alike.pop_back_val();
        replacements.emplace_back(slot, own);
        endsAfter[last].push_back(own);
      }
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          visit(inner);
      for (HostAllocateOp slot : endsAfter.lookup(&op))
        unused[slot.getBytes()].push_back(slot);
    }
  }

  void runOnOperation() override {
    SmallVector<HostAllocateOp> unread;
    getOperation().walk([&](HostAllocateOp slot) {
      if (llvm::all_of(slot->getUsers(), llvm::IsaPred<HostStoreOp>))
        unread.push_back(slot);
    });
    for (HostAllocateOp slot : unread) {
      for (Operation *store : llvm::make_early_inc_range(slot->getUsers()))
        store->erase();
      slot.erase();
    }

    unused.clear();
    replacements.clear();
    Block &body = getOperation().front();
    visit(body);
    for (auto [slot, own] : replacements) {
      if (slot == own) {
        slot->moveBefore(&body.front());
      } else {
        slot.replaceAllUsesWith(own.getResult());
        slot.erase();
      }
    }
  }

  SmallVector<std::pair<HostAllocateOp, HostAllocateOp>> replacements;
};

} // namespace

} // namespace nereid::ir
