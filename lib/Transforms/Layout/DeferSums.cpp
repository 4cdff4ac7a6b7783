// A loop that adds up sums needn't let its threads meet in each turn:
//
//     for ...:                          for ...:
//         total += sum(x)                   own += the sum of this thread's part of x
//                                       total += sum(own)
//
// The same holds for an online softmax's `total * exp(top - new_top) + sum(x)`.

#include "Products/Cursor.h"
#include "nereid/Analysis/Recurrences.h"
#include "nereid/Dialect/Kernel.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace nereid::ir {

#define GEN_PASS_DEF_DEFERSUMS
#include "nereid/Transforms/Passes.h.inc"

/// Whether a factor is `exp(top - maximum(top, ...))`. An infinite one would make a thread's sum of
/// zero NaN.
static bool isFade(Value factor) {
  while (isa_and_present<ViewOpInterface>(factor.getDefiningOp()))
    factor = factor.getDefiningOp()->getOperand(0);
  Operation *power = factor.getDefiningOp();
  auto fall = isa_and_present<math::ExpOp, math::Exp2Op>(power)
                  ? power->getOperand(0).getDefiningOp<arith::SubFOp>()
                  : nullptr;
  if (!fall)
    return false;
  // Kernels put another number in place of a maximum that is still minus infinity.
  Value peak = fall.getRhs();
  if (auto choice = peak.getDefiningOp<arith::SelectOp>())
    if (auto test = choice.getCondition().getDefiningOp<arith::CmpFOp>();
        test && test.getPredicate() == arith::CmpFPredicate::OGT &&
        test.getLhs() == choice.getTrueValue() && matchPattern(test.getRhs(), m_NegInfFloat()))
      peak = test.getLhs();
  auto maximum = peak.getDefiningOp<arith::MaxNumFOp>();
  return maximum && llvm::is_contained(maximum->getOperands(), fall.getLhs());
}

namespace {

/// `next = carried * fade + sum`, where nothing else uses these.
class Deferral {
public:
  static std::optional<Deferral> find(scf::ForOp loop, unsigned number, int teamBits) {
    Value carried = loop.getRegionIterArg(number);
    Operation *next = loop.getYieldedValues()[number].getDefiningOp();
    if (!isa_and_present<arith::AddFOp, arith::AddIOp>(next) || !next->hasOneUse() ||
        !carried.hasOneUse() || elementBytes(carried.getType()) < 4)
      return std::nullopt;
    for (int side : {0, 1}) {
      auto sum = next->getOperand(side).getDefiningOp<ReduceOp>();
      Value rest = next->getOperand(1 - side), fade;
      if (auto faded = rest.getDefiningOp<arith::MulFOp>();
          faded && faded->hasOneUse() && llvm::is_contained(faded->getOperands(), carried))
        fade = faded->getOperand(faded.getLhs() == carried);
      if (sum && sum->getParentOp() == loop && sum->hasOneUse() &&
          combinesBy<arith::AddFOp, arith::AddIOp>(sum) && (fade ? isFade(fade) : rest == carried))
        return Deferral(sum, next, rest, fade, teamBits);
    }
    return std::nullopt;
  }

  bool crosses(int first) { return sum.crossesThreads(first, teamBits); }

  void apply(scf::ForOp &loop, unsigned number) {
    Value own = sumInRegisters();
    b.setInsertionPoint(loop);
    bool isFloat = isa<arith::AddFOp>(next);
    Value before = carry(loop, isFloat ? b.real(own.getType(), -0.0) : b.zero(own.getType()))[0];
    b.setInsertionPoint(next);
    if (fade)
      before = repeat(rest.getDefiningOp(), before, spread(fade, own.getType()));
    carryOn(loop, repeat(next, before, own));

    b.setInsertionPointAfter(loop);
    Value total = loop.getResult(number);
    Value whole = repeat(next, total, reduce(loop.getResults().back(), sum.getAxis()));
    total.replaceAllUsesExcept(whole, whole.getDefiningOp());
    next->getResult(0).replaceAllUsesWith(
        next->getOperand(next->getOperand(0) == sum.getResult(0)));
    next->erase();
    sum.erase();
  }

private:
  Deferral(ReduceOp sum, Operation *next, Value rest, Value fade, int teamBits)
      : sum(sum), next(next), rest(rest), fade(fade), teamBits(teamBits), b(sum) {}

  /// An op of the same kind, on other operands.
  Value repeat(Operation *model, Value first, Value second) {
    Operation *copy = b.clone(*model);
    copy->setOperands({first, second});
    copy->getResult(0).setType(first.getType());
    return copy->getResult(0);
  }

  Value reshape(Value block, ArrayRef<int64_t> shape) {
    return ReshapeOp::create(b, cast<RankedTensorType>(block.getType()).clone(shape), block);
  }

  Value reduce(Value block, unsigned axis) {
    auto copy = ReduceOp::create(b, block, axis);
    IRMapping arguments;
    sum.getCombiner().cloneInto(&copy.getCombiner(), arguments);
    Value result = copy.getResult(0);
    if (isa<TensorType>(result.getType()))
      result.setType(Layout::of(block.getType(), teamBits)
                         .select(copy.getLayoutDemand().relation.value_or(BitRelation()).bits)
                         .applyTo(result.getType()));
    return result;
  }

  /// The source without those bits of the axis that number registers.
  Value sumInRegisters() {
    Value block = sum.getSources().front();
    auto shape = llvm::to_vector(cast<RankedTensorType>(block.getType()).getShape());
    Layout layout = Layout::of(block.getType(), teamBits);
    BitMap axis = bitsOfAxis(block.getType(), sum.getAxis());
    for (int bit : llvm::reverse(axis)) {
      if (layout.threadBitOf(bit) != kNoBit)
        continue;
      int64_t below = int64_t(1) << bit;
      block = reduce(reshape(block, {elementCount(block.getType()) / below / 2, 2, below}), 1);
      shape[sum.getAxis()] /= 2;
    }
    return reshape(block, shape);
  }

  /// Repeats what has the sum's shape along the axis.
  Value spread(Value value, Type type) {
    if (!isa<TensorType>(value.getType()))
      return SplatOp::create(b, type, value);
    auto shape = llvm::to_vector(cast<RankedTensorType>(type).getShape());
    shape[sum.getAxis()] = 1;
    return BroadcastOp::create(b, type, reshape(value, shape));
  }

  ReduceOp sum;
  Operation *next;
  Value rest, fade;
  int teamBits;
  ThreadBuilder b;
};

struct DeferSums : impl::DeferSumsBase<DeferSums> {
  void runOnOperation() override {
    FailureOr<Mapping> mapping = mappingOf(getOperation());
    if (failed(mapping))
      return signalPassFailure();
    if (ir::isReproducible(getOperation()))
      return;
    int teamBits = int(llvm::Log2_32(mapping->threads));
    // Beside a product, registers are dearer than shuffles.
    int first = hasProducts(getOperation()) ? kLaneBits : 0;
    getOperation().walk([&](scf::ForOp loop) {
      for (unsigned number : llvm::seq(loop.getNumResults()))
        if (auto deferral = Deferral::find(loop, number, teamBits);
            deferral && deferral->crosses(first))
          deferral->apply(loop, number);
    });
  }
};

} // namespace

} // namespace nereid::ir
