#include "Corners.h"

#include "nereid/Dialect/BlockOps.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace nereid::ir {

Value Corners::firstOf(Value block) {
  if (!isa<TensorType>(block.getType()) || firsts.contains(block))
    return firsts.lookupOrDefault(block);
  Operation *op = block.getDefiningOp();
  for (Value operand : op->getOperands())
    firstOf(operand);
  ThreadBuilder there(op);
  if (auto view = dyn_cast<ViewOpInterface>(op)) {
    firsts.map(block, firsts.lookupOrDefault(view.getSource()));
  } else if (isa<ArangeOp>(op)) {
    firsts.map(block, there.zero(getElementTypeOrSelf(block)));
  } else if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    auto element = cast<DenseElementsAttr>(constant.getValue()).getSplatValue<TypedAttr>();
    firsts.map(block, arith::ConstantOp::create(there, element).getResult());
  } else {
    for (Value result : there.clone(*op, firsts)->getResults())
      result.setType(getElementTypeOrSelf(result));
  }
  return firsts.lookup(block);
}

/// From the first element to the last, if all steps on the way are small and none goes down.
static std::optional<int64_t> spanOf(Value block, const StrideAnalysis &strides) {
  constexpr int64_t kLongestStep = 1 << 24;
  int64_t span = 0;
  for (std::optional<int64_t> stride : strides.provenOf(block).ofBit) {
    if (!stride || *stride < 0 || *stride > kLongestStep)
      return std::nullopt;
    span += *stride;
  }
  return span;
}

bool Corners::rises(Value block, const StrideAnalysis &strides) {
  return elementBytes(block.getType()) >= 4 && spanOf(block, strides);
}

Value Corners::areApart(ThreadBuilder &b, Value low, Value high, bool mayTouch,
                        const StrideAnalysis &strides) {
  Value holds =
      arith::CmpIOp::create(b, mayTouch ? CmpIPredicate::sle : CmpIPredicate::slt,
                            b.add(firstOf(low), spanOf(low, strides).value_or(0)), firstOf(high));
  int64_t most = llvm::maxIntN(8 * elementBytes(low.getType()));
  for (Value block : {low, high})
    holds = b.bitAnd(holds, b.compare(CmpIPredicate::sle, firstOf(block),
                                      most - spanOf(block, strides).value_or(0)));
  return holds;
}

} // namespace nereid::ir
