#include "nereid/Analysis/Accesses.h"
#include "nereid/Dialect/BlockOps.h"
#include "nereid/Transforms/Passes.h"

using namespace mlir;

namespace nereid::ir {
#define GEN_PASS_DEF_STREAMSTORES
#include "nereid/Transforms/Passes.h.inc"

namespace {
struct StreamStores : impl::StreamStoresBase<StreamStores> {
  void runOnOperation() override {
    DenseSet<Operation *> fromMemory;
    auto isFromMemory = [&](Value value) { return fromMemory.contains(value.getDefiningOp()); };
    SmallVector<AccessOpInterface> gathers;
    getOperation().walk([&](Operation *op) {
      auto load = dyn_cast<LoadOp>(op);
      if (load && isFromMemory(load.getPointer()))
        gathers.push_back(load);
      if (load || llvm::any_of(op->getOperands(), isFromMemory))
        fromMemory.insert(op);
    });
    markAllAnalysesPreserved();
    if (gathers.empty())
      return;

    const auto &accesses = getAnalysis<AccessAnalysis>();
    Origins read;
    getOperation().walk(
        [&](LoadOp load) { read = Origins::join(read, accesses.originsOf(load.getPointer())); });
    getOperation().walk([&](StoreOp store) {
      // A scattered store, or a small one beside a larger block, is no part of that output.
      auto isAsLarge = [&](AccessOpInterface gather) {
        return gather.getPointer().getType() == store.getPointer().getType() &&
               isa<RankedTensorType>(gather.getPointer().getType());
      };
      if (store.getCache() == Cache::None && store.getEviction() == Eviction::Normal &&
          llvm::any_of(gathers, isAsLarge) && !isFromMemory(store.getPointer()) &&
          !accesses.mayOverlap(accesses.originsOf(store.getPointer()), read))
        store.setCache(Cache::CS);
    });
  }
};
} // namespace

} // namespace nereid::ir
