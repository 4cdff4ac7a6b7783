#include "nereid/Analysis/Ranges.h"
#include "nereid/Dialect/BlockOps.h"
#include "nereid/Dialect/ThreadBuilder.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace nereid::ir {
#define GEN_PASS_DEF_SPLITONOVERFLOW
#include "nereid/Transforms/Passes.h.inc"

/// Counts the divisions of blocks that may be negative.
static int countSignedDivisions(func::FuncOp kernel) {
  RangeAnalysis ranges(kernel);
  int count = 0;
  kernel.walk([&](Operation *op) {
    count += isa<arith::DivSIOp, arith::RemSIOp>(op) &&
             isa<RankedTensorType>(op->getResult(0).getType()) &&
             !ranges.isNonNegative(op->getOperand(0));
  });
  return count;
}

namespace {
struct SplitOnOverflow : impl::SplitOnOverflowBase<SplitOnOverflow> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    // A copy of a product takes long to compile. `SplitOnSign` makes one only where it pays.
    int before = hasProducts(kernel) ? 0 : countSignedDivisions(kernel);
    if (before == 0)
      return markAllAnalysesPreserved();

    int64_t largest = 2;
    kernel.walk([&](Operation *op) {
      for (Type type : op->getResultTypes())
        largest = std::max(largest, elementCount(type));
    });
    int64_t limit = (int64_t(1) << 31) / largest;

    // In the copy, a minimum that changes nothing tells the range analysis about the branch.
    OwningOpRef<func::FuncOp> copy = kernel.clone();
    copy->walk([&](ProgramIdOp id) {
      if (id.getAxis() != 0)
        return;
      ThreadBuilder b(id->getNextNode());
      Value small = b.binary<arith::MinSIOp>(id, limit - 1);
      id.getResult().replaceAllUsesExcept(small, small.getDefiningOp());
    });
    if (countSignedDivisions(*copy) == before)
      return markAllAnalysesPreserved();

    Block &body = kernel.front(), &bounded = copy->front();
    ThreadBuilder b(&body.front());
    Value isSmall = b.compare(arith::CmpIPredicate::slt, ProgramIdOp::create(b, 0), limit);
    auto branch = scf::IfOp::create(b, isSmall, /*withElseRegion=*/true);
    for (auto [theirs, ours] : llvm::zip(bounded.getArguments(), body.getArguments()))
      theirs.replaceAllUsesWith(ours);
    branch.thenBlock()->getOperations().splice(branch.thenBlock()->begin(), bounded.getOperations(),
                                               bounded.begin(), --bounded.end());
    branch.elseBlock()->getOperations().splice(branch.elseBlock()->begin(), body.getOperations(),
                                               ++branch->getIterator(), --body.end());
  }
};
} // namespace

} // namespace nereid::ir
