#include "Groups.h"

#include "Networks.h"
#include "Products/Fragments.h"
#include "nereid/Analysis/Lookahead.h"
#include "nereid/Dialect/Kernel.h"

#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace mlir;

namespace nereid::ir {

static bool isLoaded(Value block) {
  auto cut = block.getDefiningOp<ConvertLayoutOp>();
  return (cut ? Value(cut.getSource()) : block).getDefiningOp<LoadOp>();
}

std::optional<BitRelation> relationOf(Operation *op) {
  return layoutDemandOf(op).value_or(LayoutDemand()).relation;
}

Layout layoutOfWhole(const Layout &part, const BitRelation &relation) {
  BitMap inverse(relation.bits.size());
  for (auto [bit, whole] : llvm::enumerate(relation.bits))
    inverse[whole] = int(bit);
  return part.select(inverse);
}

Grouping::Grouping(Operation *kernel, int teamBits)
    : kernel(kernel), teamBits(teamBits), recomputable(kernel), strides(kernel) {
  formGroups();
  chooseLayouts();
}

unsigned Grouping::idOf(Member member) {
  unsigned id = ids.try_emplace(member, ids.size()).first->second;
  classes.grow(ids.size());
  return id;
}

void Grouping::tie(Member a, Member b) {
  unsigned first = idOf(a);
  classes.join(first, idOf(b));
}

void Grouping::tieOperandsAndResults(Operation *op) {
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
Grouping::Member Grouping::sourceOf(OpOperand &use) const {
  Value block = use.get();
  if (networkResults.contains(block))
    return &*block.use_begin();
  return recomputable.isData(block) ? Member(block) : Member(&use);
}

void Grouping::countCrossings(Operation *op) {
  if (std::optional<int> bit = pairedBit(op))
    ++groups[groupOf(&op->getOpOperand(0))].crossings[*bit].steps;
  if (!isa<ReduceOp, ScanOp>(op))
    return;
  constexpr int kTurns = 16;
  unsigned axis = isa<ScanOp>(op) ? cast<ScanOp>(op).getAxis() : cast<ReduceOp>(op).getAxis();
  for (int bit : bitsOfAxis(op->getOperand(0).getType(), axis)) {
    Crossings &crossings = groups[groupOf(&op->getOpOperand(0))].crossings[bit];
    crossings.combinations += op->getParentOfType<LoopLikeOpInterface>() ? kTurns : 1;
    crossings.isScanned |= isa<ScanOp>(op);
  }
}

void Grouping::formGroups() {
  networkResults = findNetworkResults(kernel);
  kernel->walk([&](Operation *op) {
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
    groups[classes[id]].indexBits = indexBitsOf((use ? use->get() : cast<Value>(member)).getType());
  }
  for (Group &group : groups)
    group.crossings.resize(group.indexBits);
  for (Operation *op : placed) {
    countCrossings(op);
    if (auto prefetch = dyn_cast<PrefetchOp>(op); prefetch && isBlock(prefetch.getPointer()))
      groups[groupOf(&op->getOpOperand(0))].prefetched = prefetch.getPointer();
    for (Value result : op->getResults())
      if (networkResults.contains(result))
        groups[groupOf(&*result.use_begin())].input = result;
    if (auto access = dyn_cast<AccessOpInterface>(op); access && isBlock(access.getPointer()))
      groups[groupOf(&op->getOpOperand(0))].accesses.push_back(access);
    if (auto check = dyn_cast<AssertOp>(op);
        check && check.getBounds() && recomputable.contains(check.getCondition().getDefiningOp()))
      groups[groupOf(&check.getConditionMutable())].check = check;
    if (auto cut = dyn_cast<ConvertLayoutOp>(op); cut && isLoaded(cut))
      groups[groupOf(Value(cut))].hasCutLoads = true;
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
    if (group.accesses.size() == 1 && group.accesses.front().writes())
      if (auto cut = group.accesses.front()->getOperand(1).getDefiningOp<ConvertLayoutOp>();
          cut && recomputable.isData(cut.getSource()) &&
          !groups[groupOf(Value(cut.getSource()))].products.empty())
        group.cutFrom = cut.getSource();
  for (Group &group : groups)
    for (DotOp product : group.products)
      if (Group &left = groups[groupOf(&product.getLeftMutable())];
          !left.products.empty() && !isLoaded(product.getLeft()))
        group.isChained = left.isChained = true;
}

Layout Grouping::layoutOfSum(DotOp op) const {
  const Group &group = groups[groupOf(op.getResult())];
  Product product(op);
  return group.layout && product.accepts(*group.layout)
             ? *group.layout
             : product.layOutSum(teamBits, group.isChained);
}

/// The layout that makes one of the group's links free, if a neighbour at least as large has one.
std::optional<Layout> Grouping::inheritedLayout(unsigned group) const {
  if (groups[group].input && groups[group].accesses.empty())
    return groups[groupOf(groups[group].input)].layout;
  for (unsigned index : groups[group].links) {
    const Link &link = links[index];
    const Group &part = groups[link.part], &whole = groups[link.whole];
    bool isTranspose = part.indexBits == whole.indexBits;
    if (isTranspose && !groups[group].accesses.empty())
      continue;
    if (link.part == group && whole.layout) {
      // What a step leaves of a network, as in `topk`, would have its copies repeat all later
      // steps.
      Layout layout = whole.layout->select(link.relation.bits);
      bool goesOn = pairedBit(link.op) && llvm::count_if(part.crossings, [](Crossings some) {
                                            return some.steps > 0;
                                          }) > 1;
      return goesOn && layout.copyMask() && layout.registers() > 2 ? std::nullopt
                                                                   : std::optional(layout);
    }
    if (isTranspose && part.layout)
      return layoutOfWhole(*part.layout, link.relation);
  }
  return std::nullopt;
}

/// The layout in which the accesses of a join's halves are wide, if it has none of its own.
std::optional<Layout> Grouping::layoutFromHalves(unsigned whole) const {
  if (!groups[whole].accesses.empty() ||
      isNetwork(
          llvm::map_to_vector(groups[whole].crossings, [](Crossings some) { return some.steps; })))
    return std::nullopt;
  for (unsigned index : groups[whole].links) {
    const Link &link = links[index];
    if (link.whole != whole || !isa<JoinOp>(link.op))
      continue;
    const Group &half = groups[link.part];
    std::optional<Layout> layout = layoutFromHalves(link.part);
    if (!half.accesses.empty())
      layout = coalescedLayout(half.crossings, teamBits, half.accesses, strides);
    if (layout)
      return layout->select(
          placesOf(llvm::to_vector(llvm::seq(groups[whole].indexBits)), link.relation.bits));
  }
  return std::nullopt;
}

/// Threads share out the elements of a bounds check that differ, and each tests only one of a
/// run.
Layout Grouping::layoutOfCheck(AssertOp check) const {
  Strides flags = strides.of(check.getCondition());
  Layout layout{int(flags.ofBit.size()), {}};
  for (bool isConstant : {false, true})
    for (int bit : llvm::seq(layout.indexBits))
      if (flags.isConstantOver(bit) == isConstant)
        layout.threadBits.push_back(bit);
  layout.threadBits.resize(teamBits, kNoBit);
  return layout;
}

/// A left operand that is computed from loads, as in `dot(trans(k) * decay, v)`, is best computed
/// where the units take it. Its loads then go through tiles, and it needs none itself.
void Grouping::layOutLeftOperand(DotOp op) {
  constexpr int kMostBytes = 256;
  Product product(op);
  Layout fragments = product.layOutLeft(layoutOfSum(op));
  if (!product.onUnits || fragments.copyMask() ||
      fragments.registers() * product.size > kMostBytes || !recomputable.isData(op.getLeft()) ||
      Rearranged(op.getLeft()).source.getDefiningOp<LoadOp>())
    return;

  // The groups that only transposes separate from it.
  llvm::SmallMapVector<unsigned, Layout, 4> found;
  found.insert({groupOf(&op.getLeftMutable()), fragments});
  bool loads = false;
  for (size_t next = 0; next < found.size(); ++next) {
    auto [index, layout] = found.begin()[next];
    const Group &group = groups[index];
    if (group.isOperand || !group.products.empty() ||
        !llvm::all_of(group.accesses, [](Operation *access) { return isa<LoadOp>(access); }))
      return;
    loads |= !group.accesses.empty() || group.hasCutLoads;
    for (unsigned number : group.links) {
      const Link &link = links[number];
      if (isa<JoinOp, SplitOp>(link.op))
        return;
      if (isa<TransposeOp>(link.op) && link.part == index)
        found.insert({link.whole, layoutOfWhole(layout, link.relation)});
      else if (isa<TransposeOp>(link.op))
        found.insert({link.part, layout.select(link.relation.bits)});
    }
  }
  for (auto &[index, layout] : found)
    if (loads)
      std::tie(groups[index].isOperand, groups[index].layout) = std::pair(true, layout);
}

void Grouping::chooseLayouts() {
  auto order = llvm::to_vector(llvm::seq<unsigned>(groups.size()));
  llvm::sort(order, [&](unsigned a, unsigned b) {
    auto rank = [&](unsigned g) {
      return std::tuple(groups[g].indexBits, !groups[g].products.empty(),
                        !groups[g].accesses.empty(), ~g);
    };
    return rank(a) > rank(b);
  });
  bool multiplies = false;
  for (const Group &group : groups) {
    multiplies |= !group.products.empty();
    llvm::for_each(group.products, [&](DotOp product) { layOutLeftOperand(product); });
  }
  for (unsigned index : order) {
    Group &group = groups[index];
    if (group.isOperand)
      continue;
    // FMAs can work in any layout, and a warp's units in a warpgroup's, so the strictest choose.
    auto strictness = [](DotOp op) { return Product(op).onUnits + Product(op).inWarpgroups; };
    if (group.products.empty())
      group.layout = inheritedLayout(index);
    else
      group.layout = layoutOfSum(*std::ranges::max_element(group.products, {}, strictness));
    if (!group.layout)
      group.layout = group.check ? layoutOfCheck(group.check) : layoutFromHalves(index);
    if (!group.layout && group.prefetched && group.accesses.empty())
      group.layout = layoutForPrefetch(group.prefetched, teamBits, strides);
    if (!group.layout && group.cutFrom)
      group.layout = layoutWithinWarps(layoutOf(group.cutFrom), group.accesses.front(), strides);
    bool gathers = multiplies && llvm::any_of(group.accesses, [&](AccessOpInterface access) {
                     return access.reads() && recomputable.isData(access.getPointer());
                   });
    if (group.layout)
      continue;
    group.layout = coalescedLayout(group.crossings, teamBits, group.accesses, strides, gathers);
    if (ir::isReproducible(kernel))
      group.layout = withWarpsOnTop(*group.layout, group.crossings);
  }
}

SmallVector<BroadcastOp> Grouping::findConvertingBroadcasts() const {
  SmallVector<BroadcastOp> found;
  for (const Link &link : links)
    if (auto broadcast = dyn_cast<BroadcastOp>(link.op);
        broadcast && layoutOf(Value(broadcast.getSource())) !=
                         layoutOf(Value(broadcast.getResult())).select(link.relation.bits))
      found.push_back(broadcast);
  return found;
}

SmallVector<AccessOpInterface> Grouping::findMisfits() const {
  SmallVector<AccessOpInterface> misfits;
  for (const Group &group : groups)
    if ((!group.products.empty() || group.isOperand) && group.layout)
      llvm::copy_if(group.accesses, std::back_inserter(misfits), [&](AccessOpInterface access) {
        return group.isOperand || wastesSectors(access, *group.layout, strides);
      });
  for (AccessOpInterface read : findTiedCopies())
    if (!llvm::is_contained(misfits, read))
      misfits.push_back(read);
  return misfits;
}

SmallVector<AccessOpInterface> Grouping::findTiedCopies() const {
  SmallVector<AccessOpInterface> found;
  AccessAnalysis accesses(kernel);
  kernel->walk([&](scf::ForOp loop) {
    for (AccessOpInterface read : findLookahead(loop, accesses).reads) {
      Layout layout = layoutOf(Value(read->getResult(0)));
      bool followsIndices =
          llvm::any_of(addressOf(read), [&](Value part) { return recomputable.isData(part); });
      if (layout.copyMask() && (layout.registers() > 4 || followsIndices))
        found.push_back(read);
    }
  });
  return found;
}

} // namespace nereid::ir
