//     for i in range(0, edge, 64):              for i in range(0, end, 64):
//         s = dot(q, load(k + i))                   s = dot(q, load(k + i))
//         total = f(s, total)                       if i >= edge:
//     for i in range(edge, end, 64):                    s = where(seen, s, -inf)
//         s = dot(q, load(k + i))                   total = f(s, total)
//         s = where(seen, s, -inf)
//         total = f(s, total)
//
// The bodies are compared backwards from what they yield. Two values are alike if the same op makes
// them, and otherwise a branch chooses between them.

#include "nereid/Analysis/Strides.h"
#include "nereid/Dialect/BlockOps.h"
#include "nereid/Dialect/Rewriting.h"
#include "nereid/Dialect/ThreadBuilder.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace nereid::ir {

#define GEN_PASS_DEF_MERGELOOPS
#include "nereid/Transforms/Passes.h.inc"

static Value withoutHints(Value value) {
  while (auto hint = value.getDefiningOp<HintOp>())
    value = hint.getSource();
  return value;
}

namespace {

class LoopMerger {
public:
  LoopMerger(scf::ForOp first, scf::ForOp second) : first(first), second(second) {}

  /// Whether the second is the first, with only more arithmetic on floats here and there.
  bool match() {
    twins.map(second.getInductionVar(), first.getInductionVar());
    for (auto [init, carried] : llvm::zip(second.getInitArgs(), second.getRegionIterArgs())) {
      auto result = dyn_cast<OpResult>(init);
      if (!result || result.getOwner() != first || !result.hasOneUse())
        return false;
      twins.map(carried, first.getRegionIterArg(result.getResultNumber()));
    }
    if (first.getNumResults() != second.getNumResults())
      return false;
    for (auto [init, next] : llvm::zip(second.getInitArgs(), second.getYieldedValues()))
      if (!pair(first.getYieldedValues()[cast<OpResult>(init).getResultNumber()], next))
        return false;
    // All that isn't arithmetic must be in both, and all extra arithmetic must have its operands.
    return llvm::all_of(second.getBody()->without_terminator(),
                        [&](Operation &op) { return paired.contains(&op) || isArithmetic(&op); }) &&
           llvm::all_of(first.getBody()->without_terminator(),
                        [&](Operation &op) { return paired.contains(&op); }) &&
           llvm::all_of(detours,
                        [&](auto detour) { return isAvailable(detour.second, detour.first); });
  }

  void merge() {
    first->moveBefore(second);
    ThreadBuilder b(first);
    Value edge = first.getUpperBound();
    first.setLowerBound(b.binary<arith::MinSIOp>(first.getLowerBound(), edge));
    first.setUpperBound(b.binary<arith::MaxSIOp>(second.getUpperBound(), edge));
    for (auto [plain, longer] : detours) {
      b.setInsertionPointAfterValue(plain);
      Value isLate =
          arith::CmpIOp::create(b, arith::CmpIPredicate::sge, first.getInductionVar(), edge);
      auto branch = scf::IfOp::create(b, plain.getType(), isLate, /*withElseRegion=*/true);
      plain.replaceAllUsesWith(branch.getResult(0));
      IRMapping copies = twins;
      b.setInsertionPointToStart(branch.thenBlock());
      scf::YieldOp::create(b, recompute(b, longer, copies, [&](Value v) { return isInSecond(v); }));
      b.setInsertionPointToStart(branch.elseBlock());
      scf::YieldOp::create(b, plain);
    }
    second->replaceAllUsesWith(second.getInitArgs());
    second.erase();
  }

private:
  static bool isArithmetic(Operation *op) {
    return isElementwiseOrConstant(op) || isa<ViewOpInterface, ArangeOp>(op);
  }

  static bool areAlike(Operation *a, Operation *b) {
    auto anyValues = [](Value, Value) { return success(); };
    return a->getNumRegions() == 0
               ? OperationEquivalence::isEquivalentTo(a, b, anyValues, nullptr,
                                                      OperationEquivalence::IgnoreLocations)
               : isa<ReduceOp>(a) && a->getName() == b->getName() &&
                     a->getPropertiesAsAttribute() == b->getPropertiesAsAttribute() &&
                     OperationEquivalence::isRegionEquivalentTo(
                         &a->getRegion(0), &b->getRegion(0), OperationEquivalence::IgnoreLocations);
  }

