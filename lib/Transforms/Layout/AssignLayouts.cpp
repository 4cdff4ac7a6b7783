#include "Coalescing.h"
#include "Networks.h"
#include "Products/Fragments.h"
#include "nereid/Analysis/Recomputable.h"
#include "nereid/Dialect/BlockOps.h"
#include "nereid/Dialect/Kernel.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "llvm/ADT/IntEqClasses.h"

using namespace mlir;

namespace nereid::ir {
#define GEN_PASS_DEF_ASSIGNLAYOUTS
#include "nereid/Transforms/Passes.h.inc"

static bool isBlock(Value value) { return isa<RankedTensorType>(value.getType()); }

static bool isLoaded(Value block) {
  auto cut = block.getDefiningOp<ConvertLayoutOp>();
  return (cut ? Value(cut.getSource()) : block).getDefiningOp<LoadOp>();
}

static std::optional<BitRelation> relationOf(Operation *op) {
  return layoutDemandOf(op).value_or(LayoutDemand()).relation;
}

static WalkResult requireDemand(Operation *op) {
  bool hasBlock =
      llvm::any_of(op->getOperands(), isBlock) || llvm::any_of(op->getResults(), isBlock);
  if (hasBlock && !isControlFlow(op) && !layoutDemandOf(op))
    return op->emitOpError("doesn't say which layouts it needs");
  return WalkResult::advance();
}

/// The layout of the whole in which a part that is just as large has the layout `part`.
static Layout layoutOfWhole(const Layout &part, const BitRelation &relation) {
  BitMap inverse(relation.bits.size());
  for (auto [bit, whole] : llvm::enumerate(relation.bits))
    inverse[whole] = int(bit);
  return part.select(inverse);
}

namespace {

/// Blocks of one size that share a layout.
struct Group {
  int indexBits = 0;
  SmallVector<AccessOpInterface> accesses;
  SmallVector<int> steps;      ///< For each index bit, a sorting network's steps across it.
  Value input;                 ///< The result of a network, if the group goes on from one.
  SmallVector<DotOp> products; ///< Those whose sums are in the group.
  bool isChained = false; ///< It is, or follows from, a left operand that comes from a product.
  AssertOp check;         ///< A bounds check of a formula, which is then all of the group.
  SmallVector<unsigned> links;
  std::optional<Layout> layout;
};

/// An op between two groups, which is free if their layouts agree.
struct Link {
  Operation *op;
  BitRelation relation;
  unsigned part, whole;
};

class Assignment {
public:
  Assignment(func::FuncOp kernel, int teamBits)
      : kernel(kernel), teamBits(teamBits), recomputable(kernel), strides(kernel) {}

  void choose() {
    formGroups();
    chooseLayouts();
  }

  /// The accesses that a product's layout suits badly.
  SmallVector<AccessOpInterface> findMisfits() const {
    SmallVector<AccessOpInterface> misfits;
    for (const Group &group : groups)
      if (!group.products.empty() && group.layout)
        llvm::copy_if(group.accesses, std::back_inserter(misfits), [&](AccessOpInterface access) {
          return wastesSectors(access, *group.layout, strides);
        });
    return misfits;
  }

  void apply() { applyLayouts(); }

private:
  // The members of groups are data values, and the uses of all blocks. A use is a member by itself
  // because a recomputable block can have another layout at each.
  using Member = llvm::PointerUnion<Value, OpOperand *>;

  unsigned idOf(Member member) {
    unsigned id = ids.try_emplace(member, ids.size()).first->second;
    classes.grow(ids.size());
    return id;
  }
  void tie(Member a, Member b) {
    unsigned first = idOf(a);
    classes.join(first, idOf(b));
  }
  unsigned groupOf(Member member) const { return classes[ids.lookup(member)]; }
  Layout layoutOf(Member member) const { return groups[groupOf(member)].layout.value_or(Layout()); }

  void tieOperandsAndResults(Operation *op) {
    if (auto branch = dyn_cast<RegionBranchOpInterface>(op)) {
      RegionBranchSuccessorMapping edges;
      branch.getSuccessorOperandInputMapping(edges);
      for (auto &[use, targets] : edges)
        for (Value target : llvm::make_filter_range(targets, isBlock))
          tie(use, target);
      return;
    }
    if (isa<RegionBranchTerminatorOpInterface>(op))
      return;

    LayoutDemand demand = layoutDemandOf(op).value_or(LayoutDemand());
    Member operands, results;
    for (OpOperand &use : op->getOpOperands())
      if (isBlock(use.get()) && !llvm::is_contained(llvm::make_pointer_range(demand.free), &use))
        tie(&use, operands ? operands : operands = &use);
    for (Value result : llvm::make_filter_range(op->getResults(), isBlock))
      tie(result, results ? results : results = result);
    if (operands && results && !demand.relation)
      tie(operands, results);
  }

