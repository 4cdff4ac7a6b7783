#include "nereid/Analysis/Programs.h"
#include "nereid/Analysis/Dependence.h"
#include "nereid/Analysis/Search.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace nereid::ir {

bool areProgramsInterchangeable(Operation *kernel) {
  auto isTie = [](Operation *op) {
    auto assembly = dyn_cast<AssemblyOp>(op);
    return isa<AssertOp, PrintOp>(op) || isPollingLoop(op) ||
           (assembly && (assembly.getConduct().seesThreads || !isPure(op)));
  };
  return !anyOpIn(kernel, isTie);
}

static double slopeOf(Value value, int depth = 0) {
  using namespace arith;
  constexpr int kDeepest = 10;
  Operation *op = value.getDefiningOp();
  if (auto id = dyn_cast_if_present<ProgramIdOp>(op))
    return id.getAxis() == 0;
  if (!op || op->getNumOperands() == 0 || depth > kDeepest)
    return 0;
  auto of = [&](int operand) { return slopeOf(op->getOperand(operand), depth + 1); };
  if (isa<HintOp, ExtSIOp, TruncIOp>(op))
    return of(0);
  if (isa<AddIOp, SubIOp>(op))
    return of(0) + (isa<AddIOp>(op) ? of(1) : -of(1));
  APInt known;
  bool isKnown = matchPattern(op->getOperands().back(), m_ConstantInt(&known));
  if (isa<MaxSIOp, MinSIOp>(op))
    return isa<MinSIOp>(op) && isKnown && known.isNonPositive() ? 0 : of(0) != 0 ? of(0) : of(1);
  if (!isKnown || known.isZero() || !isa<MulIOp, DivSIOp>(op))
    return 0;
  return isa<MulIOp>(op) ? of(0) * known.signedRoundToDouble()
                         : of(0) / known.signedRoundToDouble();
}

double growthOfTurns(Operation *kernel) {
  double growth = 0;
  kernel->walk([&](scf::ForOp loop) {
    if (APInt step; hasProducts(loop) && matchPattern(loop.getStep(), m_ConstantInt(&step)) &&
                    step.isStrictlyPositive())
      growth += (slopeOf(loop.getUpperBound()) - slopeOf(loop.getLowerBound())) /
                step.signedRoundToDouble();
  });
  return growth;
}

} // namespace nereid::ir
