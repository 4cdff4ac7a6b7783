#include "Untying.h"

#include "nereid/Dialect/Rewriting.h"

using namespace mlir;

namespace nereid::ir {

ConvertLayoutOp cutOff(AccessOpInterface access) {
  ImplicitLocOpBuilder b(access->getLoc(), access);
  if (access.writes()) {
    OpOperand &data = access->getOpOperand(1);
    data.set(ConvertLayoutOp::create(b, data.get().getType(), data.get()));
    return data.get().getDefiningOp<ConvertLayoutOp>();
  }
  b.setInsertionPointAfter(access);
  Value data = access->getResult(0);
  auto cut = ConvertLayoutOp::create(b, data.getType(), data);
  data.replaceAllUsesExcept(cut, cut);
  return cut;
}

void separateBroadcasts(Operation *kernel) {
  RecomputableAnalysis formulas(kernel);
  kernel->walk([&](BroadcastOp broadcast) {
    if (formulas.contains(broadcast) || isa<FloatType>(getElementTypeOrSelf(broadcast.getType())))
      return;
    OpBuilder b(broadcast);
    while (broadcast.getResult().hasNUsesOrMore(2))
      broadcast->use_begin()->set(b.clone(*broadcast)->getResult(0));
  });
}

bool reloadForBroadcasts(const Grouping &grouping) {
  constexpr size_t kMostOps = 12;
  SmallVector<BroadcastOp> broadcasts = grouping.findConvertingBroadcasts();
  if (broadcasts.empty())
    return false;
  AccessAnalysis accesses(grouping.kernel);
  SmallVector<std::pair<BroadcastOp, llvm::SetVector<Operation *>>> plans;
  for (BroadcastOp broadcast : broadcasts) {
    llvm::SetVector<Operation *> ops;
    // Each op comes after those that it needs.
    std::function<bool(Value, size_t)> add = [&](Value value, size_t depth) {
      Operation *op = value.getDefiningOp();
      if (!grouping.recomputable.isData(value) || ops.contains(op))
        return true;
      auto load = dyn_cast_if_present<LoadOp>(op);
      bool isCheap = load ? accesses.isInvariant(load) && !load.skipsCache()
                          : op && (isa<ViewOpInterface>(op) || isElementwiseOrConstant(op));
      return isCheap && depth + ops.size() < kMostOps &&
             llvm::all_of(
                 op->getOperands(), [&](Value v) { return add(v, depth + 1); }) &&
             ops.insert(op);
    };
    if (add(broadcast.getSource(), 0))
      plans.emplace_back(broadcast, std::move(ops));
  }
  for (auto &[broadcast, ops] : plans) {
    IRMapping copies;
    for (Operation *op : ops)
      OpBuilder(op).clone(*op, copies);
    broadcast.getSourceMutable().assign(copies.lookup(broadcast.getSource()));
  }
  if (!plans.empty())
    eraseDeadOps(grouping.kernel);
  return !plans.empty();
}

} // namespace nereid::ir
