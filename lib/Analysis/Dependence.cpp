#include "nereid/Analysis/Dependence.h"

#include "nereid/Analysis/Accesses.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace nereid::ir {

/// What decides whether, or how often, an op's regions or the rest of the program run.
static SmallVector<Value> controlsOf(Operation *op) {
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return {loop.getConditionOp().getCondition()};
  if (isa<scf::ForOp>(op))
    return op->getOperands().take_front(3);
  if (isa<scf::IfOp, AssertOp>(op))
    return {op->getOperand(0)};
  return {};
}

DenseSet<Value> sourcesOf(ValueRange values, Operation *scope) {
  DenseSet<Value> found;
  DenseMap<Operation *, RegionBranchInverseSuccessorMapping> inflows;
  for (SmallVector<Value> pending(values); !pending.empty();) {
    Value value = pending.pop_back_val();
    Operation *op = value.getDefiningOp();
    op = op ? op : value.getParentBlock()->getParentOp();
    if (!scope->isAncestor(op) || !found.insert(value).second)
      continue;
    if (auto branch = dyn_cast<RegionBranchOpInterface>(op)) {
      auto [flows, isNew] = inflows.try_emplace(op);
      if (isNew)
        branch.getSuccessorInputOperandMapping(flows->second);
      for (OpOperand *use : flows->second.lookup(value))
        pending.push_back(use->get());
      pending.append(controlsOf(op));
    } else if (op != scope) {
      op->walk([&](Operation *part) { llvm::append_range(pending, part->getOperands()); });
    }
  }
  return found;
}

SmallVector<Value> conditionsOf(Operation *kernel) {
  SmallVector<Value> conditions;
  kernel->walk([&](Operation *op) { conditions.append(controlsOf(op)); });
  return conditions;
}

bool isSameEachTurn(Value value, Operation *loop) {
  return llvm::none_of(sourcesOf(value, loop), [&](Value source) {
    return isa<BlockArgument>(source) && source.getParentBlock()->getParentOp() == loop;
  });
}

SmallVector<LoadOp> awaitedLoadsOf(Operation *loop) {
  auto counted = dyn_cast<scf::ForOp>(loop);
  SmallVector<LoadOp> loads;
  if (counted || isa<scf::WhileOp>(loop))
    loop->walk([&](LoadOp load) {
      if (!counted || load.getType().isInteger())
        loads.push_back(load);
    });
  if (loads.empty())
    return loads;
  DenseSet<Value> deciding =
      counted ? sourcesOf(counted.getYieldedValues(), loop) : sourcesOf(controlsOf(loop), loop);
  llvm::erase_if(loads, [&](LoadOp load) {
    return !deciding.contains(load) || (counted && !isSameEachTurn(load.getPointer(), loop));
  });
  return loads;
}

bool isPollingLoop(Operation *op) {
  auto findObserver = [](Operation *inner) {
    std::optional<Access> access = Access::of(inner);
    return access && access->observes() ? WalkResult::interrupt() : WalkResult::advance();
  };
  if (!isa<scf::ForOp, scf::WhileOp>(op) || !op->walk(findObserver).wasInterrupted())
    return false;
  return isa<scf::WhileOp>(op) ||
         llvm::any_of(awaitedLoadsOf(op), [](LoadOp load) { return load.getIsVolatile(); });
}

} // namespace nereid::ir
