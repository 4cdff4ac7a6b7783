// Blocks that are computed where they are used.

#include "Looper.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace nereid::ir {

/// Past this cost, reading a slot is quicker than computing a block again.
static constexpr int kDearCost = 16;
/// `at` is recursive.
static constexpr int kMaxChain = 96;
/// Each may multiply the code of all that it comes from.
static constexpr int kMaxForks = 2;

static int costOf(Operation *op) {
  using namespace arith;
  if (isa<ViewOpInterface, ArangeOp, ConstantOp, PointerCastOp>(op))
    return 0;
  bool isSlow = isa<DivFOp, RemFOp, DivSIOp, DivUIOp, RemSIOp, RemUIOp, CeilDivSIOp, CeilDivUIOp,
                    FloorDivSIOp, LibdeviceOp, GatherOp, SliceOp>(op) ||
                (isa<math::MathDialect>(op->getDialect()) && !isa<math::AbsFOp, math::FmaOp>(op));
  return isSlow ? kDearCost + 1 : isa<LoadOp>(op) ? 2 : 1;
}

void Looper::keepIfDear(Value block) {
  const Held &known = held[block];
  // An access needs only the first of a run of pointers.
  if (!isa<PointerType>(getElementTypeOrSelf(block)) && (known.isData || known.cost > kDearCost))
    slotOf(block);
}

void Looper::defer(Operation *op) {
  if (isa<GatherOp, SliceOp>(op))
    slotOf(op->getOperand(0));
  else if (isa<BroadcastOp, SplitOp>(op))
    keepIfDear(op->getOperand(0));

  bool forks = isa<LoadOp, TransposeOp, JoinOp, SplitOp>(op);
  Held deferred{.cost = costOf(op), .isData = isa<LoadOp>(op)};
  for (Value operand : op->getOperands()) {
    if (!isa<TensorType>(operand.getType()))
      continue;
    if (held[operand].depth >= kMaxChain || (forks && held[operand].forks >= kMaxForks))
      slotOf(operand);
    const Held &known = held[operand];
    deferred.isData |= known.isData;
    if (findSlot(operand))
      continue;
    // Most of what a broadcast repeats leaves the inner loop.
    deferred.cost += isa<BroadcastOp>(op) ? 0 : std::min(known.cost, kDearCost + 1);
    deferred.depth = std::max(deferred.depth, known.depth + 1);
    deferred.forks = std::max(deferred.forks, known.forks);
  }
  deferred.forks += forks;
  for (Value result : op->getResults())
    held[result] = deferred;
}

Value Looper::at(Value block, const Position &position) {
  if (!isa<TensorType>(block.getType()))
    return lowered.lookup(block);

  // Lanes that would repeat others aren't computed.
  Strides known = strides.of(block);
  Position distinct = position;
  llvm::erase_if(distinct.lanes,
                 [&](int bit) { return bit == kNoBit || known.isConstantOver(bit); });
  if (distinct.lanes.size() < position.lanes.size()) {
    distinct.sweep = nullptr;
    return distinct.shuffle(*this, at(block, distinct), position);
  }

  auto &earlier = held[block].computed;
  llvm::erase_if(earlier, [&](const auto &some) { return !isWithin(some.scope); });
  for (const Held::Computed &some : earlier)
    if (some.position == position)
      return some.elements;

  Value slot = findSlot(block);
  Value elements = slot ? read(slot, elementOf(block), position) : compute(block, position);
  held[block].computed.push_back({position, getInsertionBlock(), elements});

  // Another loop may want it too. If none does, `nereid-share-slots` removes the slot.
  if (!slot && held[block].cost > kDearCost && !block.hasOneUse() &&
      position.sweep == getInsertionBlock() && position.runBits() == int(position.lanes.size())) {
    {
      InsertionGuard guard(*this);
      setInsertionPoint(nest.around->findAncestorOpInBlock(*position.sweep->getParentOp()));
      slot = makeSlot(block);
    }
    write(slot, position, elements);
    nest.kept.emplace_back(block, slot);
  }
  return elements;
}