  /// The member that a use shares its layout with, besides those of its op.
  Member sourceOf(OpOperand &use) const {
    Value block = use.get();
    if (networkResults.contains(block))
      return &*block.use_begin();
    return recomputable.isData(block) ? Member(block) : Member(&use);
  }

  void formGroups() {
    networkResults = findNetworkResults(kernel);
    kernel.walk([&](Operation *op) {
      if (recomputable.contains(op))
        return;
      placed.push_back(op);
      for (OpOperand &use : op->getOpOperands())
        if (isBlock(use.get()))
          tie(&use, sourceOf(use));
      tieOperandsAndResults(op);
    });

    classes.compress();
    groups.resize(classes.getNumClasses());
    for (auto [member, id] : ids) {
      auto *use = dyn_cast<OpOperand *>(member);
      groups[classes[id]].indexBits =
          indexBitsOf((use ? use->get() : cast<Value>(member)).getType());
    }
    for (Group &group : groups)
      group.steps.resize(group.indexBits);
    for (Operation *op : placed) {
      if (std::optional<int> bit = pairedBit(op))
        ++groups[groupOf(&op->getOpOperand(0))].steps[*bit];
      for (Value result : op->getResults())
        if (networkResults.contains(result))
          groups[groupOf(&*result.use_begin())].input = result;
      if (auto access = dyn_cast<AccessOpInterface>(op); access && isBlock(access.getPointer()))
        groups[groupOf(&op->getOpOperand(0))].accesses.push_back(access);
      if (auto check = dyn_cast<AssertOp>(op);
          check && check.getBounds() && recomputable.contains(check.getCondition().getDefiningOp()))
        groups[groupOf(&check.getConditionMutable())].check = check;
      if (auto product = dyn_cast<DotOp>(op))
        groups[groupOf(product.getResult())].products.push_back(product);
      std::optional<BitRelation> relation = relationOf(op);
      if (!relation || !isBlock(op->getResult(0)))
        continue;
      unsigned part = groupOf(&op->getOpOperand(0)), whole = groupOf(Value(op->getResult(0)));
      if (relation->partIsResult)
        std::swap(part, whole);
      for (unsigned side : {part, whole})
        groups[side].links.push_back(links.size());
      links.push_back({op, *relation, part, whole});
    }
    for (Group &group : groups)
      for (DotOp product : group.products)
        if (Group &left = groups[groupOf(&product.getLeftMutable())];
            !left.products.empty() && !isLoaded(product.getLeft()))
          group.isChained = left.isChained = true;
  }

  /// The layout of a product's sum. It is its group's, unless that suits only another product.
  Layout layoutOfSum(DotOp op) const {
    const Group &group = groups[groupOf(op.getResult())];
    Product product(op);
    return group.layout && product.accepts(*group.layout)
               ? *group.layout
               : product.layOutSum(teamBits, group.isChained);
  }

  /// The layout that makes one of the group's links free, if a neighbour at least as large has one.
  std::optional<Layout> inheritedLayout(unsigned group) const {
    if (groups[group].input && groups[group].accesses.empty())
      return groups[groupOf(groups[group].input)].layout;
    for (unsigned index : groups[group].links) {
      const Link &link = links[index];
      const Group &part = groups[link.part], &whole = groups[link.whole];
      bool isTranspose = part.indexBits == whole.indexBits;
      if (isTranspose && !groups[group].accesses.empty())
        continue;
      if (link.part == group && whole.layout)
        return whole.layout->select(link.relation.bits);
      if (isTranspose && part.layout)
        return layoutOfWhole(*part.layout, link.relation);
    }
    return std::nullopt;
  }

  /// The layout in which the accesses of a join's halves are wide, if it has none of its own.
  std::optional<Layout> layoutFromHalves(unsigned whole) const {
    if (!groups[whole].accesses.empty() || isNetwork(groups[whole].steps))
      return std::nullopt;
    for (unsigned index : groups[whole].links) {
      const Link &link = links[index];
      if (link.whole != whole || !isa<JoinOp>(link.op))
        continue;
      const Group &half = groups[link.part];
      std::optional<Layout> layout = layoutFromHalves(link.part);
      if (!half.accesses.empty())
        layout = coalescedLayout(half.steps, teamBits, half.accesses, strides);
      if (layout)
        return layout->select(
            placesOf(llvm::to_vector(llvm::seq(groups[whole].indexBits)), link.relation.bits));
    }
    return std::nullopt;
  }

  /// Threads share out the elements of a bounds check that differ, and each tests only one of a
  /// run.
  Layout layoutOfCheck(AssertOp check) const {
    Strides flags = strides.of(check.getCondition());
    Layout layout{int(flags.ofBit.size()), {}};
    for (bool isConstant : {false, true})
      for (int bit : llvm::seq(layout.indexBits))
        if (flags.isConstantOver(bit) == isConstant)
          layout.threadBits.push_back(bit);
    layout.threadBits.resize(teamBits, kNoBit);
    return layout;
  }

