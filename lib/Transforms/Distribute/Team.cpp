#include "Team.h"
#include "nereid/Dialect/Kernel.h"
#include "nereid/Dialect/ThreadOps.h"

using namespace mlir;

namespace nereid::ir {

/// What a thread block gets without asking. Two thirds are scratch memory, and one is reserved.
static constexpr int kSharedBudget = 48 << 10;

static int log2(int count) { return int(llvm::Log2_32(count)); }

Team::Team(FunctionOpInterface kernel, Mapping mapping)
    : ThreadBuilder(&kernel.front().front()), mapping(mapping), bits(log2(mapping.threads)),
      laneBits(std::min(bits, log2(kWarpSize))),
      threadBlockBits(std::min(bits, log2(mapping.threadBlockSize))), parts(partsOf(kernel)),
      storesMatrices(ir::storesMatrices(kernel)), kernel(kernel),
      sharedBudget(std::min(sharedBudgetOf(kernel).value_or(kSharedBudget), kSharedBudget)) {
  localThread = specialRegister(Register::Thread, mapping.threadBlockSize);
  // The bound keeps a packed program's index from overflowing.
  threadBlockIndex =
      specialRegister(Register::Thread_Block_X,
                      mapping.isCluster() ? kMaxGridX : mapping.threadBlocksFor(kMaxGridX));
  if (mapping.isCluster())
    threadIndex = add(localThread,
                      shift(bitAnd(threadBlockIndex, mapping.clusterSize() - 1), threadBlockBits));
  else
    threadIndex = mapping.isPacked() ? bitAnd(localThread, mapping.threads - 1) : localThread;
}

Value Team::specialRegister(Register which, int64_t bound) {
  return ThreadIdOp::create(*this, which, bound);
}

Value Team::warp() {
  InsertionGuard guard(*this);
  setInsertionPointAfterValue(localThread);
  return warpIndex = warpIndex ? warpIndex : ThreadWarpOp::create(*this);
}

Value Team::programId(unsigned axis) {
  if (axis > 0)
    return specialRegister(axis == 1 ? Register::Thread_Block_Y : Register::Thread_Block_Z,
                           kMaxGridYZ);
  if (mapping.isPacked())
    return add(mul(threadBlockIndex, mapping.programsPerThreadBlock()), programInThreadBlock());
  return shift(threadBlockIndex, threadBlockBits - bits - log2(parts));
}

Value Team::programCount(unsigned axis) {
  if (axis == 0)
    return hiddenParameter(kernel, {KernelParameter::Kind::Grid});
  return specialRegister(axis == 1 ? Register::Grid_Y : Register::Grid_Z, kMaxGridYZ + 1);
}

Value Team::isFirstAmong(unsigned mask) {
  return mask ? compare(arith::CmpIPredicate::eq, bitAnd(threadIndex, mask), 0) : boolean(true);
}

Value Team::indices(const Layout &layout) {
  BitMap registerBits = layout.registerBits();
  auto ofRegister = llvm::map_to_vector(llvm::seq(layout.registers()), [&](int reg) -> int64_t {
    return scatterBits(reg, registerBits);
  });
  return add(moveBits(threadIndex, layout.threadBits), integers(getI32Type(), ofRegister));
}

Value Team::laneMask() {
  Value first = i32(int64_t(llvm::maskTrailingOnes<uint64_t>(1 << laneBits)));
  if (!mapping.isPacked() || mapping.threads == kWarpSize)
    return first;
  return binary<arith::ShLIOp>(first, bitAnd(localThread, kWarpSize - mapping.threads));
}

void Team::barrier(bool acrossCluster) {
  if (mapping.threads == 1)
    return;
  if (mapping.threads <= kWarpSize)
    ThreadBarrierOp::create(*this, Reach::Warp, laneMask());
  else
    ThreadBarrierOp::create(
        *this, acrossCluster && mapping.isCluster() ? Reach::Cluster : Reach::Thread_Block,
        Value());
}

void Team::meetWarp() { ThreadBarrierOp::create(*this, Reach::Warp, i32(-1)); }

Value Team::shuffle(Value words, unsigned mask, bool lowest, Value plus) {
  // If all programs of the warp come here, one shuffle of the whole warp serves them at once.
  bool wholeWarp = !mayDiverge && mapping.threadBlockSize >= kWarpSize;
  return ThreadShuffleOp::create(*this, words, mask, wholeWarp ? i32(-1) : laneMask(), lowest,
                                 plus);
}

int Team::scratchBudget() const { return sharedBudget / 3 * 2 / mapping.programsPerThreadBlock(); }

Value Team::allocate(int64_t bytes, int64_t alignment) {
  return ThreadAllocateOp::create(*this, bytes, alignment);
}

std::optional<int> Team::reserve(int64_t bytes) {
  if (reserved + bytes > sharedBudget / 3)
    return std::nullopt;
  return std::exchange(reserved, reserved + int(llvm::alignTo(bytes, 16)));
}

Value Team::sharedAt(int offset) { return add(ThreadSharedOp::create(*this), offset); }

} // namespace nereid::ir
