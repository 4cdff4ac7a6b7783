// Loops and branches. They carry only their scalars. Each block has a slot, which a turn or a side
// writes at its end.

#include "Looper.h"
#include "nereid/Analysis/Dependence.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace nereid::ir {

Values Looper::makeSlots(ValueRange values) {
  return llvm::map_to_vector<2>(values, [&](Value value) {
    return isa<TensorType>(value.getType()) ? makeSlot(value) : Value();
  });
}

void Looper::bind(ValueRange values, const Values &slots, ValueRange scalars) {
  auto scalar = scalars.begin();
  for (auto [value, slot] : llvm::zip_equal(values, slots))
    if (slot)
      hold(value, slot);
    else
      lowered.map(value, *scalar++);
}

bool Looper::conflicts(Value block, ArrayRef<Value> spoilt, Value own) {
  // Each block comes with whether its elements are asked for at other indices.
  llvm::SetVector<std::pair<Value, int>> reached;
  reached.insert({block, false});
  for (size_t next = 0; next < reached.size(); ++next) {
    auto [value, isMoved] = reached[next];
    if (Value slot = findSlot(value)) {
      if (llvm::is_contained(spoilt, slot) || (slot == own && isMoved))
        return true;
      continue;
    }
    Operation *op = value.getDefiningOp();
    bool moves = !isElementwiseOrConstant(op) && !isa<LoadOp, ReshapeOp>(op);
    for (Value operand : op->getOperands())
      if (isa<TensorType>(operand.getType()))
        reached.insert({operand, isMoved || moves});
  }
  return false;
}

Values Looper::pass(ValueRange values, const Values &slots) {
  Values scalars, spoilt;
  SmallVector<std::pair<Value, Value>> writes;
  for (auto [value, slot] : llvm::zip_equal(values, slots)) {
    if (!slot) {
      scalars.push_back(lowered.lookup(value));
    } else if (findSlot(value) != slot) {
      // What would read a slot that has already been written is computed first, into a new one.
      if (conflicts(value, spoilt, slot)) {
        Value copy = makeSlot(value);
        fill(copy, value);
        held[value].copy = copy;
      }
      writes.emplace_back(slot, value);
      spoilt.push_back(slot);
    }
  }
  for (auto [slot, value] : writes)
    fill(slot, value);
  return scalars;
}

/// Builds all of a region but its last op, and passes on that one's values.
Values Looper::lowerRegion(Region &region, const Values &targets) {
  for (Operation &op : region.front().without_terminator())
    lower(&op);
  return pass(region.front().back().getOperands().take_back(targets.size()), targets);
}

void Looper::lowerControlFlow(Operation *op) {
  llvm::SetVector<Value> captured;
  getUsedValuesDefinedAbove(op->getRegions(), captured);
  for (Value value : captured)
    if (isa<TensorType>(value.getType()) && (!isa<scf::IfOp>(op) || held[value].depth > kFewOps))
      keepIfDear(value);

  Values results = makeSlots(op->getResults()), scalars;
  auto enter = [&](Region &region, Region &built, const Values &slots, ValueRange initial) {
    Block *body =
        createBlock(&built, {}, initial.getTypes(), SmallVector(initial.size(), getLoc()));
    bind(region.getArguments(), slots, body->getArguments());
  };
  if (auto choice = dyn_cast<scf::IfOp>(op)) {
    // As in `if c: total += x`, a block that one side leaves as it is may be changed in its slot.
    for (Region &side : choice->getRegions())
      for (auto [number, slot] : llvm::enumerate(results)) {
        Value before = slot ? side.front().back().getOperand(number) : Value();
        if (before && before.getParentBlock() == op->getBlock() && findSlot(before) &&
            !llvm::is_contained(results, findSlot(before)) &&
            llvm::all_of(before.getUsers(), [&](Operation *user) { return op->isAncestor(user); }))
          slot = findSlot(before);
      }
    auto side = [&](Region &region) {
      return region.empty() ? Values() : lowerRegion(region, results);
    };
    scalars = branch(
        lowered.lookup(choice.getCondition()), [&] { return side(choice.getThenRegion()); },
        [&] { return side(choice.getElseRegion()); });
  } else if (auto counted = dyn_cast<scf::ForOp>(op)) {
    auto loop = scf::ForOp::create(
        *this, lowered.lookup(counted.getLowerBound()), lowered.lookup(counted.getUpperBound()),
        lowered.lookup(counted.getStep()), pass(counted.getInitArgs(), results),
        [](OpBuilder &, Location, Value, ValueRange) {}, counted.getUnsignedCmp());
    InsertionGuard guard(*this);
    setInsertionPointToStart(loop.getBody());
    lowered.map(counted.getInductionVar(), loop.getInductionVar());
    bind(counted.getRegionIterArgs(), results, loop.getRegionIterArgs());
    if (isPollingLoop(op))
      poll();
    scf::YieldOp::create(*this, lowerRegion(counted.getRegion(), results));
    scalars = loop.getResults();
  } else {
    auto open = cast<scf::WhileOp>(op);
    // A block that the test only hands on stays in its slot.
    Values carried = makeSlots(open.getInits());
    SmallVector<Type> types;
    for (auto [value, slot] : llvm::zip(open.getConditionOp().getArgs(), results)) {
      auto same = dyn_cast<BlockArgument>(value);
      if (!slot)
        types.push_back(threadType(value.getType()));
      else if (same && same.getOwner() == open.getBeforeBody() && same.hasOneUse())
        slot = carried[same.getArgNumber()];
    }
    auto loop = scf::WhileOp::create(*this, types, pass(open.getInits(), carried));
    InsertionGuard guard(*this);
    enter(open.getBefore(), loop.getBefore(), carried, loop.getInits());
    Values forwarded = lowerRegion(open.getBefore(), results);
    scf::ConditionOp::create(*this, lowered.lookup(open.getConditionOp().getCondition()),
                             forwarded);
    enter(open.getAfter(), loop.getAfter(), results, forwarded);
    if (isPollingLoop(op))
      poll();
    scf::YieldOp::create(*this, lowerRegion(open.getAfter(), carried));
    scalars = loop.getResults();
  }
  bind(op->getResults(), results, scalars);
}

} // namespace nereid::ir