  void chooseLayouts() {
    auto order = llvm::to_vector(llvm::seq<unsigned>(groups.size()));
    llvm::sort(order, [&](unsigned a, unsigned b) {
      auto rank = [&](unsigned g) {
        return std::tuple(groups[g].indexBits, !groups[g].products.empty(),
                          !groups[g].accesses.empty(), ~g);
      };
      return rank(a) > rank(b);
    });
    for (unsigned index : order) {
      Group &group = groups[index];
      // FMAs can work in any layout, so the matrix units choose first.
      const DotOp *product = find_if(group.products, [](DotOp op) { return Product(op).onUnits; });
      if (group.products.empty())
        group.layout = inheritedLayout(index);
      else
        group.layout = layoutOfSum(product == group.products.end() ? group.products[0] : *product);
      if (!group.layout)
        group.layout = group.check ? layoutOfCheck(group.check) : layoutFromHalves(index);
      if (!group.layout)
        group.layout = coalescedLayout(group.steps, teamBits, group.accesses, strides);
    }
  }

  /// Makes `use` see its block in `layout`. A recomputable block is only noted, for `recompute`.
  void require(OpOperand &use, const Layout &layout) {
    RankedTensorType type = layout.applyTo(use.get().getType());
    if (Operation *formula = use.get().getDefiningOp(); recomputable.contains(formula)) {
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

      Layout layout = Layout::of(copy->getResult(0).getType(), teamBits);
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

  void applyLayouts() {
    for (Member member : llvm::make_first_range(ids))
      if (auto value = dyn_cast<Value>(member))
        value.setType(layoutOf(member).applyTo(value.getType()));

    // A link's part must be in the layout that its whole implies, so conversions go on that side.
    DenseMap<OpOperand *, Layout> operandLayouts;
    for (const Link &link : links) {
      Layout implied = groups[link.whole].layout.value_or(Layout()).select(link.relation.bits);
      if (link.relation.partIsResult)
        produceIn(link.op, implied);
      else
        for (OpOperand &use : link.op->getOpOperands())
          operandLayouts[&use] = implied;
    }
    for (const Group &group : groups)
      for (DotOp product : group.products)
        produceIn(product, operandLayouts[&product.getAddendMutable()] = layoutOfSum(product));
    for (Operation *op : placed)
      for (OpOperand &use : op->getOpOperands())
        if (isBlock(use.get()))
          require(use, operandLayouts.lookup_or(&use, layoutOf(&use)));

    // Backwards, so that all of an op's users have made their demands.
    SmallVector<Operation *> formulas;
    kernel.walk([&](Operation *op) {
      if (recomputable.contains(op))
        formulas.push_back(op);
    });
    for (Operation *formula : llvm::reverse(formulas))
      recompute(formula);
    for (Operation *formula : llvm::reverse(formulas))
      formula->erase();
  }

  func::FuncOp kernel;
  int teamBits;
  RecomputableAnalysis recomputable;
  StrideAnalysis strides;

  DenseSet<Value> networkResults;
  SmallVector<Operation *> placed; ///< The ops that aren't recomputable.
  DenseMap<Member, unsigned> ids;
  llvm::IntEqClasses classes;
  std::vector<Group> groups;
  std::vector<Link> links;
  DenseMap<Operation *, llvm::SmallMapVector<Attribute, SmallVector<OpOperand *>, 1>> demands;
};

/// Puts a conversion between an access and its data, so that they can be in different groups.
ConvertLayoutOp cutOff(AccessOpInterface access) {
  ImplicitLocOpBuilder b(access->getLoc(), access);
  if (access.writes()) {
    OpOperand &data = access->getOpOperand(1);
    data.set(ConvertLayoutOp::create(b, data.get().getType(), data.get()));
    return data.get().getDefiningOp<ConvertLayoutOp>();
  }
  b.setInsertionPointAfter(access);
  Value data = access->getResult(0);
  auto cut = ConvertLayoutOp::create(b, data.getType(), data);
  data.replaceAllUsesExcept(cut, cut);
  return cut;
}

struct AssignLayouts : impl::AssignLayoutsBase<AssignLayouts> {
  using Base::Base;

  void runOnOperation() override {
    setMapping(getOperation(), {threads, threadBlockSize});
    if (failed(mappingOf(getOperation())) || getOperation().walk(requireDemand).wasInterrupted())
      return signalPassFailure();
    if (threads > threadBlockSize && hasProducts(getOperation())) {
      emitError(getOperation().getLoc(), "a kernel with a matrix product has one thread block");
      return signalPassFailure();
    }
    if (forGpu && std::min<int>(threads, threadBlockSize) >= kWarpSize &&
        hasProducts(getOperation()))
      setMatrixUnits(getOperation());

    int teamBits = int(llvm::Log2_32(threads));
    std::optional<Assignment> assignment(std::in_place, getOperation(), teamBits);
    assignment->choose();
    auto cuts = llvm::map_to_vector(assignment->findMisfits(), cutOff);
    if (!cuts.empty())
      assignment.emplace(getOperation(), teamBits).choose();
    assignment->apply();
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
