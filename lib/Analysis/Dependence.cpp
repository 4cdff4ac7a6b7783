#include "nereid/Analysis/Dependence.h"

#include "nereid/Analysis/Search.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace nereid::ir {

SmallVector<Value> controlsOf(Operation *op) {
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

bool isSameEachTurn(Value value, Operation *loop) {
  return llvm::none_of(sourcesOf(value, loop), [&](Value source) {
    return isa<BlockArgument>(source) && source.getParentBlock()->getParentOp() == loop;
  });
}

/// Whether an atomic may be there only for what it reads.
static bool onlyLooks(AtomicOp atomic) {
  return atomic.getKind() == AtomicKind::CAS || atomic.getKind() == AtomicKind::Exchange ||
         matchPattern(atomic.getValue(), m_Zero());
}

SmallVector<AccessOpInterface> awaitedBy(Operation *loop) {
  auto counted = dyn_cast<scf::ForOp>(loop);
  SmallVector<AccessOpInterface> reads;
  if (counted || isa<scf::WhileOp>(loop))
    loop->walk([&](Operation *op) {
      auto access = dyn_cast<AccessOpInterface>(op);
      if (!access || op->use_empty())
        return;
      auto atomic = dyn_cast<AtomicOp>(op);
      if (!counted || (getElementTypeOrSelf(op->getResult(0)).isInteger() &&
                       (atomic ? onlyLooks(atomic) : access.observes() || access.skipsCache())))
        reads.push_back(access);
    });
  if (reads.empty())
    return reads;
  DenseSet<Value> deciding =
      counted ? sourcesOf(counted.getYieldedValues(), loop) : sourcesOf(controlsOf(loop), loop);
  llvm::erase_if(reads, [&](AccessOpInterface read) {
    bool decides = deciding.contains(read->getResult(0));
    if (counted)
      return !decides || !isSameEachTurn(read.getPointer(), loop);
    // A flag may also decide by way of memory.
    return !decides && !(read.skipsCache() && read->getResult(0).getType().isInteger() &&
                         isSameEachTurn(read.getPointer(), loop));
  });
  return reads;
}

bool isPollingLoop(Operation *op) {
  auto observes = [](Operation *inner) {
    auto access = dyn_cast<AccessOpInterface>(inner);
    auto assembly = dyn_cast<AssemblyOp>(inner);
    return assembly ? !assembly.getIsPure() && assembly.getConduct().reads
                    : access && access.observes();
  };
  if (!isa<scf::ForOp, scf::WhileOp>(op) || !anyOpIn(op, observes))
    return false;
  return isa<scf::WhileOp>(op) || !awaitedBy(op).empty();
}

} // namespace nereid::ir
