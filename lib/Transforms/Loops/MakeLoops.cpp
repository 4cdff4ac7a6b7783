#include "Looper.h"
#include "nereid/Dialect/Stable.h"
#include "nereid/Dialect/ThreadOps.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace nereid::ir {
#define GEN_PASS_DEF_MAKELOOPS
#include "nereid/Transforms/Passes.h.inc"

int Looper::laneBitsFor(Type block) const {
  // Two registers of f32, so that a sum needn't wait for its last addition.
  int most = std::min(int(llvm::Log2_32(vectorBytes / 2)), indexBitsOf(block));
  // Lanes stay within a row, unless that would leave most of them idle.
  constexpr int64_t kShortRow = 8;
  for (int64_t size : llvm::reverse(cast<RankedTensorType>(block).getShape()))
    if (size > 1)
      return size < kShortRow ? most : std::min(most, int(llvm::Log2_64(size)));
  return 0;
}

Values Looper::loopOver(const Position &around, ArrayRef<int> bits, const Values &initial,
                        function_ref<Values(const Position &, const Values &)> body) {
  if (bits.empty())
    return body(around, initial);
  auto count = [&](int64_t value) { return integer(getI64Type(), value); };
  auto loop = scf::ForOp::create(*this, count(0), count(int64_t(1) << bits.size()), count(1),
                                 initial, [](OpBuilder &, Location, Value, ValueRange) {});
  InsertionGuard guard(*this);
  setInsertionPointToStart(loop.getBody());
  Position position = around;
  position.counters.push_back({loop.getInductionVar(), BitMap(bits)});
  position.sweep = loop.getBody();
  scf::YieldOp::create(*this, body(position, Values(loop.getRegionIterArgs())));
  return loop.getResults();
}

void Looper::forEach(Type block, const Position &start, unsigned skipped, Visit visit) {
  // The inner loop runs along a row, so that what depends on the row alone can leave it.
  BitMap inner, outer;
  skipped |= scatterBits(~0U, start.lanes);
  for (int axis : llvm::reverse(llvm::seq<int>(cast<RankedTensorType>(block).getRank()))) {
    BitMap &loop = inner.empty() ? inner : outer;
    llvm::copy_if(bitsOfAxis(block, axis), std::back_inserter(loop),
                  [&](int bit) { return !(skipped >> bit & 1); });
  }
  llvm::SaveAndRestore outerNest(nest, Nest{getInsertionBlock()});
  loopOver(start, outer, {}, [&](const Position &row, const Values &) {
    return loopOver(row, inner, {}, [&](const Position &position, const Values &) {
      visit(position);
      return Values();
    });
  });
  for (auto [value, slot] : nest.kept)
    held[value].copy = slot;
}

void Looper::forEach(Type block, int laneBits, Visit visit) {
  forEach(block, Position::start(laneBits), 0, visit);
}

Values Looper::branch(Value condition, Build whenTrue, Build whenFalse) {
  if (APInt known; matchPattern(condition, m_ConstantInt(&known)))
    return known.isOne() ? whenTrue() : whenFalse();
  // The results' types are known only once a side has been built.
  auto draft = scf::IfOp::create(*this, TypeRange(), condition, /*addThenBlock=*/true,
                                 /*addElseBlock=*/true);
  for (auto [side, build] :
       {std::pair(draft.thenBlock(), whenTrue), {draft.elseBlock(), whenFalse}}) {
    InsertionGuard guard(*this);
    setInsertionPointToStart(side);
    scf::YieldOp::create(*this, build());
  }
  auto whole = scf::IfOp::create(*this, draft.thenYield().getOperandTypes(), condition);
  for (auto [to, from] : llvm::zip(whole->getRegions(), draft->getRegions()))
    to.takeBody(from);
  draft.erase();
  return whole.getResults();
}

