// The machine ops on a CPU that runs one GPU thread at a time.

#include "HostLowering.h"
#include "Resumable.h"
#include "SmallFloats.h"
#include "nereid/Dialect/Kernel.h"
#include "nereid/Target/Passes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace nereid::ir;

namespace nereid::target {
#define GEN_PASS_DEF_LOWERFORHOST
#include "nereid/Target/Passes.h.inc"

static LLVM::AtomicBinOp operationOf(AtomicKind kind, bool isFloat) {
  using enum LLVM::AtomicBinOp;
  constexpr LLVM::AtomicBinOp kByKind[] = {add, _and, _or, _xor, max, min, umax, umin, xchg};
  return isFloat ? fadd : kByKind[int(kind)];
}

HostLowering::HostLowering(FunctionOpInterface kernel, Mapping mapping, int level)
    : Lowering(kernel, mapping), level(level), pointerType(LLVM::LLVMPointerType::get(context)) {
  kernel.walk(
      [&](Operation *op) { copies |= isa<ThreadCopyOp, ThreadCopyBoxOp, ThreadMultiplyOp>(op); });
}

void HostLowering::adoptInterface() {
  Block &body = kernel.front();
  unsigned count = body.getNumArguments();
  self = body.addArgument(pointerType, getLoc());
  Value slots = field(getI64Type(), offsetof(HostThread, parameters));
  for (BlockArgument argument : body.getArguments().take_front(count)) {
    Type type = argument.getType();
    Value slot = read(getI64Type(), add(slots, 8 * argument.getArgNumber()));
    argument.replaceAllUsesWith(reinterpret(resize(slot, type.getIntOrFloatBitWidth()), type));
  }
  body.eraseArguments(0, count);
  kernel.removeArgAttrsAttr();
  kernel.setFunctionTypeAttr(TypeAttr::get(getFunctionType(pointerType, getI32Type())));
  body.getTerminator()->setOperands(i32(int(HostWait::Done)));
}

Value HostLowering::pointer(Value address) {
  return LLVM::IntToPtrOp::create(*this, pointerType, address);
}

Value HostLowering::read(Type type, Value address) {
  return LLVM::LoadOp::create(*this, type, pointer(address));
}

void HostLowering::write(Value address, Value value) {
  LLVM::StoreOp::create(*this, value, pointer(address));
}

Value HostLowering::field(Type type, size_t offset) {
  Value address = LLVM::GEPOp::create(*this, pointerType, getI8Type(), self,
                                      ArrayRef<LLVM::GEPArg>{int32_t(offset)});
  return LLVM::LoadOp::create(*this, type, address, /*alignment=*/0, /*isVolatile=*/false,
                              /*isNonTemporal=*/false, /*isInvariant=*/true);
}

void HostLowering::wait(HostWait scope) { call(kWaitFunction, {}, i32(int(scope))); }

bool HostLowering::addsAtomically(Type element) const { return !isSmallFloat(element); }

/// The distance from the cluster's shared memory to that of a thread block.
Value HostLowering::offsetOfRank(Value rank) {
  return resize(mul(rank, sharedBytesOf(kernel)), 64);
}

Value HostLowering::addressOf(const Piece &piece) {
  if (!piece.predicate)
    return piece.address;
  return select(piece.predicate, piece.address, field(getI64Type(), offsetof(HostThread, frame)));
}

Value HostLowering::unlessMasked(const Piece &piece, Value value, Value other) {
  return piece.predicate ? select(piece.predicate, value, other) : value;
}

Lowering::Words HostLowering::load(ThreadLoadOp op, const Piece &piece) {
  Value address = addressOf(piece);
  announce(op.getSpace(), piece, address, /*writes=*/false);
  bool mayChange = op.getIsVolatile() || op.getCache() == Cache::CG || op.getCache() == Cache::CV;
  Words words;
  for (auto [index, other] : llvm::enumerate(piece.words)) {
    Value at = pointer(add(address, int64_t(index) * elementBytes(other.getType())));
    Value word = LLVM::LoadOp::create(*this, other.getType(), at, 0, mayChange);
    words.push_back(unlessMasked(piece, word, other));
  }
  return words;
}

void HostLowering::store(ThreadStoreOp op, const Piece &piece) {
  Value address = addressOf(piece);
  announce(op.getSpace(), piece, address, /*writes=*/true);
  for (auto [index, word] : llvm::enumerate(piece.words))
    write(add(address, int64_t(index) * elementBytes(word.getType())), word);
}

Value HostLowering::update(ThreadAtomicOp op, const Piece &piece) {
  constexpr auto kOrdering = LLVM::AtomicOrdering::seq_cst;
  Type element = op.getType().getElementType();
  Value address = addressOf(piece), old;
  if (op.getKind() == AtomicKind::CAS) {
    Value outcome = LLVM::AtomicCmpXchgOp::create(*this, pointer(address), piece.words[1],
                                                  piece.words[0], kOrdering, kOrdering);
    old = LLVM::ExtractValueOp::create(*this, outcome, 0);
  } else {
    for (auto [index, value] : llvm::enumerate(piece.words))
      old = LLVM::AtomicRMWOp::create(*this, operationOf(op.getKind(), isa<FloatType>(element)),
                                      pointer(add(address, int64_t(index) * elementBytes(element))),
                                      value, kOrdering);
  }
  return unlessMasked(piece, old, zero(element));
}

Value HostLowering::specialRegister(Register which) {
  static constexpr size_t kOffsets[] = {
      offsetof(HostThread, thread),         offsetof(HostThread, threadBlock[0]),
      offsetof(HostThread, threadBlock[1]), offsetof(HostThread, threadBlock[2]),
      offsetof(HostThread, grid[0]),        offsetof(HostThread, grid[1]),
      offsetof(HostThread, grid[2])};
  return field(getI32Type(), kOffsets[int(which)]);
}

Value HostLowering::ownRank() {
  return bitAnd(specialRegister(Register::Thread_Block_X), mapping.clusterSize() - 1);
}

Value HostLowering::sharedOf(Value rank) {
  return add(offsetOfRank(rank), field(getI64Type(), offsetof(HostThread, shared)));
}

Value HostLowering::shuffle(ThreadShuffleOp op) {
  Value lanes = field(getI64Type(), offsetof(HostThread, lanes));
  auto wordsOf = [&](Value lane) {
    return add(lanes, resize(mul(lane, 4 * kHostShuffleWords), 64));
  };
  Value lane = bitAnd(specialRegister(Register::Thread), kWarpSize - 1);
  Value source = op.getLowest() ? bitAnd(lane, ~op.getLaneXor()) : bitXor(lane, op.getLaneXor());
  if (op.getLaneBits())
    source = bitOr(source, op.getLaneBits());
  Value mine = wordsOf(lane), theirs = wordsOf(source);
  Words words;
  for (int64_t first = 0; first < lengthOf(op); first += kHostShuffleWords) {
    auto round = llvm::seq(std::min<int64_t>(lengthOf(op) - first, kHostShuffleWords));
    for (int64_t i : round)
      write(add(mine, 4 * i), extract(op.getWords(), first + i));
    wait(HostWait::Warp);
    for (int64_t i : round)
      words.push_back(read(getI32Type(), add(theirs, 4 * i)));
    wait(HostWait::Warp);
  }
  return assemble(words);
}

void HostLowering::print(ThreadPrintOp op) {
  Words arguments{string(op.getFormat())};
  llvm::append_range(arguments, op.getValues());
  call("printf", getI32Type(), arguments, /*fixed=*/1);
  call("fflush", getI32Type(), Value(LLVM::ZeroOp::create(*this, pointerType)));
}

std::optional<Value> HostLowering::lowerMachineOp(Operation *op) {
  std::optional<Value> result = Value();
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](ThreadIdOp id) { result = specialRegister(id.getWhich()); })
      .Case([&](ThreadSharedOp) { result = sharedOf(ownRank()); })
      .Case([&](ThreadShuffleOp swap) { result = shuffle(swap); })
      .Case([&](ThreadPeerOp peer) {
        result =
            sub(add(peer.getAddresses(), offsetOfRank(peer.getRanks())), offsetOfRank(ownRank()));
      })
      .Case([&](ThreadLoadMatricesOp read) {
        Value rows = read.getAddresses();
        result = runInWarp(HostCall::LoadMatrices,
                           {i32(lengthOf(rows)), i32(read.getCount()), i32(read.getTransposed())},
                           rows, 1, read.getType());
      })
      .Case([&](ThreadStoreMatricesOp write) {
        runInWarp(HostCall::StoreMatrices,
                  {i32(lengthOf(write.getAddresses())), i32(write.getCount()),
                   i32(write.getTransposed())},
                  write.getOperands(), 0, {});
      })
      .Case<ThreadMmaOp, ThreadMultiplyOp>([&](auto product) { result = multiply(product); })
      .Case([&](ThreadFinishOp wait) { finish(wait); })
      .Case([&](ThreadWarpOp) { result = shift(specialRegister(Register::Thread), -5); })
      .Case([&](ThreadElectOp) {
        result = compare(arith::CmpIPredicate::eq,
                         bitAnd(specialRegister(Register::Thread), kWarpSize - 1), 0);
      })
      .Case([&](ThreadBarrierOp barrier) {
        wait(HostWait(int(HostWait::Warp) + int(barrier.getReach())));
      })
      .Case([&](ThreadClockOp) { result = call(kHostClock, getI64Type(), {}); })
      .Case([&](ThreadMultiprocessorOp) { result = i32(0); })
      .Case([&](ThreadPrefetchOp ahead) {
        if (level > 0)
          for (Value address : elementsOf(ahead.getAddresses()))
            LLVM::Prefetch::create(*this, pointer(address), /*rw=*/0, /*hint=*/3, /*cache=*/1);
      })
      .Case([&](ThreadPollOp) { wait(HostWait::Poll); })
      .Case([&](ThreadExitOp end) {
        setInsertionPointToStart(scf::IfOp::create(*this, end.getCondition()).thenBlock());
        wait(HostWait::Done);
      })
      .Case([&](ThreadFenceOp fence) {
        // A program runs on one core.
        LLVM::FenceOp::create(*this, LLVM::AtomicOrdering::seq_cst,
                              fence.getScope() == MemoryScope::Program ? "singlethread" : "");
      })
      .Case([&](ThreadPrintOp line) { print(line); })
      .Default([&](Operation *) {
        if (!lowerAsynchronous(op))
          result = lowerVectorOp(op);
      });
  return result;
}

namespace {

struct LowerForHost : impl::LowerForHostBase<LowerForHost> {
  using Base::Base;

  void runOnOperation() override {
    auto lower = [&](FunctionOpInterface kernel, Mapping mapping) {
      HostLowering lowering(kernel, mapping, level);
      lowering.adoptInterface();
      return lowering.run();
    };
    if (failed(forEachKernel(getOperation(), lower)))
      signalPassFailure();
  }
};

} // namespace
} // namespace nereid::target
