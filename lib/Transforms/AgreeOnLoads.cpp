#include "nereid/Analysis/Accesses.h"
#include "nereid/Analysis/Dependence.h"
#include "nereid/Dialect/Kernel.h"
#include "nereid/Dialect/Layout.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/IR/Iterators.h"

using namespace mlir;

namespace nereid::ir {

#define GEN_PASS_DEF_AGREEONLOADS
#include "nereid/Transforms/Passes.h.inc"

/// The ops of whose operands only the first copy counts: those that write, and the arithmetic that
/// leads to nothing else. So `store(p, load(p) + 1)` needs no agreement.
static DenseSet<Operation *> findUsersOfFirstCopy(func::FuncOp kernel) {
  DenseSet<Operation *> found;
  kernel.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    auto isAlike = [&](Type type) { return maskLike(type) == maskLike(op->getResultTypes()[0]); };
    if (isa<StoreOp, AtomicOp, PrintOp>(op) ||
        (op->hasTrait<OpTrait::Elementwise>() && llvm::all_of(op->getOperandTypes(), isAlike) &&
         llvm::all_of(op->getUsers(), [&](Operation *user) { return found.contains(user); })))
      found.insert(op);
  });
  return found;
}

/// It waits for the load, so it goes as late as it can, and later loads start meanwhile.
static void agreeOn(LoadOp load) {
  Operation *first = nullptr;
  for (Operation *user : load->getUsers()) {
    user = load->getBlock()->findAncestorOpInBlock(*user);
    if (!first || user->isBeforeInBlock(first))
      first = user;
  }
  OpBuilder builder(first);
  auto agreed = AgreeOp::create(builder, load.getLoc(), load.getResult());
  load.getResult().replaceAllUsesExcept(agreed, agreed);
}

namespace {

struct AgreeOnLoads : impl::AgreeOnLoadsBase<AgreeOnLoads> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    FailureOr<Mapping> mapping = mappingOf(kernel);
    if (failed(mapping))
      return signalPassFailure();
    const auto &accesses = getAnalysis<AccessAnalysis>();
    markAnalysesPreserved<AccessAnalysis>();

    // The first copy alone makes a volatile load, so that needs nothing here.
    SmallVector<Access> exposed;
    kernel.walk([&](LoadOp load) {
      Access access{load, load.getPointer()};
      if (!load.getIsVolatile() && (!accesses.isInvariant(access) || access.skipsCache()) &&
          Layout::of(load.getType(), int(llvm::Log2_32(mapping->threads))).copyMask())
        exposed.push_back(access);
    });
    if (exposed.empty())
      return;

    DenseSet<Operation *> takeFirst = findUsersOfFirstCopy(kernel);
    DenseSet<Value> deciding = sourcesOf(conditionsOf(kernel), kernel);
    for (const Access &access : exposed) {
      auto load = cast<LoadOp>(access.op);
      // On a block, `cg` is usually a hint for data that is read once.
      bool races = accesses.mayOverlap(accesses.originsOf(access.pointer), accesses.written()) ||
                   (access.skipsCache() && !isa<TensorType>(load.getType()));
      if ((races || deciding.contains(load)) &&
          llvm::any_of(load->getUsers(), [&](Operation *op) { return !takeFirst.contains(op); }))
        agreeOn(load);
    }
  }
};

} // namespace

} // namespace nereid::ir
