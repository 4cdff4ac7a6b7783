#include "nereid/Analysis/Ranges.h"
#include "nereid/Dialect/BlockOps.h"
#include "nereid/Dialect/ThreadOps.h"
#include "nereid/Support/Mapping.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace nereid::ir {

static bool isInteger(Value value) { return getElementTypeOrSelf(value).isSignlessInteger(); }

static ConstantIntRanges anything(Value value) {
  return ConstantIntRanges::maxRange(ConstantIntRanges::getStorageBitwidth(value.getType()));
}

static ConstantIntRanges between(int64_t least, int64_t most) {
  return ConstantIntRanges::fromSigned(APInt(32, least), APInt(32, most));
}

/// The most programs that a grid can have on an axis.
static int64_t gridLimit(unsigned axis) { return axis == 0 ? kMaxGridX : kMaxGridYZ; }

/// Upstream takes a divisor not to be zero. Here that gives 0, or as a remainder the dividend.
static ConstantIntRanges allowZeroDivisor(Operation *op, ArrayRef<ConstantIntRanges> operands,
                                          const ConstantIntRanges &result) {
  using namespace arith;
  bool isQuotient = isa<DivUIOp, DivSIOp, CeilDivUIOp, CeilDivSIOp, FloorDivSIOp>(op);
  if (!(isQuotient || isa<RemUIOp, RemSIOp>(op)) || !operands[1].umin().isZero())
    return result;
  return result.rangeUnion(isQuotient ? ConstantIntRanges::constant(operands[1].umin())
                                      : operands[0]);
}

RangeAnalysis::RangeAnalysis(Operation *kernel) { visit(kernel); }

// One pass in program order is enough, because values that a loop carries aren't bounded.
void RangeAnalysis::visit(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op); loop && !loop.getUnsignedCmp()) {
    APInt first = of(loop.getLowerBound()).smin(), end = of(loop.getUpperBound()).smax();
    if (first.slt(end))
      ranges[loop.getInductionVar()] = {ConstantIntRanges::fromSigned(first, end - 1)};
  }
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      visit(&inner);

  for (OpResult result : llvm::make_filter_range(op->getResults(), isInteger)) {
    Ranges found = infer(result);
    if (found.size() > 1 && llvm::all_equal(found))
      found.truncate(1);
    if (!found.empty())
      ranges[result] = std::move(found);
  }
}

RangeAnalysis::Ranges RangeAnalysis::infer(OpResult result) const {
  Operation *op = result.getOwner();
  if (auto id = dyn_cast<ProgramIdOp>(op))
    return {between(0, gridLimit(id.getAxis()) - 1)};
  if (auto count = dyn_cast<NumProgramsOp>(op))
    return {between(1, gridLimit(count.getAxis()))};
  if (auto id = dyn_cast<ThreadIdOp>(op))
    return {between(0, std::min<int64_t>(int64_t(id.getBound()) - 1, INT32_MAX))};
  if (isa<ArangeOp>(op))
    return {between(0, elementCount(result.getType()) - 1)};
  if (isa<ViewOpInterface, SplitOp, SliceOp, GatherOp, ConvertLayoutOp, vector::BroadcastOp>(op))
    return {of(op->getOperand(0))};
  if (isa<JoinOp>(op))
    return {of(op->getOperand(0)).rangeUnion(of(op->getOperand(1)))};
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    unsigned index = result.getResultNumber();
    return {of(branch.thenYield().getOperand(index))
                .rangeUnion(of(branch.elseYield().getOperand(index)))};
  }

  // A remainder has its dividend's sign, whatever the divisor. Upstream needs to know that too.
  if (isa<arith::RemSIOp>(op) && isNonNegative(op->getOperand(0)) &&
      !of(op->getOperand(1)).smin().isStrictlyPositive()) {
    APInt most = of(op->getOperand(0)).smax();
    return {ConstantIntRanges::fromSigned(APInt::getZero(most.getBitWidth()), most)};
  }

  Ranges found;
  if (auto shuffle = dyn_cast<vector::ShuffleOp>(op)) {
    int64_t split = elementCount(shuffle.getV1().getType());
    for (int64_t from : shuffle.getMask())
      found.push_back(from < 0       ? anything(result)
                      : from < split ? of(shuffle.getV1(), from)
                                     : of(shuffle.getV2(), from - split));
    return found;
  }
  if (DenseIntElementsAttr elements; matchPattern(op, m_Constant(&elements)) &&
                                     !elements.isSplat() && isa<VectorType>(result.getType())) {
    for (const APInt &element : elements)
      found.push_back(ConstantIntRanges::constant(element));
    return found;
  }

  auto arithmetic = dyn_cast<InferIntRangeInterface>(op);
  if (!arithmetic || !isa<arith::ArithDialect>(op->getDialect()) ||
      !llvm::all_of(op->getOperands(), isInteger))
    return {};
  size_t count = 1;
  for (Value operand : op->getOperands())
    if (auto known = ranges.find(operand); known != ranges.end())
      count = std::max(count, known->second.size());
  for (size_t element = 0; element < count; ++element) {
    auto operands =
        llvm::map_to_vector<3>(op->getOperands(), [&](Value v) { return of(v, element); });
    found.push_back(anything(result));
    arithmetic.inferResultRanges(operands, [&](Value value, const ConstantIntRanges &range) {
      if (value == result)
        found.back() = range;
    });
    found.back() = allowZeroDivisor(op, operands, found.back());
  }
  return found;
}

ConstantIntRanges RangeAnalysis::of(Value value) const {
  auto known = ranges.find(value);
  if (known == ranges.end())
    return anything(value);
  ConstantIntRanges all = known->second.front();
  for (const ConstantIntRanges &range : llvm::drop_begin(known->second))
    all = all.rangeUnion(range);
  return all;
}

ConstantIntRanges RangeAnalysis::of(Value value, size_t element) const {
  auto known = ranges.find(value);
  if (known == ranges.end())
    return anything(value);
  return known->second[known->second.size() == 1 ? 0 : element];
}

std::optional<int64_t> RangeAnalysis::constantOf(Value value) const {
  if (!isInteger(value))
    return std::nullopt;
  std::optional<APInt> constant = of(value).getConstantValue();
  return constant ? std::optional(constant->getSExtValue()) : std::nullopt;
}

} // namespace nereid::ir
