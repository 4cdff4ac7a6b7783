#include "nereid/Analysis/Recomputable.h"
#include "nereid/Dialect/BlockOps.h"

using namespace mlir;

namespace nereid::ir {

RecomputableAnalysis::RecomputableAnalysis(Operation *kernel) {
  kernel->walk([&](Operation *op) {
    bool isFormula = isElementwiseOrConstant(op) || isa<ArangeOp, ViewOpInterface>(op);
    if (isFormula && isa<RankedTensorType>(op->getResult(0).getType()) &&
        llvm::none_of(op->getOperands(), [&](Value operand) { return isData(operand); }))
      ops.insert(op);
  });
}

bool RecomputableAnalysis::isData(Value value) const {
  return isa<RankedTensorType>(value.getType()) && !contains(value.getDefiningOp());
}

} // namespace nereid::ir
