#include "nereid/Analysis/Trend.h"
#include "nereid/Dialect/BlockOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace nereid::ir {

static constexpr int kMaxDepth = 8;

static bool isConstant(const Strides &values, ArrayRef<int> bits) {
  return llvm::all_of(bits, [&](int bit) { return values.isConstantOver(bit); });
}

/// Whether the values never go down, and can't wrap around, as the bits count up.
static bool rises(Value value, ArrayRef<int> bits, const StrideAnalysis &strides) {
  Strides values = strides.of(value);
  int run = values.alignedRun(int(getElementTypeOrSelf(value).getIntOrFloatBitWidth()) - 1);
  int64_t below = 0;
  for (int bit : bits) {
    int64_t stride = values.ofBit[bit].value_or(0);
    if (!values.isWithinRun(bit, run) || stride < below)
      return false;
    below += stride;
  }
  return true;
}

static Trend trendOf(Value mask, ArrayRef<int> bits, const StrideAnalysis &strides, int depth) {
  if (isConstant(strides.of(mask), bits))
    return Trend::Constant;
  Operation *op = mask.getDefiningOp();
  if (!op || depth > kMaxDepth)
    return Trend::Unknown;

  if (isa<arith::AndIOp, arith::OrIOp>(op)) {
    Trend a = trendOf(op->getOperand(0), bits, strides, depth + 1);
    Trend b = trendOf(op->getOperand(1), bits, strides, depth + 1);
    return a == Trend::Constant || a == b ? b : b == Trend::Constant ? a : Trend::Unknown;
  }
  if (auto view = dyn_cast<ViewOpInterface>(op)) {
    BitRelation relation = view.getBitRelation();
    BitMap inSource;
    for (int bit : bits) {
      const int *found = llvm::find(relation.bits, bit);
      if (relation.partIsResult || found == relation.bits.end())
        return Trend::Unknown;
      inSource.push_back(int(found - relation.bits.begin()));
    }
    return trendOf(view.getSource(), inSource, strides, depth + 1);
  }

  using enum arith::CmpIPredicate;
  auto cmp = dyn_cast<arith::CmpIOp>(op);
  if (!cmp || cmp.getPredicate() == eq || cmp.getPredicate() == ne)
    return Trend::Unknown;
  bool isLess = llvm::is_contained({slt, sle, ult, ule}, cmp.getPredicate());
  for (int side : {0, 1})
    if (rises(op->getOperand(side), bits, strides) &&
        isConstant(strides.of(op->getOperand(1 - side)), bits))
      return isLess == (side == 0) ? Trend::Falling : Trend::Rising;
  return Trend::Unknown;
}

Trend trendOf(Value mask, ArrayRef<int> bits, const StrideAnalysis &strides) {
  return trendOf(mask, bits, strides, 0);
}

} // namespace nereid::ir
