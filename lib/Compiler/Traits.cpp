#include "Traits.h"
#include "Foreign.h"
#include "nereid/Analysis/Accesses.h"
#include "nereid/Analysis/Dependence.h"
#include "nereid/Analysis/Prefetches.h"
#include "nereid/Analysis/Recomputable.h"
#include "nereid/Analysis/Strides.h"
#include "nereid/Dialect/BlockOps.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace nereid::ir;

namespace nereid::compiler {

int64_t bytesOf(AccessOpInterface access) {
  return elementCount(access.getPointer().getType()) * access.getElementBytes();
}

/// The most bytes of data that are live where a thread must hold all of its elements at once: at a
/// load, or where it waits for others. Between those, it can finish one element after another.
static int64_t peakLiveBytes(Operation *kernel) {
  RecomputableAnalysis recomputable(kernel);
  DenseMap<Operation *, size_t> positions;
  SmallVector<Operation *> ops;
  kernel->walk([&](Operation *op) {
    positions[op] = ops.size();
    ops.push_back(op);
  });

  std::vector<int64_t> changes(ops.size() + 1);
  auto track = [&](Value value, size_t born) {
    if (!recomputable.isData(value) || isa<PointerType>(getElementTypeOrSelf(value)))
      return;
    // What is computed only to be reduced is folded in element by element.
    if (value.hasOneUse() && isa<ReduceOp>(*value.user_begin()) && value.getDefiningOp() &&
        value.getDefiningOp()->hasTrait<OpTrait::Elementwise>())
      return;
    size_t last = born;
    for (Operation *user : value.getUsers())
      last = std::max(last, positions[value.getParentBlock()->findAncestorOpInBlock(*user)]);
    int64_t bytes = elementCount(value.getType()) * elementBytes(value.getType());
    changes[born] += bytes;
    changes[last + 1] -= bytes;
  };
  kernel->walk([&](Block *block) {
    for (Value argument : block->getArguments())
      track(argument, positions[&block->front()]);
    for (Operation &op : *block)
      for (Value result : op.getResults())
        track(result, positions[&op]);
  });

  int64_t live = 0, peak = 0;
  for (auto [op, change] : llvm::zip(ops, changes)) {
    live += change;
    if (isa<LoadOp>(op) || op->hasTrait<MixesElements>())
      peak = std::max(peak, live);
  }
  return peak;
}

/// Adds what an op comes to in the back end, as measured by the memory that it takes there.
static void countInstructions(Operation *op, Traits &traits) {
  if (op->hasTrait<OpTrait::ConstantLike>() || isa<ViewOpInterface>(op))
    return;
  int64_t elements = 0;
  for (Type type : llvm::concat<Type>(op->getOperandTypes(), op->getResultTypes()))
    elements = std::max(elements, elementCount(type));
  int each = isa<AccessOpInterface>(op)                                         ? 8
             : isa<LibdeviceOp>(op) || isa<math::MathDialect>(op->getDialect()) ? 4
                                                                                : 1;
  traits.ownInstructions += op->getNumRegions() > 0 || isa<AssertOp>(op) ? 40 : each;
  traits.sharedInstructions += each * elements;
  // A matrix instruction takes 8 or more of K for four sums, and all of them are written out.
  if (auto product = dyn_cast<DotOp>(op))
    traits.sharedInstructions +=
        elementCount(product.getType()) * product.getLeft().getType().getShape().back() / 16;
}

static void describeMemory(Operation *kernel, ArrayRef<AccessOpInterface> accesses,
                           Traits &traits) {
  SmallVector<Value> helm;
  kernel->walk([&](Operation *op) { helm.append(controlsOf(op)); });
  for (AccessOpInterface access : accesses) {
    traits.touchedBytes += bytesOf(access);
    helm.push_back(access.getPointer());
    if (access.getMask())
      helm.push_back(access.getMask());
  }
  DenseSet<Value> steers = sourcesOf(helm, kernel);

  AccessAnalysis analysis(kernel);
  Origins read, steering;
  for (AccessOpInterface access : accesses) {
    if (!access.reads())
      continue;
    Origins origins = analysis.originsOf(access.getPointer());
    read = Origins::join(read, origins);
    if (steers.contains(access->getResult(0)))
      steering = Origins::join(steering, origins);
  }
  llvm::append_range(traits.written, analysis.written().arguments.set_bits());
  llvm::append_range(traits.read, read.arguments.set_bits());
  llvm::append_range(traits.steering, steering.arguments.set_bits());
  traits.writesUntraced = analysis.written().untraced;
}

static void describePrefetches(Operation *kernel, Traits &traits) {
  auto total = [](auto &&loads) {
    int64_t bytes = 0;
    for (AccessOpInterface load : loads)
      bytes += bytesOf(load);
    return int(bytes);
  };
  Prefetches found = findPrefetches(kernel);
  traits.lateBytes = total(found.late);
  for (const Prefetches::OfLoop &some : found.loops) {
    if (some.hasRings) {
      traits.lateBytes += total(some.ahead.reads);
      continue;
    }
    traits.turnBytes = std::max(traits.turnBytes, total(some.ahead.reads));
    traits.earlyBytes = std::max(traits.earlyBytes, total(some.movable));
    traits.mayUnroll |= some.mayUnroll;
  }
}

int largestBlock(Operation *kernel) {
  int64_t elements = 1;
  kernel->walk([&](Operation *op) {
    for (Type type : op->getResultTypes())
      elements = std::max(elements, elementCount(type));
  });
  return int(elements);
}

Traits traitsOf(Operation *kernel) {
  Traits traits{.blockElements = largestBlock(kernel)};
  SmallVector<AccessOpInterface> accesses;
  kernel->walk([&](Operation *op) {
    if (auto access = dyn_cast<AccessOpInterface>(op))
      accesses.push_back(access);
    countInstructions(op, traits);
    describeForeign(op, traits);
    traits.communicates |= op->hasTrait<MixesElements>();
    traits.meetsInLoop |=
        op->hasTrait<MixesElements>() && op->getParentOfType<LoopLikeOpInterface>();
    if (auto reduction = dyn_cast<ReduceOp>(op))
      traits.rowElements =
          std::max(traits.rowElements, int(elementCount(reduction.getSources()[0].getType()) /
                                           elementCount(reduction.getType(0))));
    if (isPollingLoop(op)) {
      traits.polls = true;
      traits.mayPollForever |= isa<scf::WhileOp>(op);
    }
  });

  // The access that moves the most bytes stands for all.
  AccessOpInterface *largest = llvm::max_element(
      accesses, [](AccessOpInterface a, AccessOpInterface b) { return bytesOf(a) < bytesOf(b); });
  StrideAnalysis strides(kernel);
  for (AccessOpInterface &access : accesses) {
    int size = access.getElementBytes();
    Strides pointers = strides.of(access.getPointer());
    int bytes = size << pointers.vectorBits(size, [](int) { return true; }).size();
    traits.vectorBytes += bytes;
    if (&access == largest)
      std::tie(traits.elementBytes, traits.accessBytes) = std::pair(size, bytes);
  }
  traits.liveBytes = std::max(traits.elementBytes,
                              int(llvm::divideCeil(peakLiveBytes(kernel), traits.blockElements)));

  describeMemory(kernel, accesses, traits);
  describePrefetches(kernel, traits);
  describeProducts(kernel, traits);
  if (auto team = kernel->getAttrOfType<IntegerAttr>(kThreadsAttr))
    traits.threads = int(team.getInt());
  return traits;
}

// A row that waits for its cluster keeps the memory busy only through the other rows on the same
// multiprocessor. Left alone, ptxas spends half as many registers again as the data needs: a
// softmax with 64 floats a thread gets 95, and two thread blocks of 256 fit where three could.
int registerLimit(Operation *kernel, Mapping mapping, Target target) {
  constexpr int64_t kWorking = 16, kLeastData = 32, kMostData = 64;
  bool reduces = false, isPlain = true;
  kernel->walk([&](Operation *op) {
    reduces |= isa<ReduceOp>(op);
    isPlain &= !isa<LoopLikeOpInterface, LibdeviceOp>(op) &&
               (isa<ReduceOp>(op) || !op->hasTrait<MixesElements>());
  });
  if (!reduces || !isPlain)
    return 0;
  int64_t data = peakLiveBytes(kernel) / mapping.threads / 4, limit = 0;
  if (data >= kLeastData && data <= kMostData)
    limit = data + kWorking;
  // Under a limit, ptxas keeps 16-bit data packed, and widens it a second time.
  else if (data > kMostData && data <= 2 * kMostData && traitsOf(kernel).elementBytes == 2)
    limit = 2 * kMostData;
  return limit * mapping.threadBlockSize <= target->registers ? int(limit) : 0;
}

} // namespace nereid::compiler
