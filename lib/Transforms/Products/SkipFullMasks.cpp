// In a loop of products, a mask on the scores matters only in the turns at an edge or on the
// diagonal, and costs two instructions for each element in all of them. So each turn asks first:
//
//     s = where(keys <= queries, s, -inf)        if last key > first query:
//                                                    s = where(keys <= queries, s, -inf)

#include "Corners.h"
#include "nereid/Analysis/Recomputable.h"
#include "nereid/Dialect/BlockOps.h"
#include "nereid/Dialect/Rewriting.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace nereid::ir {

#define GEN_PASS_DEF_SKIPFULLMASKS
#include "nereid/Transforms/Passes.h.inc"

namespace {

struct SkipFullMasks : impl::SkipFullMasksBase<SkipFullMasks> {
  using Base::Base;

  /// `low < high`, or `low <= high`.
  struct Bound {
    Value low, high;
    bool mayTouch;
  };

  void runOnOperation() override {
    constexpr int kLeastElements = 16;
    SmallVector<std::pair<arith::SelectOp, SmallVector<Bound>>> found;
    getOperation().walk([&](arith::SelectOp choice) {
      SmallVector<Bound> bounds;
      if (isa<scf::ForOp>(choice->getParentOp()) &&
          isa<FloatType>(getElementTypeOrSelf(choice.getType())) &&
          elementCount(choice.getType()) >= kLeastElements * int64_t(threads) &&
          isa<TensorType>(choice.getCondition().getType()) && hasProducts(choice->getParentOp()) &&
          choice.getCondition().getParentBlock() == choice->getBlock() &&
          !getAnalysis<RecomputableAnalysis>().isData(choice.getCondition()) &&
          findBounds(choice.getCondition(), bounds))
        found.emplace_back(choice, bounds);
    });
    if (found.empty())
      return markAllAnalysesPreserved();
    for (auto &[choice, bounds] : found)
      skip(choice, bounds);
    eraseDeadOps(getOperation());
  }

  /// Whether the mask is on wherever all of these hold.
  bool findBounds(Value mask, SmallVector<Bound> &bounds) {
    using enum CmpIPredicate;
    constexpr size_t kMostBounds = 8;
    Operation *op = mask.getDefiningOp();
    if (isa_and_present<ViewOpInterface, arith::AndIOp>(op) && !isa<SplatOp>(op))
      return bounds.size() < kMostBounds &&
             llvm::all_of(op->getOperands(), [&](Value part) { return findBounds(part, bounds); });
    auto cmp = dyn_cast_if_present<arith::CmpIOp>(op);
    if (!cmp || !llvm::is_contained({slt, sle, sgt, sge}, cmp.getPredicate()))
      return false;
    bool isBelow = cmp.getPredicate() <= sle;
    bounds.push_back({cmp->getOperand(!isBelow), cmp->getOperand(isBelow),
                      llvm::is_contained({sle, sge}, cmp.getPredicate())});
    return llvm::all_of(cmp->getOperands(), [&](Value side) {
      return Corners::rises(side, getAnalysis<StrideAnalysis>());
    });
  }

  void skip(arith::SelectOp choice, ArrayRef<Bound> bounds) {
    ThreadBuilder b(choice);
    Corners corners;
    Value isFull = b.boolean(true);
    for (auto [low, high, mayTouch] : bounds)
      isFull =
          b.bitAnd(isFull, corners.areApart(b, low, high, mayTouch, getAnalysis<StrideAnalysis>()));
    auto branch = scf::IfOp::create(b, choice.getType(), isFull, /*withElseRegion=*/true);
    choice->replaceAllUsesWith(branch);
    b.setInsertionPointToStart(branch.thenBlock());
    scf::YieldOp::create(b, choice.getTrueValue());
    b.setInsertionPointToStart(branch.elseBlock());
    IRMapping copies;
    // What a turn computes for the mask is copied, so that it isn't live outside the branch.
    recompute(b, choice.getCondition(), copies, [turn = choice->getBlock()](Value v) {
      return isa<TensorType>(v.getType()) && v.getParentBlock() == turn;
    });
    scf::YieldOp::create(b, b.clone(*choice, copies)->getResults());
  }
};

} // namespace

} // namespace nereid::ir
