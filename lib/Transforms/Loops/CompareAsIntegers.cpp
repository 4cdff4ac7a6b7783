#include "nereid/Dialect/BlockOps.h"
#include "nereid/Dialect/ThreadBuilder.h"
#include "nereid/Transforms/Passes.h"

using namespace mlir;

namespace nereid::ir {
#define GEN_PASS_DEF_COMPAREASINTEGERS
#include "nereid/Transforms/Passes.h.inc"

/// Turns the bits of floats into integers of the same order, and back. -0 becomes -1, and the two
/// ends of the range are NaNs.
static Value flipNegatives(ThreadBuilder &b, Value bits) {
  int64_t sign = getElementTypeOrSelf(bits).getIntOrFloatBitWidth() - 1;
  return b.bitXor(bits, b.shift(b.binary<arith::ShRSIOp>(bits, sign), -1));
}

static void compareAsIntegers(ReduceOp op) {
  Block &body = op.getCombiner().front();
  Operation *step = body.back().getOperand(0).getDefiningOp();
  if (op.getNumResults() != 1 || !op.commutesExactly() ||
      !isa<arith::MaxNumFOp, arith::MinNumFOp>(step))
    return;
  bool isMax = isa<arith::MaxNumFOp>(step);
  Value source = op.getSources().front();
  Type real = getElementTypeOrSelf(source);
  int64_t width = real.getIntOrFloatBitWidth();

  ThreadBuilder b(op);
  Value keys = flipNegatives(b, b.asInteger(source));
  Value loser = b.integer(keys.getType(), isMax ? llvm::minIntN(width) : llvm::maxIntN(width));
  keys = b.select(arith::CmpFOp::create(b, arith::CmpFPredicate::UNO, source, source), loser, keys);
  auto extreme = ReduceOp::create(b, keys, op.getAxis());
  op->replaceAllUsesWith(ValueRange(b.reinterpret(flipNegatives(b, extreme.getResult(0)), real)));
  op.erase();

  Type key = getElementTypeOrSelf(keys);
  Block *pair = b.createBlock(&extreme.getCombiner(), {}, {key, key}, {b.getLoc(), b.getLoc()});
  Value first = pair->getArgument(0), second = pair->getArgument(1);
  YieldOp::create(b, isMax ? b.binary<arith::MaxSIOp>(first, second)
                           : b.binary<arith::MinSIOp>(first, second));
}

namespace {
struct CompareAsIntegers : impl::CompareAsIntegersBase<CompareAsIntegers> {
  void runOnOperation() override { getOperation().walk(compareAsIntegers); }
};
} // namespace

} // namespace nereid::ir
