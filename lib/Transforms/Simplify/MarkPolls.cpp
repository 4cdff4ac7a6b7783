#include "nereid/Analysis/Accesses.h"
#include "nereid/Analysis/Dependence.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace nereid::ir {

#define GEN_PASS_DEF_MARKPOLLS
#include "nereid/Transforms/Passes.h.inc"

namespace {

struct MarkPolls : impl::MarkPollsBase<MarkPolls> {
  void runOnOperation() override {
    atomics.clear();
    getOperation().walk([&](AtomicOp atomic) { atomics.push_back(atomic); });
    getOperation().walk([&](Operation *loop) {
      for (AccessOpInterface read : awaitedBy(loop))
        if (auto load = dyn_cast<LoadOp>(read.getOperation());
            load && !load->getParentWithTrait<HasCombiner>() &&
            (read.skipsCache() || watchesGate(load, loop)))
          load.setIsVolatile(true);
    });
  }

  /// Whether it reads again and again what an atomic updates, in a loop that does no other work.
  bool watchesGate(LoadOp load, Operation *loop) {
    auto findWork = [&](Operation *op) {
      bool works = (isa<AccessOpInterface>(op) && op != load) ||
                   llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
      return works ? WalkResult::interrupt() : WalkResult::advance();
    };
    if (!isa<scf::WhileOp>(loop) || atomics.empty() || loop->walk(findWork).wasInterrupted() ||
        !isSameEachTurn(load.getPointer(), loop))
      return false;
    const auto &accesses = getAnalysis<AccessAnalysis>();
    Origins read = accesses.originsOf(load.getPointer());
    return llvm::any_of(atomics, [&](AtomicOp atomic) {
      return accesses.originsOf(atomic.getPointer()).arguments.anyCommon(read.arguments);
    });
  }

  SmallVector<AtomicOp> atomics;
};

} // namespace

} // namespace nereid::ir
