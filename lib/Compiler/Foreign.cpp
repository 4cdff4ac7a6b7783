#include "Foreign.h"
#include "nereid/Dialect/BlockOps.h"
#include "nereid/Dialect/ThreadOps.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace nereid::ir;

namespace nereid::compiler {

void describeForeign(Operation *op, Traits &traits) {
  // Each pack gets its own copy of the function.
  if (auto map = dyn_cast<MapOp>(op))
    map.getFunction().walk([&](Operation *inner) {
      int each = inner->getNumRegions() > 0 || isa<AccessOpInterface>(inner) ? 8 : 1;
      traits.sharedInstructions += each * elementCount(map.getType(0)) / map.getPack();
    });
  auto assembly = dyn_cast<AssemblyOp>(op);
  if (!assembly)
    return;
  Conduct conduct = assembly.getConduct();
  traits.sharedInstructions +=
      conduct.instructions * elementCount(assembly.getType(0)) / assembly.getPack();
  traits.seesThreads |= conduct.seesThreads;
  traits.hasUncheckedAccess |= conduct.reads || conduct.writes;
  if (conduct.loops && conduct.reads)
    traits.polls = traits.mayPollForever = true;
}

static Operation *findFirst(Operation *kernel, function_ref<bool(Operation *)> matches) {
  Operation *found = nullptr;
  kernel->walk([&](Operation *op) {
    found = matches(op) ? op : nullptr;
    return found ? WalkResult::interrupt() : WalkResult::advance();
  });
  return found;
}

Operation *findAssembly(Operation *kernel) { return findFirst(kernel, llvm::IsaPred<AssemblyOp>); }

Operation *findDivergentMeeting(Operation *kernel) {
  return findFirst(kernel, [](Operation *op) {
    return isa<ThreadBarrierOp, ThreadShuffleOp, ThreadMbarrierWaitOp, ThreadMmaOp>(op) &&
           isInDivergent(op);
  });
}

SmallVector<Location> numberAssemblies(Operation *kernel) {
  llvm::MapVector<Location, unsigned> sites;
  kernel->walk([&](ThreadAssemblyOp op) {
    op.setSite(sites.try_emplace(op.getLoc(), sites.size()).first->second);
  });
  return llvm::to_vector(sites.keys());
}

} // namespace nereid::compiler
