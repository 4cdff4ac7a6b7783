#include "Cold.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace nereid::ir {
#define GEN_PASS_DEF_RECOMPUTECOLDMASKS
#include "nereid/Transforms/Passes.h.inc"

/// A mask is a few ops away from the scalars that it is made of. Longer chains stay outside.
static constexpr int kMaxDepth = 12;

static bool isIntegers(Type type) { return getElementTypeOrSelf(type).isInteger(); }

static Value recompute(OpBuilder &builder, Value value, IRMapping &copies, int depth = 0) {
  Operation *op = value.getDefiningOp();
  if (copies.contains(value) || !op || depth > kMaxDepth || !isa<VectorType>(value.getType()) ||
      op->getBlock() == builder.getBlock() || !isPure(op) || op->getNumRegions() > 0 ||
      !llvm::all_of(op->getOperandTypes(), isIntegers))
    return copies.lookupOrDefault(value);
  for (Value operand : op->getOperands())
    recompute(builder, operand, copies, depth + 1);
  builder.clone(*op, copies);
  return copies.lookup(value);
}

namespace {
struct RecomputeColdMasks : impl::RecomputeColdMasksBase<RecomputeColdMasks> {
  void runOnOperation() override {
    getOperation().walk([](Operation *branch) {
      if (!branch->hasAttr(kColdAttr) || branch->getNumRegions() == 0)
        return;
      branch->removeAttr(kColdAttr);
      OpBuilder builder(branch->getRegion(0));
      IRMapping copies;
      for (Operation &op : branch->getRegion(0).getOps())
        for (OpOperand &use : op.getOpOperands())
          if (getElementTypeOrSelf(use.get()).isInteger(1))
            use.set(recompute(builder, use.get(), copies));
    });
  }
};
} // namespace

} // namespace nereid::ir
