#include "nereid/Analysis/Accesses.h"
#include "nereid/Analysis/Dependence.h"
#include "nereid/Analysis/Strides.h"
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
    auto access = dyn_cast<AccessOpInterface>(op);
    if ((access && access.writes()) || isa<PrintOp>(op) ||
        (op->hasTrait<OpTrait::Elementwise>() && llvm::all_of(op->getOperandTypes(), isAlike) &&
         llvm::all_of(op->getUsers(), [&](Operation *user) { return found.contains(user); })))
      found.insert(op);
  });
  return found;
}

/// Whether threads that disagree about running `op` could miss each other.
static bool meets(Operation *op) {
  auto access = dyn_cast<AccessOpInterface>(op);
  return access ? access.observes() : op->hasTrait<MeetsTeam>();
}

/// The values that decide whether a team comes to a place where it meets, or with `everywhere`, to
/// any place.
static DenseSet<Value> findDeciding(func::FuncOp kernel, bool everywhere) {
  DenseSet<Operation *> meeting;
  SmallVector<Value> controls;
  kernel.walk([&](Operation *op) {
    if (everywhere || meets(op) || meeting.contains(op)) {
      meeting.insert(op->getParentOp());
      if (!op->getParentWithTrait<HasCombiner>())
        controls.append(controlsOf(op));
    }
  });
  return sourcesOf(controls, kernel);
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
    markAnalysesPreserved<AccessAnalysis, StrideAnalysis>();

    // The first copy alone makes a volatile load, so that needs nothing here.
    SmallVector<LoadOp> copied;
    kernel.walk([&](LoadOp load) {
      if (!load.getIsVolatile() && !isDivergent(load) &&
          Layout::of(load.getType(), int(llvm::Log2_32(mapping->threads))).copyMask())
        copied.push_back(load);
    });
    if (copied.empty())
      return;

    DenseSet<Operation *> takeFirst = findUsersOfFirstCopy(kernel);
    auto agreeIf = [&](function_ref<bool(LoadOp)> matters) {
      llvm::erase_if(copied, [&](LoadOp load) {
        if (llvm::all_of(load->getUsers(), [&](Operation *op) { return takeFirst.contains(op); }) ||
            !matters(load))
          return false;
        agreeOn(load);
        return true;
      });
    };
    DenseSet<Value> deciding = findDeciding(kernel, /*everywhere=*/true);
    agreeIf([&](LoadOp load) {
      // On a block, `cg` is usually a hint for data that is read once.
      Value value = load.getResult();
      return accesses.mayOverlap(accesses.originsOf(load.getPointer()), accesses.written()) ||
             (load.skipsCache() && (!isa<TensorType>(value.getType()) || deciding.contains(value)));
    });
    // Another stream may change any memory, and that mustn't make barriers slip. Each agreement is
    // one more place where the team meets.
    for (size_t before = 0; !copied.empty() && copied.size() != before;) {
      before = copied.size();
      deciding = findDeciding(kernel, /*everywhere=*/false);
      agreeIf([&](LoadOp load) { return deciding.contains(load.getResult()); });
    }
  }
};

} // namespace

} // namespace nereid::ir
