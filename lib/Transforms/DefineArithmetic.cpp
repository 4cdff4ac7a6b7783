#include "nereid/Analysis/Ranges.h"
#include "nereid/Transforms/Builder.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace nereid::ir {
#define GEN_PASS_DEF_DEFINEARITHMETIC
#include "nereid/Transforms/Passes.h.inc"

static void defineDivision(Operation *op, bool isSigned, const ConstantIntRanges &divisors) {
  if (divisors.smin().isStrictlyPositive())
    return;
  Builder b(op);
  Value dividend = op->getOperand(0), divisor = op->getOperand(1);
  Value undefined = b.compare(CmpIPredicate::eq, divisor, 0);
  if (isSigned) {
    int64_t lowest = llvm::minIntN(divisors.smin().getBitWidth());
    undefined = b.bitOr(undefined, b.bitAnd(b.compare(CmpIPredicate::eq, divisor, -1),
                                            b.compare(CmpIPredicate::eq, dividend, lowest)));
  }
  op->setOperand(1, b.select(undefined, b.integer(divisor.getType(), 1), divisor));
}

static void defineShift(Operation *op, const ConstantIntRanges &amounts) {
  unsigned width = amounts.umax().getBitWidth();
  if (amounts.umax().ult(width))
    return;
  Builder b(op);
  Value value = op->getOperand(0), amount = op->getOperand(1);
  Value fits = b.compare(CmpIPredicate::ult, amount, width);
  op->setOperand(1, b.select(fits, amount, b.integer(amount.getType(), width - 1)));
  if (!isa<arith::ShRSIOp>(op))
    op->setOperand(0, b.select(fits, value, b.integer(value.getType(), 0)));
}

static void widenIndex(scf::ForOp loop) {
  Builder b(loop);
  Value index = loop.getInductionVar();
  Type narrow = index.getType();
  for (OpOperand &bound : loop->getOpOperands().take_front(3))
    bound.set(arith::ExtSIOp::create(b, b.getI64Type(), bound.get()));
  index.setType(b.getI64Type());
  b.setInsertionPointToStart(loop.getBody());
  auto truncated = arith::TruncIOp::create(b, narrow, index);
  index.replaceAllUsesExcept(truncated, truncated);
}

/// Makes a loop count its iterations, and derive its index from the count.
static void countIterations(scf::ForOp loop) {
  Builder b(loop);
  Value first = loop.getLowerBound(), end = loop.getUpperBound(), step = loop.getStep();
  Value zero = b.integer(step.getType(), 0), one = b.integer(step.getType(), 1);
  Value runs = arith::CmpIOp::create(
      b, loop.getUnsignedCmp() ? CmpIPredicate::ult : CmpIPredicate::slt, first, end);
  Value last =
      b.binary<arith::DivUIOp>(b.sub(b.sub(end, first), one), b.binary<arith::MaxUIOp>(step, one));
  loop.setLowerBound(zero);
  loop.setUpperBound(b.select(runs, b.add(last, one), zero));
  loop.setStep(one);
  loop.setUnsignedCmp(true);

  b.setInsertionPointToStart(loop.getBody());
  auto covered = arith::MulIOp::create(b, loop.getInductionVar(), step);
  loop.getInductionVar().replaceAllUsesExcept(arith::AddIOp::create(b, first, covered), covered);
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
  if (loop.getUnsignedCmp() || loop.getStep().getType().isInteger(64))
    countIterations(loop);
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