void Looper::lowerInChunks(Operation *op, int laneBits) {
  Values slots = makeSlots(op->getResults());
  Type block = op->getOperand(0).getType();
  forEach(block, std::min(laneBits, indexBitsOf(block)), [&](const Position &position) {
    lowered.map(op->getOperands(), vectorsAt(op->getOperands(), position));
    chunk = Chunk{int(position.lanes.size()), resize(position.firstIndex(*this), 32)};
    Distributor::lower(op);
    chunk.reset();
    for (auto [result, slot] : llvm::zip(op->getResults(), slots))
      if (!result.use_empty())
        write(slot, position, lowered.lookup(result));
  });
  bind(op->getResults(), slots, {});
}

void Looper::lower(Operation *op) {
  // This op may be in the function of a map that is being lowered for a chunk.
  llvm::SaveAndRestore<std::optional<Chunk>> whole(chunk, std::nullopt);
  if (failed(status))
    return;
  setLoc(op->getLoc());
  if (isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op))
    return lowerControlFlow(op);
  auto isBlock = llvm::IsaPred<TensorType>;
  if (llvm::none_of(op->getOperandTypes(), isBlock) && llvm::none_of(op->getResultTypes(), isBlock))
    return Distributor::lower(op);

  llvm::TypeSwitch<Operation *>(op)
      .Case([&](LoadOp load) {
        if (load.getIsVolatile())
          return lowerInChunks(op, 0);
        // Others may write what it reads, so LLVM must not take it out of a loop.
        if (load.skipsCache())
          ThreadFenceOp::create(*this, MemoryScope::Program);
        defer(op);
        if (load.skipsCache() || !accesses.isInvariant(load))
          hold(load, slotOf(load));
      })
      .Case([&](StoreOp store) {
        Type block = store.getPointer().getType();
        forEach(block, lanesToCopy(store.getValue(), store), 0, [&](const Position &position) {
          access(store, position, vectorsAt(store.getValue(), position).front());
        });
      })
      .Case([](PrefetchOp) {}) // It goes with the access after it.
      .Case<AtomicOp, PrintOp>([&](auto) { lowerInChunks(op, 0); })
      .Case([&](AssertOp check) { lowerInChunks(op, laneBitsFor(check.getCondition().getType())); })
      .Case([&](MapOp map) {
        int lanes = isVectorizable(map.getFunction().front()) ? laneBitsFor(map.getType(0)) : 0;
        lowerInChunks(op, std::max(lanes, int(llvm::Log2_32(map.getPack()))));
      })
      .Case([&](ReduceOp reduction) { lowerReduction(reduction); })
      .Case([&](ScanOp scan) { lowerScan(scan); })
      .Case([&](HistogramOp histogram) { lowerHistogram(histogram); })
      .Case([&](DotOp product) { lowerDot(product); })
      .Default([&](Operation *) { defer(op); });
}

namespace {
struct MakeLoops : impl::MakeLoopsBase<MakeLoops> {
  using Base::Base;

  LogicalResult checkOps() {
    WalkResult result = getOperation().getBody().walk([](Operation *op) -> WalkResult {
      bool isStable =
          llvm::is_contained(kStableOps, std::string_view(op->getName().getStringRef()));
      if (isa<PrefetchOp>(op) || (isStable && !isa<AssemblyOp>(op)))
        return success();
      return op->emitOpError("can't run as loops on the CPU");
    });
    return failure(result.wasInterrupted());
  }

  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    if (!llvm::is_contained({16, 32, 64}, vectorBytes)) {
      kernel.emitError("a vector has 16, 32 or 64 bytes");
      return signalPassFailure();
    }
    if (failed(checkOps()))
      return signalPassFailure();
    // Authors promise more than is true, since a GPU relies on it only within 16 bytes.
    kernel.walk([](HintOp hint) {
      hint.replaceAllUsesWith(hint.getSource());
      hint.erase();
    });
    StrideAnalysis strides(kernel);
    AccessAnalysis accesses(kernel);
    // The CPU's atomics order all accesses, without a fence.
    kernel.walk([](AtomicOp atomic) { atomic.setOrdering(Ordering::Relaxed); });
    if (failed(Looper(kernel, vectorBytes, strides, accesses).run()))
      signalPassFailure();
  }
};
} // namespace

} // namespace nereid::ir
