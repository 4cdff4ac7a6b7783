// Puts the layouts that Groups.h has chosen into the types, with conversions where they disagree.

#include "Untying.h"
#include "nereid/Dialect/Kernel.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace nereid::ir {
#define GEN_PASS_DEF_ASSIGNLAYOUTS
#include "nereid/Transforms/Passes.h.inc"

static WalkResult requireDemand(Operation *op) {
  bool hasBlock =
      llvm::any_of(op->getOperands(), isBlock) || llvm::any_of(op->getResults(), isBlock);
  if (hasBlock && !isControlFlow(op) && !layoutDemandOf(op))
    return op->emitOpError("doesn't say which layouts it needs");
  return WalkResult::advance();
}

namespace {

class Assignment {
public:
  explicit Assignment(const Grouping &grouping) : grouping(grouping) {}

  void run() {
    for (Grouping::Member member : grouping.members())
      if (auto value = dyn_cast<Value>(member))
        value.setType(grouping.layoutOf(member).applyTo(value.getType()));

    // A link's part must be in the layout that its whole implies, so conversions go on that side.
    DenseMap<OpOperand *, Layout> operandLayouts;
    for (const Link &link : grouping.links) {
      Layout implied =
          grouping.groups[link.whole].layout.value_or(Layout()).select(link.relation.bits);
      if (link.relation.partIsResult)
        produceIn(link.op, implied);
      else
        for (OpOperand &use : link.op->getOpOperands())
          operandLayouts[&use] = implied;
    }
    for (const Group &group : grouping.groups)
      for (DotOp product : group.products)
        produceIn(product,
                  operandLayouts[&product.getAddendMutable()] = grouping.layoutOfSum(product));
    for (Operation *op : grouping.placed)
      for (OpOperand &use : op->getOpOperands())
        if (isBlock(use.get()))
          require(use, operandLayouts.lookup_or(&use, grouping.layoutOf(&use)));

    // Backwards, so that all of an op's users have made their demands.
    SmallVector<Operation *> formulas;
    grouping.kernel->walk([&](Operation *op) {
      if (grouping.recomputable.contains(op))
        formulas.push_back(op);
    });
    for (Operation *formula : llvm::reverse(formulas))
      recompute(formula);
    for (Operation *formula : llvm::reverse(formulas))
      formula->erase();
  }

private:
  /// Makes `use` see its block in `layout`. A recomputable block is only noted, for `recompute`.
  void require(OpOperand &use, const Layout &layout) {
    RankedTensorType type = layout.applyTo(use.get().getType());
    if (Operation *formula = use.get().getDefiningOp(); grouping.recomputable.contains(formula)) {
      demands[formula][type.getEncoding()].push_back(&use);
    } else if (use.get().getType() != type) {
      OpBuilder builder(use.getOwner());
      use.set(ConvertLayoutOp::create(builder, use.getOwner()->getLoc(), type, use.get()));
    }
  }

  /// Replaces a recomputable op with a copy for each layout that its users need.
  void recompute(Operation *formula) {
    OpBuilder builder(formula);
    auto wanted = std::move(demands[formula]);
    for (auto &[encoding, uses] : wanted) {
      Operation *copy = builder.clone(*formula);
      for (Value result : copy->getResults())
        result.setType(cast<RankedTensorType>(result.getType()).cloneWithEncoding(encoding));
      if (auto constant = dyn_cast<arith::ConstantOp>(copy))
        constant.setValueAttr(cast<DenseElementsAttr>(constant.getValue())
                                  .reshape(cast<ShapedType>(constant.getType())));
      for (OpOperand *use : uses)
        use->set(copy->getResult(cast<OpResult>(use->get()).getResultNumber()));

      Layout layout = Layout::of(copy->getResult(0).getType(), grouping.teamBits);
      if (std::optional<BitRelation> relation = relationOf(copy))
        layout = relation->partIsResult ? layoutOfWhole(layout, *relation)
                                        : layout.select(relation->bits);
      for (OpOperand &use : copy->getOpOperands())
        if (isBlock(use.get()))
          require(use, layout);
    }
  }

  /// Lets `op` make its results in `layout`, from which they are converted to their own.
  static void produceIn(Operation *op, const Layout &layout) {
    OpBuilder builder(op->getBlock(), ++op->getIterator());
    for (Value result : op->getResults()) {
      if (result.getType() == layout.applyTo(result.getType()))
        continue;
      auto moved = ConvertLayoutOp::create(builder, result.getLoc(), result.getType(), result);
      result.replaceAllUsesExcept(moved, moved);
      result.setType(layout.applyTo(result.getType()));
    }
  }

  const Grouping &grouping;
  DenseMap<Operation *, llvm::SmallMapVector<Attribute, SmallVector<OpOperand *>, 1>> demands;
};

struct AssignLayouts : impl::AssignLayoutsBase<AssignLayouts> {
  using Base::Base;

  void runOnOperation() override {
    int team = threads / partsOf(getOperation());
    setMapping(getOperation(), {team, threadBlockSize});
    if (failed(mappingOf(getOperation())) || getOperation().walk(requireDemand).wasInterrupted())
      return signalPassFailure();
    if (team > threadBlockSize && hasProducts(getOperation())) {
      emitError(getOperation().getLoc(),
                "a team with a matrix product is one thread block: share turns first");
      return signalPassFailure();
    }
    if (forGpu && std::min<int>(team, threadBlockSize) >= kWarpSize &&
        hasProducts(getOperation())) {
      setMatrixUnits(getOperation());
      if (withStmatrix)
        setStoresMatrices(getOperation());
    }

    int teamBits = int(llvm::Log2_32(team));
    bool multiplies = hasProducts(getOperation());
    if (multiplies)
      separateBroadcasts(getOperation());
    std::optional<Grouping> grouping(std::in_place, getOperation(), teamBits);
    // Beside a product, registers are dearer than barriers, so broadcasts convert.
    if (multiplies ? reloadForCopies(*grouping) : reloadForBroadcasts(*grouping))
      grouping.emplace(getOperation(), teamBits);
    auto cuts = llvm::map_to_vector(grouping->findMisfits(), cutOff);
    if (!cuts.empty())
      grouping.emplace(getOperation(), teamBits);
    Assignment(*grouping).run();
    for (ConvertLayoutOp cut : cuts) {
      if (cut.getSource().getType() == cut.getType()) {
        cut.replaceAllUsesWith(cut.getSource());
        cut.erase();
      }
    }
  }
};

} // namespace
} // namespace nereid::ir
