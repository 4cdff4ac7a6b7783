// Blocks in the program's own memory.

#include "Looper.h"
#include "nereid/Dialect/HostOps.h"

using namespace mlir;

namespace nereid::ir {

Value Looper::makeSlot(int64_t count, Type element) {
  return HostAllocateOp::create(*this, getType<SlotType>(), count * elementBytes(element));
}

void Looper::hold(Value block, Value slot) { held[block] = {.slot = slot, .isData = true}; }

bool Looper::isWithin(Block *scope) const {
  Block *inner = getInsertionBlock();
  while (inner && inner != scope)
    inner = inner->getParentOp()->getBlock();
  return inner != nullptr;
}

Value Looper::findSlot(Value block) {
  Held &known = held[block];
  return known.copy && isWithin(known.copy.getParentBlock()) ? known.copy : known.slot;
}

Value Looper::slotOf(Value block) {
  Value slot = findSlot(block);
  if (!slot) {
    fill(slot = makeSlot(block), block);
    held[block].copy = slot;
  }
  return slot;
}

void Looper::fill(Value slot, Value block) {
  forEach(block.getType(), lanesToCopy(block), 0,
          [&](const Position &position) { write(slot, position, at(block, position)); });
}

Value Looper::read(Value slot, Type type, Value indices) {
  Type element = getElementTypeOrSelf(type);
  Value loaded = HostLoadOp::create(*this, storedType(type), mul(indices, elementBytes(element)),
                                    slot, Value(), Value());
  return fromStored(*this, loaded, element);
}

Value Looper::read(Value slot, Type element, const Position &position) {
  if (position.lanes.empty())
    return read(slot, element, position.firstIndex(*this));
  // Runs of consecutive elements are loaded whole, and then shuffled. A run may have a few
  // elements that no lane wants, such as the other half of a split.
  unsigned wanted = scatterBits(~0U, position.lanes);
  int run = std::min(std::countr_zero(position.countedMask()), int(position.lanes.size()) + 1);
  run = std::bit_width(wanted & ((1U << run) - 1));
  BitMap beyond = position.lanes;
  llvm::erase_if(beyond, [&](int bit) { return bit < run; });
  if (run == 0)
    return read(slot, VectorType::get(position.count(), element), position.indices(*this, 64));

  unsigned inRun = (1U << run) - 1;
  auto runs = llvm::map_to_vector(llvm::seq(1U << beyond.size()), [&](unsigned number) {
    Position first{{}, position.counters, (position.fixed & ~inRun) | scatterBits(number, beyond)};
    return read(slot, VectorType::get(1 << run, element), first.firstIndex(*this));
  });
  return pick(concatenate(runs), position.count(), [&](int64_t lane) {
    unsigned index = position.fixed | scatterBits(lane, position.lanes);
    return gatherBits(index, beyond) << run | (index & inRun);
  });
}

void Looper::write(Value slot, Value index, Value elements) {
  HostStoreOp::create(*this, mul(index, elementBytes(elements.getType())), slot,
                      toStored(*this, elements), Value());
}

void Looper::write(Value slot, const Position &position, Value elements) {
  if (position.lanes.empty())
    return write(slot, position.firstIndex(*this), elements);
  Position ordered = position;
  llvm::sort(ordered.lanes);
  elements = position.shuffle(*this, spread(elements, position.count()), ordered);
  int run = ordered.runBits();
  for (int64_t number : llvm::seq(ordered.count() >> run))
    write(slot, ordered.piece(run, number).firstIndex(*this),
          slice(elements, number << run, int64_t(1) << run));
}

} // namespace nereid::ir
