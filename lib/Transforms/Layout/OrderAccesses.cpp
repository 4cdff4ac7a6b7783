#include "nereid/Analysis/Hazards.h"
#include "nereid/Analysis/Search.h"
#include "nereid/Dialect/Kernel.h"
#include "nereid/Dialect/TileOps.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace nereid::ir {
#define GEN_PASS_DEF_ORDERACCESSES
#include "nereid/Transforms/Passes.h.inc"

static bool hasOrdering(Operation *op, Ordering half) {
  auto atomic = dyn_cast<AtomicOp>(op);
  return atomic && (atomic.getOrdering() == half || atomic.getOrdering() == Ordering::Acq_Rel);
}

/// Whether the order of two accesses can't show: both read, or both add and ignore the result.
static bool commute(AccessOpInterface a, AccessOpInterface b) {
  auto first = dyn_cast<AtomicOp>(a.getOperation()), second = dyn_cast<AtomicOp>(b.getOperation());
  if (!first || !second)
    return !a.writes() && !b.writes();
  return !a.observes() && !b.observes() && first.getKind() == second.getKind() &&
         getElementTypeOrSelf(first.getType()) == getElementTypeOrSelf(second.getType()) &&
         first.getKind() != AtomicKind::Exchange && first.getKind() != AtomicKind::CAS;
}

namespace {

class Ordered {
public:
  Ordered(int teamBits, const StrideAnalysis &strides, const AccessAnalysis &accesses)
      : teamBits(teamBits), strides(strides), accesses(accesses) {}

  /// An implicit ordering releases nothing in the first access that counts, and acquires
  /// nothing unless the atomic may be a signal.
  void weakenAtomics(func::FuncOp kernel) const {
    bool isFirst = true;
    kernel.walk([&](Operation *op) {
      if (auto atomic = dyn_cast<AtomicOp>(op); atomic && atomic.getImplicit()) {
        bool releases = hasOrdering(op, Ordering::Release) &&
                        (!isFirst || op->getParentOfType<LoopLikeOpInterface>());
        bool acquires = hasOrdering(op, Ordering::Acquire) && accesses.mayBeSignal(op);
        atomic.setOrdering(releases ? (acquires ? Ordering::Acq_Rel : Ordering::Release)
                                    : (acquires ? Ordering::Acquire : Ordering::Relaxed));
      }
      isFirst &= !accessOf(op) && !isOpaque(op);
    });
  }

  void addBarriers(Block &block) {
    for (Operation &op : block) {
      if (isa<BarrierOp>(op))
        pending.clear();
      else if (AccessOpInterface access = accessOf(&op))
        visitAccess(access);
      else if (isOpaque(&op))
        visitOpaque(&op);
      else if (isa<LoopLikeOpInterface>(op))
        visitLoop(&op);
      else
        visitAlternatives(&op);
    }
  }

private:
  /// An access that no barrier has followed, and the loop whose earlier iteration made it, if any.
  using Pending = std::pair<Operation *, Operation *>;

  /// Past this many, a barrier costs less than comparing each access with all of them.
  static constexpr size_t kMaxPending = 256;

  AccessOpInterface accessOf(Operation *op) const {
    auto access = dyn_cast<AccessOpInterface>(op);
    // No write comes before a box, and all threads wait for it before any that follows.
    return access && !isa<TileCopyBoxOp>(op) && !accesses.isInvariant(access) ? access : nullptr;
  }

  /// Whether it counts as one access to anywhere: an assembly that touches memory, or accesses in a
  /// region that threads run on their own, where no barrier can go.
  bool isOpaque(Operation *op) const {
    if (!isa<AssemblyOp, MapOp>(op) && (op->getNumRegions() == 0 || !isDivergent(op)))
      return false;
    return anyOpIn(op, [&](Operation *inner) {
      auto assembly = dyn_cast<AssemblyOp>(inner);
      return accessOf(inner) || (assembly && assembly.getConduct().touchesMemory());
    });
  }

  void visitOpaque(Operation *op) {
    if (!pending.empty()) {
      OpBuilder builder(op);
      BarrierOp::create(builder, op->getLoc());
      pending.clear();
    }
    pending.insert({op, nullptr});
  }

  bool needsBarrier(Pending before, AccessOpInterface later) const {
    auto earlier = dyn_cast<AccessOpInterface>(before.first);
    if (!earlier || hasOrdering(earlier, Ordering::Acquire) ||
        hasOrdering(later, Ordering::Release))
      return true;
    return !commute(earlier, later) &&
           accesses.mayOverlap(accesses.originsOf(earlier.getPointer()),
                               accesses.originsOf(later.getPointer())) &&
           mayMeetAcrossThreads(earlier, later, before.second, teamBits, strides);
  }

  void separate(AccessOpInterface access, Operation *place) {
    if (pending.size() > kMaxPending ||
        any_of(pending, [&](Pending before) { return needsBarrier(before, access); })) {
      OpBuilder builder(place);
      BarrierOp::create(builder, access->getLoc());
      pending.clear();
    }
  }

  void visitAccess(AccessOpInterface access) {
    separate(access, access);
    pending.insert({access, nullptr});
  }

  void visitLoop(Operation *loop) {
    // What came before the loop needs one barrier, and not one in each turn.
    loop->walk([&](AccessOpInterface access) {
      if (accessOf(access))
        separate(access, loop);
    });
    auto before = pending;
    loop->walk([&](Operation *op) {
      if (accessOf(op) || isOpaque(op))
        pending.insert({op, loop});
    });
    // The loop may end after any of its regions, or before the first.
    for (Region &region : loop->getRegions()) {
      addBarriers(region.front());
      before.insert_range(
          make_filter_range(pending, [&](Pending access) { return access.second != loop; }));
    }
    pending = before;
  }

  void visitAlternatives(Operation *op) {
    if (op->getNumRegions() == 0)
      return;
    auto before = pending;
    decltype(pending) after;
    for (Region &region : op->getRegions()) {
      pending = before;
      if (!region.empty())
        addBarriers(region.front());
      after.insert_range(pending);
    }
    pending = after;
  }

  int teamBits;
  const StrideAnalysis &strides;
  const AccessAnalysis &accesses;
  llvm::SetVector<Pending> pending;
};

struct OrderAccesses : impl::OrderAccessesBase<OrderAccesses> {
  void runOnOperation() override {
    FailureOr<Mapping> mapping = mappingOf(getOperation());
    if (failed(mapping))
      return signalPassFailure();
    Ordered ordered(int(llvm::Log2_32(mapping->threads)), getAnalysis<StrideAnalysis>(),
                    getAnalysis<AccessAnalysis>());
    ordered.weakenAtomics(getOperation());
    if (mapping->threads > 1)
      ordered.addBarriers(getOperation().front());
    markAnalysesPreserved<StrideAnalysis, AccessAnalysis>();
  }
};

} // namespace
} // namespace nereid::ir
