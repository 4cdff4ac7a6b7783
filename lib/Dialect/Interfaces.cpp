// The ops' answers to the questions of Interfaces.td.

#include "nereid/Dialect/BlockOps.h"

#include "mlir/Interfaces/ControlFlowInterfaces.h"

#include "nereid/Dialect/Interfaces.cpp.inc"

using namespace mlir;

namespace nereid::ir {

bool isElementwiseOrConstant(Operation *op) {
  return op->hasTrait<OpTrait::Elementwise>() || op->hasTrait<OpTrait::ConstantLike>();
}

bool isControlFlow(Operation *op) {
  return isa<RegionBranchOpInterface, RegionBranchTerminatorOpInterface>(op);
}

std::optional<LayoutDemand> layoutDemandOf(Operation *op) {
  if (auto demanding = dyn_cast<LayoutOpInterface>(op))
    return demanding.getLayoutDemand();
  return isElementwiseOrConstant(op) ? std::optional(LayoutDemand()) : std::nullopt;
}

/// The bits of a block's index, from `first` up.
static BitMap bitsFrom(int first, Type block) {
  return llvm::to_vector<20>(llvm::seq(first, indexBitsOf(block)));
}

//===----------------------------------------------------------------------===//
// Views
//===----------------------------------------------------------------------===//

BitRelation SplatOp::getBitRelation() { return {}; }

BitRelation ReshapeOp::getBitRelation() { return {.bits = bitsFrom(0, getType())}; }

BitRelation HintOp::getBitRelation() { return {.bits = bitsFrom(0, getType())}; }

BitRelation BroadcastOp::getBitRelation() {
  BitRelation relation;
  for (unsigned axis : llvm::reverse(llvm::seq<unsigned>(getType().getRank())))
    if (getSource().getType().getDimSize(axis) != 1)
      relation.bits.append(bitsOfAxis(getType(), axis));
  return relation;
}

BitRelation TransposeOp::getBitRelation() {
  BitRelation relation{.partIsResult = true};
  for (int32_t axis : llvm::reverse(getOrder()))
    relation.bits.append(bitsOfAxis(getSource().getType(), axis));
  return relation;
}

//===----------------------------------------------------------------------===//
// Layouts
//===----------------------------------------------------------------------===//

LayoutDemand BroadcastOp::getLayoutDemand() { return {getBitRelation()}; }

LayoutDemand TransposeOp::getLayoutDemand() { return {getBitRelation()}; }

LayoutDemand JoinOp::getLayoutDemand() { return {BitRelation{.bits = bitsFrom(1, getType())}}; }

LayoutDemand SplitOp::getLayoutDemand() {
  return {BitRelation{.partIsResult = true, .bits = bitsFrom(1, getSource().getType())}};
}

/// The result follows the bits that the step counts in: x[1::4] of 16 elements has bits 2 and 3.
LayoutDemand SliceOp::getLayoutDemand() {
  BitMap kept = bitsFrom(0, getSource().getType());
  BitMap axis = bitsOfAxis(getSource().getType(), getAxis());
  int lowest = llvm::countr_zero(getStep()), count = int(llvm::Log2_64(getLength()));
  for (auto [place, bit] : llvm::enumerate(axis))
    if (int(place) < lowest || int(place) >= lowest + count)
      llvm::erase(kept, bit);
  return {BitRelation{.partIsResult = true, .bits = kept}};
}

LayoutDemand ReduceOp::getLayoutDemand() {
  Type source = getSources().front().getType();
  BitMap kept = bitsFrom(0, source), dropped = bitsOfAxis(source, getAxis());
  llvm::erase_if(kept, [&](int bit) { return llvm::is_contained(dropped, bit); });
  return {BitRelation{.partIsResult = true, .bits = kept}};
}

LayoutDemand GatherOp::getLayoutDemand() { return {.free = getSourceMutable()}; }

LayoutDemand DotOp::getLayoutDemand() { return {.free = (*this)->getOpOperands().take_front(2)}; }
LayoutDemand HistogramOp::getLayoutDemand() { return {.free = getSourceMutable()}; }

LayoutDemand ConvertLayoutOp::getLayoutDemand() { return {.free = getSourceMutable()}; }

} // namespace nereid::ir
