// Many kernels let rows past the edge wrap round, in place of a mask. Such rows aren't evenly
// spaced, but only the programs at the edge have any. So the kernel asks:
//
//     if 0 <= start and start + 127 < m:  ... start + arange(128) ...           boxes
//     else:                               ... (start + arange(128)) % m ...     as it was

#include "Corners.h"
#include "Versions.h"
#include "nereid/Analysis/Boxes.h"
#include "nereid/Analysis/Lookahead.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace nereid::ir {

#define GEN_PASS_DEF_SPLITONWRAP
#include "nereid/Transforms/Passes.h.inc"

static void unwrap(Operation *remainder) {
  remainder->getResult(0).replaceAllUsesWith(remainder->getOperand(0));
  remainder->erase();
}

/// The loads that could run ahead as boxes.
static int countBoxes(Operation *kernel) {
  StrideAnalysis strides(kernel);
  AccessAnalysis accesses(kernel);
  BoxAnalysis boxes(kernel, strides);
  int count = 0;
  kernel->walk([&](scf::ForOp loop) {
    for (AccessOpInterface read : findLookahead(loop, accesses).reads)
      count += boxes.of(cast<LoadOp>(*read)).has_value();
  });
  return count;
}

namespace {

struct SplitOnWrap : impl::SplitOnWrapBase<SplitOnWrap> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    SmallVector<Operation *> remainders = findRemainders();
    if (remainders.empty())
      return markAllAnalysesPreserved();
    IRMapping copies;
    OwningOpRef<Operation *> trial = kernel->clone(copies);
    for (Operation *remainder : remainders)
      unwrap(copies.lookup(remainder));
    if (countBoxes(*trial) <= countBoxes(kernel))
      return markAllAnalysesPreserved();

    const auto &strides = getAnalysis<StrideAnalysis>();
    auto areInside = [&](ThreadBuilder &b) {
      Corners corners;
      Value all = b.boolean(true);
      for (Operation *remainder : remainders) {
        Value index = remainder->getOperand(0), limit = remainder->getOperand(1);
        all = b.bitAnd(all, b.compare(arith::CmpIPredicate::sge, corners.firstOf(index), 0));
        all = b.bitAnd(all, corners.areApart(b, index, limit, /*mayTouch=*/false, strides));
      }
      return all;
    };
    llvm::for_each(branchToCopy(remainders, areInside), unwrap);
  }

  /// Those of consecutive indices that come before a loop of products, all in one block.
  SmallVector<Operation *> findRemainders() {
    SmallVector<Operation *> found;
    getOperation().walk([&](scf::ForOp loop) {
      if (!found.empty() || !hasProducts(loop))
        return;
      for (Block *block = loop->getBlock(); found.empty() && block;
           block = block->getParentOp()->getBlock())
        for (Operation &op :
             llvm::make_range(block->begin(), block->findAncestorOpInBlock(*loop)->getIterator()))
          if (isa<arith::RemSIOp, arith::RemUIOp>(op) && mayNotWrap(&op))
            found.push_back(&op);
    });
    return found;
  }

  bool mayNotWrap(Operation *remainder) {
    Value index = remainder->getOperand(0);
    if (!isa<TensorType>(index.getType()))
      return false;
    const auto &strides = getAnalysis<StrideAnalysis>();
    // A constant divisor takes an index apart, unless it is longer than the block.
    APInt divisor;
    return !(matchPattern(remainder->getOperand(1), m_ConstantInt(&divisor)) &&
             divisor.slt(elementCount(index.getType()))) &&
           llvm::all_of(remainder->getOperands(), [&](Value operand) {
             return !getAnalysis<RecomputableAnalysis>().isData(operand) &&
                    Corners::rises(operand, strides);
           });
  }
};

} // namespace

} // namespace nereid::ir
