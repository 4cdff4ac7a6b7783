// MLIR 22 counts the iterations of an `scf.for` in the signed type of its index. It drops the loop
// if the distance between constant bounds, or an unsigned step, is negative there. Bounds can
// become constants at any point of canonicalization, so a pattern that comes before MLIR's own
// guards them.

#include "nereid/Dialect/Loops.h"
#include "nereid/Dialect/Dialect.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;

namespace nereid::ir {

void countIterations(scf::ForOp loop, RewriterBase &rewriter) {
  using namespace arith;
  Location loc = loop.getLoc();
  Type narrow = loop.getStep().getType(), wide = rewriter.getI64Type();
  auto constant = [&](int64_t value) { return ConstantIntOp::create(rewriter, loc, wide, value); };
  auto widen = [&](Value value) -> Value {
    return narrow == wide ? value : ExtUIOp::create(rewriter, loc, wide, value).getResult();
  };

  rewriter.setInsertionPoint(loop);
  Value first = loop.getLowerBound(), end = loop.getUpperBound(), step = loop.getStep();
  Value zero = constant(0), one = constant(1);
  Value runs = CmpIOp::create(
      rewriter, loc, loop.getUnsignedCmp() ? CmpIPredicate::ult : CmpIPredicate::slt, first, end);
  Value distance = widen(SubIOp::create(rewriter, loc, end, first));
  Value last = DivUIOp::create(rewriter, loc, SubIOp::create(rewriter, loc, distance, one),
                               MaxUIOp::create(rewriter, loc, widen(step), one));
  // No program lives to see the difference.
  last = MinUIOp::create(rewriter, loc, last, constant(INT64_MAX - 1));
  Value count =
      SelectOp::create(rewriter, loc, runs, AddIOp::create(rewriter, loc, last, one), zero);

  BlockArgument counter = loop.getBody()->getArgument(0);
  auto uses = llvm::to_vector(llvm::make_pointer_range(counter.getUses()));
  rewriter.modifyOpInPlace(loop, [&] {
    loop->setOperands(0, 3, {zero, count, one});
    loop.setUnsignedCmp(false);
    counter.setType(wide);
  });
  rewriter.setInsertionPointToStart(loop.getBody());
  Value steps = counter;
  if (narrow != wide)
    steps = TruncIOp::create(rewriter, loc, narrow, counter);
  Value index = AddIOp::create(rewriter, loc, first, MulIOp::create(rewriter, loc, steps, step));
  for (OpOperand *use : uses)
    rewriter.modifyOpInPlace(use->getOwner(), [&] { use->set(index); });
}

static LogicalResult guardMiscountedLoop(scf::ForOp loop, PatternRewriter &rewriter) {
  if (!loop.getStep().getType().isInteger())
    return failure();
  APInt first, end, step;
  bool isUnsigned = loop.getUnsignedCmp();
  bool hasHugeStep =
      isUnsigned && matchPattern(loop.getStep(), m_ConstantInt(&step)) && step.isNegative();
  bool spansTooFar = matchPattern(loop.getLowerBound(), m_ConstantInt(&first)) &&
                     matchPattern(loop.getUpperBound(), m_ConstantInt(&end)) &&
                     (isUnsigned ? first.ult(end) : first.slt(end)) && (end - first).isNegative();
  if (!hasHugeStep && !spansTooFar)
    return failure();
  countIterations(loop, rewriter);
  return success();
}

void NereidDialect::getCanonicalizationPatterns(RewritePatternSet &patterns) const {
  patterns.add(guardMiscountedLoop, /*benefit=*/100);
}

} // namespace nereid::ir
