#include "nereid/Analysis/Lookahead.h"

#include "nereid/Analysis/Search.h"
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

std::optional<Origins> findPlainWrites(llvm::iterator_range<Block::iterator> ops,
                                       const AccessAnalysis &accesses) {
  Origins written;
  auto visit = [&](Operation *op) {
    if (!mayDisturbLoads(op))
      return WalkResult::advance();
    auto access = dyn_cast<AccessOpInterface>(op);
    if (!access || access.observes() || (isa<AtomicOp>(op) && accesses.mayBeSignal(op)))
      return WalkResult::interrupt();
    written = Origins::join(written, accesses.originsOf(access.getPointer()));
    return WalkResult::advance();
  };
  bool isPlain = llvm::none_of(ops, [&](Operation &op) { return op.walk(visit).wasInterrupted(); });
  return isPlain ? std::optional(written) : std::nullopt;
}

static bool mayPass(Operation *op, const Origins &written, const AccessAnalysis &accesses) {
  if (auto access = dyn_cast<AccessOpInterface>(op))
    return !access.writes() &&
           !accesses.mayOverlap(accesses.originsOf(access.getPointer()), written);
  return !isa<DotOp>(op) && (isControlFlow(op) || isMemoryEffectFree(op));
}

SmallVector<Value> addressOf(AccessOpInterface read) {
  if (auto box = dyn_cast<TileCopyBoxOp>(*read))
    return {box.getPointer(), box.getColumn(), box.getRow(),
            box.getShared() ? box.getShared() : box.getMap()};
  return read.getMask() ? SmallVector<Value>{read.getPointer(), read.getMask()}
                        : SmallVector<Value>{read.getPointer()};
}

/// Adds all that the `pending` values need, and says whether each part of that `mayRunAhead`.
static bool addSources(SmallVector<Value> pending, scf::ForOp loop, Lookahead &ahead,
                       function_ref<bool(Operation *)> mayRunAhead) {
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
      isInnermostLoopOfProducts(loop) ? findPlainWrites(*loop.getBody(), accesses) : std::nullopt;
  if (!written)
    return {};
  auto mayRunAhead = [&](Operation *op) { return mayPass(op, *written, accesses); };

  Lookahead ahead;
  for (AccessOpInterface read : loop.getOps<AccessOpInterface>()) {
    Lookahead wider = ahead;
    if ((isa<TensorType>(read.getPointer().getType()) || isa<TileCopyBoxOp>(*read)) &&
        (!isWanted || isWanted(read)) && mayRunAhead(read) &&
        addSources(addressOf(read), loop, wider, mayRunAhead)) {
      ahead = std::move(wider);
      ahead.reads.push_back(read);
    }
  }
  llvm::erase_if(ahead.reads, [&](AccessOpInterface read) { return ahead.ops.contains(read); });
  return ahead;
}

Lookahead findCopiesAhead(scf::ForOp loop, const AccessAnalysis &accesses) {
  return findLookahead(loop, accesses, llvm::IsaPred<TileCopyOp, TileCopyBoxOp>);
}

std::optional<Lookahead> findLookaheadAround(scf::ForOp inner, const Lookahead &ahead,
                                             const AccessAnalysis &accesses) {
  auto outer = dyn_cast<scf::ForOp>(inner->getParentOp());
  // Rings that last through other products would crowd out their tiles.
  auto isOther = [&](Operation *op) { return isa<TileDotOp>(op) && !inner->isAncestor(op); };
  if (!outer || anyOpIn(outer, isOther))
    return std::nullopt;
  // One program's writes aren't ordered before another's reads.
  Block &body = *outer.getBody();
  std::optional<Origins> written = findPlainWrites(
      {body.begin(), outer->hasAttr(kProgramsAttr) ? inner->getIterator() : body.end()}, accesses);
  if (!written)
    return std::nullopt;
  auto mayRunAhead = [&](Operation *op) { return op != inner && mayPass(op, *written, accesses); };

  SmallVector<Value> needed(inner->getOperands().take_front(3));
  for (unsigned number : ahead.carried) {
    needed.push_back(inner.getInitArgs()[number]);
    needed.push_back(inner.getYieldedValues()[number]);
    if (!needed.back().getType().isInteger())
      return std::nullopt;
  }
  bool mayStart = llvm::all_of(ahead.reads, mayRunAhead);
  for (AccessOpInterface read : ahead.reads)
    needed.append(addressOf(read));
  for (Operation &op : *inner.getBody())
    if (ahead.ops.contains(&op))
      op.walk([&](Operation *part) {
        mayStart &= mayRunAhead(part);
        llvm::append_range(needed, part->getOperands());
      });
  Lookahead around;
  return mayStart && addSources(needed, outer, around, mayRunAhead) ? std::optional(around)
                                                                    : std::nullopt;
}

} // namespace nereid::ir
