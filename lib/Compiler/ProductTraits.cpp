#include "Traits.h"
#include "nereid/Analysis/Boxes.h"
#include "nereid/Analysis/Lookahead.h"
#include "nereid/Analysis/Programs.h"
#include "nereid/Analysis/Recurrences.h"
#include "nereid/Dialect/Kernel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace nereid::ir;

namespace nereid::compiler {

static int wordsOf(DotOp product) {
  return int(elementCount(product.getType()) * elementBytes(product.getType()) / 4);
}

/// Whether an integer is the same in all programs, by following from the launch's arguments and
/// what they point to.
static bool isOfLaunch(Value value, int depth = 0) {
  constexpr int kDeepest = 8;
  Operation *op = value.getDefiningOp();
  if (!op)
    return isa<FunctionOpInterface>(value.getParentBlock()->getParentOp());
  return depth < kDeepest && (isElementwiseOrConstant(op) || isa<HintOp, LoadOp>(op)) &&
         llvm::all_of(op->getOperands(), [&](Value v) { return isOfLaunch(v, depth + 1); });
}

/// Whether all programs have this bound, except those that have nothing to do.
static bool isOfLaunchOrZero(Value bound) {
  auto choice = bound.getDefiningOp<arith::SelectOp>();
  return isOfLaunch(choice && matchPattern(choice.getFalseValue(), m_Zero()) ? choice.getTrueValue()
                                                                             : bound);
}

/// How a box lies on the L2's lines. Rows of `n` halves start on them if 64 divides `n`.
static void describeRows(const Box &box, int elementBytes, unsigned arguments, Traits &traits) {
  constexpr uint64_t kRound = 1 << 10;
  SmallVector<uint64_t> values(arguments, kRound);
  int64_t rowBytes = elementBytes << box.axes[0].bits.size();
  if (box.axes[1].bits.empty() || box.stride.evaluate(values) == rowBytes)
    return;
  auto startsOnLines = [&] { return box.stride.evaluate(values) % kLineBytes == 0; };
  traits.hasShortRows |= rowBytes < kLineBytes;
  if (!startsOnLines()) {
    traits.straddles = true;
    return;
  }
  for (auto [number, value] : llvm::enumerate(values)) {
    for (value = 1; value < kLineBytes && !startsOnLines();)
      value *= 2;
    if (value > 1)
      traits.lineDivisors.emplace_back(number, value);
    value = kRound;
  }
}

/// Of the loop of products that loads the most.
static void describeLoop(scf::ForOp loop, ArrayRef<AccessOpInterface> reads, Traits &traits) {
  llvm::SmallSetVector<Value, 4> held;
  DenseSet<Value> computed; // From a product of the same turn.
  traits.sumRows = INT32_MAX;
  loop.walk([&](Operation *op) {
    if (isa<DotOp>(op) ||
        llvm::any_of(op->getOperands(), [&](Value v) { return computed.contains(v); }))
      computed.insert_range(
          (op->hasTrait<OpTrait::IsTerminator>() ? op->getParentOp() : op)->getResults());
    auto product = dyn_cast<DotOp>(op);
    if (!product)
      return;
    traits.sumRows = std::min(traits.sumRows, int(product.getType().getShape().end()[-2]));
    traits.chains |= computed.contains(product.getLeft());
    if (!product.getAddend().getDefiningOp<DotOp>())
      traits.loopWords += wordsOf(product);
    for (Value operand :
         op->getOperands().drop_back().drop_front(computed.contains(product.getLeft()))) {
      while (isa_and_present<TransposeOp, ReshapeOp, HintOp>(operand.getDefiningOp()))
        operand = operand.getDefiningOp()->getOperand(0);
      if (!llvm::is_contained(reads, operand.getDefiningOp()))
        held.insert(operand);
    }
  });
  for (Value operand : held)
    traits.heldBytes += int(elementCount(operand.getType())) * elementBytes(operand.getType());

  auto kernel = loop->getParentOfType<FunctionOpInterface>();
  StrideAnalysis strides(kernel);
  BoxAnalysis boxes(kernel, strides);
  traits.isRegular = llvm::all_of(loop->getOperands().take_front(3), isOfLaunchOrZero);
  for (AccessOpInterface read : reads) {
    std::optional<Box> box = boxes.of(cast<LoadOp>(*read));
    traits.isRegular &= box.has_value();
    if (box)
      describeRows(*box, read.getElementBytes(), kernel.getNumArguments(), traits);
  }
  auto isInLoop = [&](DotOp some) {
    return loop->isAncestor(some) ? WalkResult::advance() : WalkResult::interrupt();
  };
  traits.mayPersist = loop->getParentOp() == kernel && !kernel->walk(isInLoop).wasInterrupted() &&
                      areProgramsInterchangeable(kernel);
}

void describeProducts(Operation *kernel, Traits &traits) {
  kernel->walk(
      [&](DotOp product) { traits.sumWords = std::max(traits.sumWords, wordsOf(product)); });
  if (traits.sumWords == 0)
    return;
  AccessAnalysis analysis(kernel);
  scf::ForOp busiest;
  Lookahead ofBusiest;
  kernel->walk([&](scf::ForOp loop) {
    int64_t bytes = 0;
    Lookahead ahead = findLookahead(loop, analysis);
    for (AccessOpInterface load : ahead.reads)
      bytes += bytesOf(load);
    if (bytes > traits.stageBytes) {
      busiest = loop;
      ofBusiest = std::move(ahead);
      traits.stageBytes = int(std::min<int64_t>(bytes, INT32_MAX));
    }
  });
  if (busiest)
    describeLoop(busiest, ofBusiest.reads, traits);
  traits.maySplit =
      llvm::any_of(findSharedLoops(kernel->getRegion(0).front(), analysis), [](scf::ForOp loop) {
        std::optional<APInt> turns = loop.getStaticTripCount();
        return !turns || turns->uge(2 * leastSharedTurns(loop));
      });
}

} // namespace nereid::compiler
