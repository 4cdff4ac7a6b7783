// `(n * 128 + arange(128)) % N` counts up in runs of 16 if N is a multiple of 16, but only while it
// isn't negative. No analysis can know that of `n`, so the kernel asks:
//
//     if 0 <= start < 2^30:  ... (start & (2^30 - 1)) + arange(128) ...      wide accesses
//     else:                  ... start + arange(128) ...                     as it was

#include "Versions.h"
#include "nereid/Analysis/Ranges.h"
#include "nereid/Analysis/Strides.h"
#include "nereid/Dialect/BlockOps.h"
#include "nereid/Dialect/ThreadBuilder.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace nereid::ir {

#define GEN_PASS_DEF_SPLITONSIGN
#include "nereid/Transforms/Passes.h.inc"

/// The scalars that are spread and added up to make `block`.
static void findStarts(Value block, const RangeAnalysis &ranges,
                       llvm::SetVector<Operation *> &found) {
  Operation *op = block.getDefiningOp();
  if (isa_and_present<SplatOp>(op))
    found.insert(op);
  else if (isa_and_present<ViewOpInterface, arith::AddIOp, arith::ExtSIOp>(op) &&
           !ranges.isNonNegative(block))
    for (Value operand : op->getOperands())
      findStarts(operand, ranges, found);
}

static int64_t limitFor(Value start) {
  return int64_t(1) << (start.getType().getIntOrFloatBitWidth() - 2);
}

/// Masking changes nothing below the limit, and tells the analyses about the branch.
static void assumeSmall(Operation *splat) {
  ThreadBuilder b(splat);
  Value start = splat->getOperand(0);
  splat->setOperand(0, b.bitAnd(start, limitFor(start) - 1));
}

/// The instructions that one thread would need for all loads of blocks.
static int64_t countLoadInstructions(Operation *kernel) {
  StrideAnalysis strides(kernel);
  int64_t count = 0;
  kernel->walk([&](LoadOp load) {
    BitMap wide = strides.of(load.getPointer()).vectorBits(elementBytes(load.getType()), [](int) {
      return true;
    });
    count += elementCount(load.getType()) >> wide.size();
  });
  return count;
}

namespace {

struct SplitOnSign : impl::SplitOnSignBase<SplitOnSign> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    if (!hasProducts(kernel))
      return markAllAnalysesPreserved();
    RangeAnalysis ranges(kernel);
    SmallVector<Operation *> useful;
    std::optional<int64_t> before;
    kernel.walk([&](Operation *op) {
      llvm::SetVector<Operation *> splats;
      if (isa<arith::RemSIOp, arith::DivSIOp>(op) && !ranges.isNonNegative(op->getOperand(0)))
        findStarts(op->getOperand(0), ranges, splats);
      // One branch serves all that start in the same block.
      Block *home = splats.empty() ? nullptr : (useful.empty() ? splats[0] : useful[0])->getBlock();
      splats.remove_if([&](Operation *splat) {
        return elementBytes(splat->getOperand(0).getType()) < 4 ||
               llvm::is_contained(useful, splat) || splat->getBlock() != home;
      });
      if (splats.empty())
        return;
      IRMapping copies;
      OwningOpRef<Operation *> trial = kernel->clone(copies);
      for (Operation *splat : splats)
        assumeSmall(copies.lookup(splat));
      before = before ? before : countLoadInstructions(kernel);
      if (countLoadInstructions(*trial) < before)
        llvm::append_range(useful, splats);
    });
    if (useful.empty())
      return markAllAnalysesPreserved();
    auto areSmall = [&](ThreadBuilder &b) {
      Value all = b.boolean(true);
      for (Operation *splat : useful) {
        Value start = splat->getOperand(0);
        all = b.bitAnd(all, b.compare(arith::CmpIPredicate::ult, start, limitFor(start)));
      }
      return all;
    };
    llvm::for_each(branchToCopy(useful, areSmall), assumeSmall);
  }
};

} // namespace

} // namespace nereid::ir
