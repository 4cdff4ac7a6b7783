#include "nereid/Analysis/Strides.h"
#include "nereid/Dialect/BlockOps.h"
#include "nereid/Dialect/ThreadBuilder.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;

namespace nereid::ir {
#define GEN_PASS_DEF_GUESSACCESSES
#include "nereid/Transforms/Passes.h.inc"

namespace {

/// How a value is computed within one turn of the loop around an op, or within the program.
struct Recipe {
  static constexpr size_t kMostSteps = 64;

  Recipe(Value value, Operation *user) : loop(user->getParentOfType<LoopLikeOpInterface>()) {
    add(value);
  }

  void add(Value value) {
    Operation *op = value.getDefiningOp();
    if (!op || op->getParentOfType<LoopLikeOpInterface>() != loop || ++visits > 4 * kMostSteps ||
        steps.contains(op))
      return;
    if (auto load = dyn_cast<LoadOp>(op))
      loads.insert(load);
    if (!op->hasTrait<OpTrait::Elementwise>() && !isa<ViewOpInterface>(op))
      return;
    for (Value operand : op->getOperands())
      add(operand);
    steps.insert(op);
  }

  LoopLikeOpInterface loop;
  size_t visits = 0;
  llvm::SetVector<Operation *> steps; ///< Each comes after its operands.
  llvm::SetVector<LoadOp> loads;
};

/// So many bytes under way hide the memory's latency from one core.
constexpr int64_t kBytesAhead = 2048;

Value offsetLike(ThreadBuilder &b, Value block, int64_t value) {
  return b.integer(like(block.getType(), b.getI64Type()), value);
}

/// Loads a later index. A page is mapped as a whole, so any in the same page is safe to read.
Value loadLater(ThreadBuilder &b, LoadOp index, int64_t distance) {
  constexpr int64_t kPageBytes = 4096;
  Value pointer = index.getPointer();
  int64_t size = elementBytes(index.getType());
  Value address = PointerCastOp::create(b, like(pointer.getType(), b.getI64Type()), pointer);
  address = b.binary<arith::MinUIOp>(b.add(address, distance * size),
                                     b.bitOr(address, kPageBytes - size));
  pointer = PointerCastOp::create(b, pointer.getType(), address);
  auto later = cast<LoadOp>(b.clone(*index));
  later.getPointerMutable().set(pointer);
  return later;
}

/// The pointers that the access will probably have a little later, or null.
Value guessLater(AccessOpInterface access, const StrideAnalysis &strides) {
  Value pointer = access.getPointer();
  int64_t size = access.getElementBytes(), bytes = size * elementCount(pointer.getType());
  int64_t run = int64_t(1) << strides.of(pointer).contiguousBits(size).size();
  constexpr int64_t kLeastBytes = 32, kMostRowsAhead = 32;
  if (run * size < bytes || bytes < kLeastBytes)
    return {};
  ThreadBuilder b(access);
  Recipe recipe(pointer, access);
  if (recipe.loads.empty())
    return AddPtrOp::create(b, pointer, offsetLike(b, pointer, kBytesAhead / size));

  LoadOp index = recipe.loads.front();
  if (recipe.loads.size() > 1 || elementCount(index.getType()) > 1 || index.getIsVolatile() ||
      !Recipe(index.getPointer(), index).loads.empty())
    return {};
  IRMapping later;
  later.map(
      index.getResult(),
      loadLater(b, index, std::clamp<int64_t>(3 * kBytesAhead / 2 / bytes, 1, kMostRowsAhead)));
  auto changes = [&](Value value) { return later.contains(value); };
  for (Operation *step : recipe.steps)
    if (llvm::any_of(step->getOperands(), changes))
      b.clone(*step, later);
  return later.lookupOrNull(pointer);
}

struct GuessAccesses : impl::GuessAccessesBase<GuessAccesses> {
  void runOnOperation() override {
    const auto &strides = getAnalysis<StrideAnalysis>();
    getOperation().walk([&](AccessOpInterface access) {
      if (!isa<LoadOp, StoreOp>(*access) || access.observes())
        return;
      if (Value later = guessLater(access, strides)) {
        ThreadBuilder b(access);
        PrefetchOp::create(b, later, Value());
      }
    });
  }
};

} // namespace

} // namespace nereid::ir
