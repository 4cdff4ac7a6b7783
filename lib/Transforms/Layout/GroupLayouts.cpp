// Which layout each group gets, and what that then suits badly.

#include "Groups.h"
#include "Networks.h"
#include "Products/Fragments.h"
#include "nereid/Analysis/Lookahead.h"
#include "nereid/Dialect/Kernel.h"

using namespace mlir;

namespace nereid::ir {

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
