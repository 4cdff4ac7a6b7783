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

/// Gives each op its own copy of its operands, if they follow in a few steps from loads that
/// `mayRepeat`. Says whether any op got one.
static bool reloadOperands(const Grouping &grouping, ArrayRef<Operation *> users,
                           function_ref<bool(LoadOp load, Operation *user)> mayRepeat) {
  constexpr size_t kMostOps = 12;
  if (users.empty())
    return false;
  AccessAnalysis accesses(grouping.kernel);
  SmallVector<std::pair<Operation *, llvm::SetVector<Operation *>>> plans;
  for (Operation *user : users) {
    llvm::SetVector<Operation *> ops;
    // Each op comes after those that it needs.
    std::function<bool(Value, size_t)> add = [&](Value value, size_t depth) {
      Operation *op = value.getDefiningOp();
      if (!grouping.recomputable.isData(value) || ops.contains(op))
        return true;
      auto load = dyn_cast_if_present<LoadOp>(op);
      bool isCheap = load
                         ? accesses.isInvariant(load) && !load.skipsCache() && mayRepeat(load, user)
                         : op && (isa<ViewOpInterface>(op) || isElementwiseOrConstant(op));
      return isCheap && depth + ops.size() < kMostOps &&
             llvm::all_of(
                 op->getOperands(), [&](Value v) { return add(v, depth + 1); }) &&
             ops.insert(op);
    };
    if (llvm::all_of(user->getOperands(), [&](Value v) { return add(v, 0); }) && !ops.empty())
      plans.emplace_back(user, std::move(ops));
  }
  for (auto &[user, ops] : plans) {
    IRMapping copies;
    for (Operation *op : ops)
      OpBuilder(op).clone(*op, copies);
    for (OpOperand &use : user->getOpOperands())
      use.set(copies.lookupOrDefault(use.get()));
  }
  if (!plans.empty())
    eraseDeadOps(grouping.kernel);
  return !plans.empty();
}

bool reloadForBroadcasts(const Grouping &grouping) {
  return reloadOperands(grouping,
                        llvm::to_vector_of<Operation *>(grouping.findConvertingBroadcasts()),
                        [](LoadOp, Operation *) { return true; });
}

bool reloadForCopies(const Grouping &grouping) {
  return reloadOperands(
      grouping, llvm::to_vector_of<Operation *>(grouping.findTiedCopies()),
      [](LoadOp load, Operation *copy) { return !copy->getParentOp()->isAncestor(load); });
}

} // namespace nereid::ir
