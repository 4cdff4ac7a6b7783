// In block IR all threads of a team go the same way. These are the two exceptions:
//
//     tid = asm("mov.u32 $0, %tid.x;")     each thread has its own,
//     if tid < 4:                          so they go different ways here,
//         asm("st.b32 [$1], $2;", p, x)    and each that comes runs this for itself
//
//     map_elementwise(f, x)                each thread runs `f` on its own elements

#include "nereid/Analysis/Dependence.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace mlir;

namespace nereid::ir {

#define GEN_PASS_DEF_MARKDIVERGENCE
#include "nereid/Transforms/Passes.h.inc"

static void markDivergent(Operation *op) {
  if (isa<AssemblyOp, LoadOp, ClockOp, MultiprocessorOp, RegionBranchOpInterface>(op))
    op->setAttr(kDivergentAttr, UnitAttr::get(op->getContext()));
}

/// Marks the user of a value that differs between threads, and returns what then differs too.
static SmallVector<Value> spreadDivergence(OpOperand &use) {
  Operation *user = use.getOwner();
  if (user->hasTrait<MixesElements>())
    return {};
  if (!isControlFlow(user)) {
    markDivergent(user);
    return isa<YieldOp>(user) ? user->getParentOp()->getResults() : user->getResults();
  }
  auto branch = dyn_cast<RegionBranchOpInterface>(
      isa<RegionBranchOpInterface>(user) ? user : user->getParentOp());
  if (!branch)
    return {};
  RegionBranchSuccessorMapping flows;
  branch.getSuccessorOperandInputMapping(flows);
  SmallVector<Value> reached = flows.lookup(&use);
  if (llvm::is_contained(controlsOf(branch), use.get())) {
    branch->walk(markDivergent);
    llvm::append_range(reached, branch->getResults());
  }
  return reached;
}

namespace {

struct MarkDivergence : impl::MarkDivergenceBase<MarkDivergence> {
  void runOnOperation() override {
    markAllAnalysesPreserved();
    SmallVector<Value> pending;
    getOperation().walk([&](Operation *op) {
      if (isa<MapOp>(op))
        op->walk(markDivergent);
      if (auto assembly = dyn_cast<AssemblyOp>(op); assembly && assembly.getConduct().varies)
        llvm::append_range(pending, op->getResults());
    });
    for (DenseSet<Value> seen; !pending.empty();)
      if (Value value = pending.pop_back_val(); seen.insert(value).second)
        for (OpOperand &use : value.getUses())
          pending.append(spreadDivergence(use));
  }
};

} // namespace

} // namespace nereid::ir