  bool isInSecond(Value value) { return value.getParentBlock() == second.getBody(); }

  /// Whether `late` in the second loop stands for `early` in the first.
  bool pair(Value early, Value late) {
    if (twins.contains(late) || !isInSecond(late))
      return twins.lookupOrDefault(late) == early && !detours.contains(early);
    if (detours.contains(early))
      return detours[early] == late;
    Operation *a = early.getDefiningOp(), *b = late.getDefiningOp();
    if (!a || a->getBlock() != first.getBody() || paired.contains(a) || b->getNumResults() != 1)
      return false;
    if (areAlike(a, b))
      return pairOps(a, b);
    // The second may have gone on from the same value.
    if (early.getType() != late.getType() || !isa<FloatType>(getElementTypeOrSelf(early)))
      return false;
    for (Value from = late;
         isInSecond(from) && from.getDefiningOp() && isArithmetic(from.getDefiningOp());) {
      auto operands = from.getDefiningOp()->getOperands();
      auto next = llvm::find_if(
          operands, [&](Value v) { return v.getType() == early.getType() && isInSecond(v); });
      if (next == operands.end())
        return false;
      from = *next;
      if (from.getDefiningOp() && !twins.contains(from) && areAlike(a, from.getDefiningOp()))
        return pairOps(a, from.getDefiningOp()) && detours.try_emplace(early, late).second;
    }
    return false;
  }

  bool pairOps(Operation *a, Operation *b) {
    for (auto [early, late] : llvm::zip_equal(a->getOperands(), b->getOperands()))
      if (!pair(early, late))
        return false;
    twins.map(b->getResults(), a->getResults());
    paired.insert_range(std::array{a, b});
    return true;
  }

  /// Whether `late` can be computed right after `early` is.
  bool isAvailable(Value late, Value early) {
    if (!isInSecond(late) || !seen.insert({late, early}).second)
      return true;
    if (Value twin = twins.lookupOrNull(late))
      return twin == early || isa<BlockArgument>(twin) ||
             (!detours.contains(twin) &&
              twin.getDefiningOp()->isBeforeInBlock(early.getDefiningOp()));
    return llvm::all_of(late.getDefiningOp()->getOperands(),
                        [&](Value v) { return isAvailable(v, early); });
  }

  scf::ForOp first, second;
  IRMapping twins; ///< From the second loop's values to the first's.
  DenseSet<Operation *> paired;
  /// A value of the first loop, and what the second uses in its place.
  llvm::SmallMapVector<Value, Value, 2> detours;
  DenseSet<std::pair<Value, Value>> seen;
};

struct MergeLoops : impl::MergeLoopsBase<MergeLoops> {
  void runOnOperation() override {
    SmallVector<std::pair<scf::ForOp, scf::ForOp>> pairs;
    getOperation().walk([&](scf::ForOp loop) {
      if (scf::ForOp next = hasProducts(loop) ? findSequel(loop) : nullptr;
          next && (pairs.empty() || pairs.back().second != loop))
        pairs.emplace_back(loop, next);
    });
    bool changed = false;
    for (auto [loop, next] : pairs) {
      if (LoopMerger merger(loop, next); merger.match()) {
        merger.merge();
        changed = true;
      }
    }
    if (!changed)
      markAllAnalysesPreserved();
  }

  /// The loop that goes on with the same steps from where this one ends.
  scf::ForOp findSequel(scf::ForOp loop) {
    Operation *op = loop->getNextNode();
    while (!isa<scf::ForOp>(op) && op->getNumRegions() == 0 && isPure(op) && op->getNextNode())
      op = op->getNextNode();
    auto next = dyn_cast<scf::ForOp>(op);
    APInt step;
    if (!next || loop.getUnsignedCmp() || next.getUnsignedCmp() ||
        loop.getStep() != next.getStep() ||
        withoutHints(loop.getUpperBound()) != withoutHints(next.getLowerBound()) ||
        !matchPattern(loop.getStep(), m_ConstantInt(&step)) || !step.isPowerOf2())
      return {};
    auto isOnStep = [&](Value bound) {
      return getAnalysis<StrideAnalysis>().provenOf(bound).zeros >= int(step.logBase2());
    };
    return isOnStep(loop.getLowerBound()) && isOnStep(loop.getUpperBound()) ? next : nullptr;
  }
};

} // namespace

} // namespace nereid::ir
