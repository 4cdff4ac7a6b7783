#include "nereid/Analysis/Ranges.h"
#include "nereid/Dialect/Loops.h"
#include "nereid/Dialect/ThreadBuilder.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace nereid::ir {
#define GEN_PASS_DEF_DEFINEARITHMETIC
#include "nereid/Transforms/Passes.h.inc"

static void defineDivision(Operation *op, bool isSigned, const ConstantIntRanges &divisors) {
  if (divisors.smin().isStrictlyPositive())
    return;
  ThreadBuilder b(op);
  Value dividend = op->getOperand(0), divisor = op->getOperand(1);
  Value isZero = b.compare(CmpIPredicate::eq, divisor, 0), undefined = isZero;
  if (isSigned) {
    int64_t lowest = llvm::minIntN(divisors.smin().getBitWidth());
    undefined = b.bitOr(undefined, b.bitAnd(b.compare(CmpIPredicate::eq, divisor, -1),
                                            b.compare(CmpIPredicate::eq, dividend, lowest)));
  }
  op->setOperand(1, b.select(undefined, b.integer(divisor.getType(), 1), divisor));

  // The stride analysis counts zero as a multiple of everything, and these results bear that out.
  b.setInsertionPointAfter(op);
  Value ofZero = isa<arith::RemSIOp, arith::RemUIOp>(op) ? dividend : b.zero(dividend.getType());
  auto result = arith::SelectOp::create(b, isZero, ofZero, op->getResult(0));
  op->getResult(0).replaceAllUsesExcept(result, result);
}

static void defineShift(Operation *op, const ConstantIntRanges &amounts) {
  unsigned width = amounts.umax().getBitWidth();
  if (amounts.umax().ult(width))
    return;
  ThreadBuilder b(op);
  Value value = op->getOperand(0), amount = op->getOperand(1);
  Value fits = b.compare(CmpIPredicate::ult, amount, width);
  op->setOperand(1, b.select(fits, amount, b.integer(amount.getType(), width - 1)));
  if (!isa<arith::ShRSIOp>(op))
    op->setOperand(0, b.select(fits, value, b.integer(value.getType(), 0)));
}

static void widenIndex(scf::ForOp loop) {
  ThreadBuilder b(loop);
  Value index = loop.getInductionVar();
  Type narrow = index.getType();
  for (OpOperand &bound : loop->getOpOperands().take_front(3))
    bound.set(arith::ExtSIOp::create(b, b.getI64Type(), bound.get()));
  index.setType(b.getI64Type());
  b.setInsertionPointToStart(loop.getBody());
  auto truncated = arith::TruncIOp::create(b, narrow, index);
  index.replaceAllUsesExcept(truncated, truncated);
}

/// The step after the last one may pass the end of the index's type. Counting in 64 bits prevents
/// that more cheaply than a division does, where it is enough.
static void defineLoop(scf::ForOp loop, const ConstantIntRanges &ends,
                       const ConstantIntRanges &steps) {
  bool overflows = false;
  if (loop.getUnsignedCmp())
    (void)ends.umax().uadd_ov(steps.umax() - 1, overflows);
  else
    (void)ends.smax().sadd_ov(steps.smax() - 1, overflows);
  if (!overflows)
    return;
  IRRewriter rewriter(loop);
  if (loop.getUnsignedCmp() || loop.getStep().getType().isInteger(64))
    countIterations(loop, rewriter);
  else
    widenIndex(loop);
}

namespace {
struct DefineArithmetic : impl::DefineArithmeticBase<DefineArithmetic> {
  void runOnOperation() override {
    using namespace arith;
    const auto &ranges = getAnalysis<RangeAnalysis>();
    getOperation().walk([&](Operation *op) {
      bool dividesSigned = isa<DivSIOp, RemSIOp, CeilDivSIOp, FloorDivSIOp>(op);
      if (dividesSigned || isa<DivUIOp, RemUIOp, CeilDivUIOp>(op))
        defineDivision(op, dividesSigned, ranges.of(op->getOperand(1)));
      else if (isa<ShLIOp, ShRSIOp, ShRUIOp>(op))
        defineShift(op, ranges.of(op->getOperand(1)));
      else if (auto loop = dyn_cast<scf::ForOp>(op))
        defineLoop(loop, ranges.of(loop.getUpperBound()), ranges.of(loop.getStep()));
    });
  }
};
} // namespace

} // namespace nereid::ir
