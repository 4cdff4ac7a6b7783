// Which blocks form a group. GroupLayouts.cpp goes on from there.

#include "Groups.h"

#include "Networks.h"

#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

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

} // namespace nereid::ir
