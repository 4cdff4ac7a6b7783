#include "nereid/Analysis/Lookahead.h"

#include "nereid/Dialect/TileOps.h"

using namespace mlir;

namespace nereid::ir {

bool mayDisturbLoads(Operation *op) {
  // A failed bounds check masks its own access, and ends nothing.
  auto assertion = dyn_cast<AssertOp>(op);
  if (isa<BarrierOp, PrintOp>(op) || (assertion && assertion.getBounds()) ||
      op->hasTrait<OpTrait::HasRecursiveMemoryEffects>())
    return false;
  auto described = dyn_cast<MemoryEffectOpInterface>(op);
  if (!described)
    return true;
  SmallVector<MemoryEffects::EffectInstance> effects;
  described.getEffects(effects);
  return llvm::any_of(effects, [](const MemoryEffects::EffectInstance &effect) {
    return isa<MemoryEffects::Write>(effect.getEffect()) &&
           !isa<SharedMemory>(effect.getResource());
  });
}

static bool isInnermostLoopOfProducts(scf::ForOp loop) {
  bool hasOwn = false, hasNested = false;
  loop.walk([&](Operation *op) {
    if (isa<DotOp, TileDotOp>(op))
      (op->getParentOfType<LoopLikeOpInterface>() == loop ? hasOwn : hasNested) = true;
  });
  return hasOwn && !hasNested;
}

/// What the loop writes through, or nothing if it also waits, signals or may end the program.
static std::optional<Origins> findPlainWrites(scf::ForOp loop, const AccessAnalysis &accesses) {
  Origins written;
  WalkResult result = loop.walk([&](Operation *op) {
    if (!mayDisturbLoads(op))
      return WalkResult::advance();
    auto access = dyn_cast<AccessOpInterface>(op);
    if (!access || access.observes() || (isa<AtomicOp>(op) && accesses.mayBeSignal(op)))
      return WalkResult::interrupt();
    written = Origins::join(written, accesses.originsOf(access.getPointer()));
    return WalkResult::advance();
  });
  return result.wasInterrupted() ? std::nullopt : std::optional(written);
}

/// Adds all that `read` needs, and says whether each part of that `mayRunAhead`.
static bool addSources(AccessOpInterface read, scf::ForOp loop, Lookahead &ahead,
                       function_ref<bool(Operation *)> mayRunAhead) {
  SmallVector<Value> pending{read.getPointer()};
  if (read.getMask())
    pending.push_back(read.getMask());
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    if (value.getParentBlock() != loop.getBody() || value == loop.getInductionVar())
      continue;
    if (auto argument = dyn_cast<BlockArgument>(value)) {
      if (ahead.carried.insert(argument.getArgNumber() - 1))
        pending.push_back(loop.getTiedLoopYieldedValue(argument)->get());
      continue;
    }
    auto visit = [&](Operation *part) {
      llvm::append_range(pending, part->getOperands());
      return mayRunAhead(part) ? WalkResult::advance() : WalkResult::interrupt();
    };
    if (Operation *op = value.getDefiningOp();
        ahead.ops.insert(op).second && op->walk(visit).wasInterrupted())
      return false;
  }
  return true;
}

Lookahead findLookahead(scf::ForOp loop, const AccessAnalysis &accesses,
                        function_ref<bool(Operation *)> isWanted) {
  std::optional<Origins> written =
      isInnermostLoopOfProducts(loop) ? findPlainWrites(loop, accesses) : std::nullopt;
  if (!written)
    return {};
  auto mayRunAhead = [&](Operation *op) {
    if (auto access = dyn_cast<AccessOpInterface>(op))
      return !access.writes() &&
             !accesses.mayOverlap(accesses.originsOf(access.getPointer()), *written);
    return !isa<DotOp>(op) && (isControlFlow(op) || isMemoryEffectFree(op));
  };

  Lookahead ahead;
  for (AccessOpInterface read : loop.getOps<AccessOpInterface>()) {
    Lookahead wider = ahead;
    if (isa<TensorType>(read.getPointer().getType()) && (!isWanted || isWanted(read)) &&
        mayRunAhead(read) && addSources(read, loop, wider, mayRunAhead)) {
      ahead = std::move(wider);
      ahead.reads.push_back(read);
    }
  }
  llvm::erase_if(ahead.reads, [&](AccessOpInterface read) { return ahead.ops.contains(read); });
  return ahead;
}

} // namespace nereid::ir