Values Looper::vectorsAt(ValueRange blocks, const Position &position) {
  return llvm::map_to_vector<2>(
      blocks, [&](Value block) { return spread(at(block, position), position.count()); });
}

Value Looper::computeElementwise(Value block, const Position &position) {
  Operation *op = block.getDefiningOp();
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value v) { return at(v, position); });
  bool isUniform = llvm::none_of(ValueRange(operands).getTypes(), llvm::IsaPred<VectorType>);
  Operation *copy = cloneWithoutRegions(*op);
  setInsertionPoint(copy);
  for (auto [use, operand] : llvm::zip(copy->getOpOperands(), operands))
    use.set(isUniform ? operand : spread(operand, position.count()));
  setInsertionPointAfter(copy);
  for (Value result : copy->getResults())
    result.setType(isUniform ? elementOf(result)
                             : VectorType::get(position.count(), elementOf(result)));
  return copy->getResult(cast<OpResult>(block).getResultNumber());
}

Value Looper::sourceIndices(Operation *op, const Position &position) {
  auto gather = dyn_cast<GatherOp>(op);
  auto slice = dyn_cast<SliceOp>(op);
  unsigned axis = gather ? gather.getAxis() : slice.getAxis();
  auto source = cast<RankedTensorType>(op->getOperand(0).getType());
  auto result = cast<RankedTensorType>(op->getResult(0).getType());
  int below = 0;
  for (int64_t size : source.getShape().drop_front(axis + 1))
    below += int(llvm::Log2_64(size));

  Value own = position.indices(*this, 32), along;
  if (gather)
    along = bitAnd(at(gather.getIndices(), position), source.getDimSize(axis) - 1);
  else
    along = add(mul(bitAnd(shift(own, -below), slice.getLength() - 1), int32_t(slice.getStep())),
                int32_t(slice.getStart()));
  Value above = shift(own, -below - int(bitsOfAxis(result, axis).size()));
  return add(shift(add(mul(above, source.getDimSize(axis)), along), below),
             bitAnd(own, (1 << below) - 1));
}

Value Looper::compute(Value block, const Position &position) {
  Operation *op = block.getDefiningOp();
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case([&](arith::ConstantOp constant) {
        auto all = cast<SplatElementsAttr>(constant.getValue());
        return arith::ConstantOp::create(*this, all.getSplatValue<TypedAttr>());
      })
      .Case([&](ArangeOp) { return position.indices(*this, 32); })
      .Case([&](ViewOpInterface view) {
        return at(view.getSource(), position.inSource(view.getBitRelation()));
      })
      .Case([&](PointerCastOp same) { return at(same.getSource(), position); })
      .Case([&](AddPtrOp step) {
        return advance(at(step.getPointer(), position), at(step.getOffset(), position), step);
      })
      .Case([&](LoadOp load) { return access(load, position, {}); })
      .Case([&](JoinOp join) {
        Position pairs = position.inSource(*join.getLayoutDemand().relation);
        Value isFirst =
            compare(arith::CmpIPredicate::eq, bitAnd(position.indices(*this, 32), 1), 0);
        Value first = at(join.getFirst(), pairs), second = at(join.getSecond(), pairs);
        return select(isFirst, position.lanes.empty() ? first : spread(first, position.count()),
                      second);
      })
      .Case([&](SplitOp split) {
        Position half = position.inSource(*split.getLayoutDemand().relation);
        half.fixed |= block == split.getSecond();
        half.sweep = nullptr;
        return at(split.getSource(), half);
      })
      .Case<GatherOp, SliceOp>([&](auto) {
        Value indices = resize(sourceIndices(op, position), 64);
        return read(findSlot(op->getOperand(0)), like(indices.getType(), elementOf(block)),
                    indices);
      })
      .Default([&](Operation *) { return computeElementwise(block, position); });
}

} // namespace nereid::ir
