// The machine ops on a CPU that runs one GPU thread at a time.

#include "Lowering.h"
#include "Resumable.h"
#include "SmallFloats.h"
#include "nereid/Dialect/Kernel.h"
#include "nereid/Target/Passes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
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

namespace {

class HostLowering final : public Lowering {
public:
  HostLowering(FunctionOpInterface kernel, Mapping mapping)
      : Lowering(kernel, mapping), pointerType(LLVM::LLVMPointerType::get(context)),
        copies(kernel.walk([](ThreadCopyOp) { return WalkResult::interrupt(); }).wasInterrupted()) {
  }

  /// Gives the kernel the signature of a `HostEntry`.
  void adoptInterface() {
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

private:
  Value pointer(Value address) { return LLVM::IntToPtrOp::create(*this, pointerType, address); }
  Value read(Type type, Value address) {
    return LLVM::LoadOp::create(*this, type, pointer(address));
  }
  void write(Value address, Value value) { LLVM::StoreOp::create(*this, value, pointer(address)); }
  Value field(Type type, size_t offset) {
    Value address = LLVM::GEPOp::create(*this, pointerType, getI8Type(), self,
                                        ArrayRef<LLVM::GEPArg>{int32_t(offset)});
    return LLVM::LoadOp::create(*this, type, address, /*alignment=*/0, /*isVolatile=*/false,
                                /*isNonTemporal=*/false, /*isInvariant=*/true);
  }
  void wait(HostWait scope) { call(kWaitFunction, {}, i32(int(scope))); }

  Value callUnits(HostCall which, ValueRange arguments = {}) {
    Words all{self, i32(int(which))};
    for (Value argument : arguments)
      all.push_back(resize(argument, 64));
    all.resize(6, zero(getI64Type()));
    return call(kHostUnits, getI64Type(), all);
  }

  void callUnitsIf(Value condition, HostCall which, ValueRange arguments) {
    InsertionGuard guard(*this);
    if (!matchPattern(condition, m_One()))
      setInsertionPointToStart(scf::IfOp::create(*this, condition).thenBlock());
    callUnits(which, arguments);
  }

  /// Lets the units see that no copy is under way to the place of an access.
  void announce(Space space, const Piece &piece, Value address) {
    if (copies && space == Space::Shared)
      callUnits(HostCall::Touch, {address, i32(int64_t(piece.words.size()) *
                                               elementBytes(piece.words[0].getType()))});
  }

  Value addressOf(const Piece &piece) {
    if (!piece.predicate)
      return piece.address;
    return select(piece.predicate, piece.address, field(getI64Type(), offsetof(HostThread, frame)));
  }
  Value unlessMasked(const Piece &piece, Value value, Value other) {
    return piece.predicate ? select(piece.predicate, value, other) : value;
  }

  bool addsAtomically(Type element) const override { return !isSmallFloat(element); }

  /// x86 gives either operand for two zeros, so the threads of a reduction could disagree. As on
  /// the GPU, -0 is the lesser.
  Value lowerArithmetic(Operation *op) override {
    if (!isa<arith::MaxNumFOp, arith::MinNumFOp>(op) || isSmallFloat(op->getResult(0).getType()))
      return {};
    bool isMax = isa<arith::MaxNumFOp>(op);
    Value a = op->getOperand(0), b = op->getOperand(1);
    Value tie = isMax ? bitAnd(asInteger(a), asInteger(b)) : bitOr(asInteger(a), asInteger(b));
    return select(arith::CmpFOp::create(*this, arith::CmpFPredicate::OEQ, a, b),
                  reinterpret(tie, getElementTypeOrSelf(a)),
                  intrinsic(isMax ? "llvm.maxnum" : "llvm.minnum", a.getType(), {a, b}));
  }

  Words load(ThreadLoadOp op, const Piece &piece) override {
    Value address = addressOf(piece);
    announce(op.getSpace(), piece, address);
    Words words;
    for (auto [index, other] : llvm::enumerate(piece.words)) {
      Value at = pointer(add(address, int64_t(index) * elementBytes(other.getType())));
      Value word = LLVM::LoadOp::create(*this, other.getType(), at, 0, op.getIsVolatile());
      words.push_back(unlessMasked(piece, word, other));
    }
    return words;
  }

  void store(ThreadStoreOp op, const Piece &piece) override {
    Value address = addressOf(piece);
    announce(op.getSpace(), piece, address);
    for (auto [index, word] : llvm::enumerate(piece.words))
      write(add(address, int64_t(index) * elementBytes(word.getType())), word);
  }

  Value update(ThreadAtomicOp op, const Piece &piece) override {
    constexpr auto kOrdering = LLVM::AtomicOrdering::seq_cst;
    Type element = op.getType().getElementType();
    Value address = addressOf(piece), old;
    if (op.getKind() == AtomicKind::CAS) {
      Value outcome = LLVM::AtomicCmpXchgOp::create(*this, pointer(address), piece.words[1],
                                                    piece.words[0], kOrdering, kOrdering);
      old = LLVM::ExtractValueOp::create(*this, outcome, 0);
    } else {
      for (auto [index, value] : llvm::enumerate(piece.words))
        old = LLVM::AtomicRMWOp::create(
            *this, operationOf(op.getKind(), isa<FloatType>(element)),
            pointer(add(address, int64_t(index) * elementBytes(element))), value, kOrdering);
    }
    return unlessMasked(piece, old, zero(element));
  }

  Value specialRegister(Register which) {
    static constexpr size_t kOffsets[] = {
        offsetof(HostThread, thread),         offsetof(HostThread, threadBlock[0]),
        offsetof(HostThread, threadBlock[1]), offsetof(HostThread, threadBlock[2]),
        offsetof(HostThread, grid[1]),        offsetof(HostThread, grid[2])};
    return field(getI32Type(), kOffsets[int(which)]);
  }

  /// The distance from the cluster's shared memory to that of a thread block.
  Value offsetOfRank(Value rank) { return resize(mul(rank, sharedBytesOf(kernel)), 64); }
  Value ownRank() {
    return bitAnd(specialRegister(Register::Thread_Block_X), mapping.clusterSize() - 1);
  }
  Value sharedOf(Value rank) {
    return add(offsetOfRank(rank), field(getI64Type(), offsetof(HostThread, shared)));
  }

  Value shuffle(ThreadShuffleOp op) {
    Value lanes = field(getI64Type(), offsetof(HostThread, lanes));
    auto wordsOf = [&](Value lane) {
      return add(lanes, resize(mul(lane, 4 * kHostShuffleWords), 64));
    };
    Value lane = bitAnd(specialRegister(Register::Thread), kWarpSize - 1);
    Value source = op.getLowest() ? bitAnd(lane, ~op.getLaneXor()) : bitXor(lane, op.getLaneXor());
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

  /// An instruction of the whole warp. Its results follow the first `kept` inputs in the mailbox.
  Value runInWarp(HostCall which, ValueRange arguments, ValueRange inputs, size_t kept,
                  VectorType type) {
    auto bytesOf = [](Type vector) { return elementCount(vector) * elementBytes(vector); };
    int64_t results = 0, end = 0;
    for (Value input : inputs.take_front(kept))
      results += bytesOf(input.getType());
    Value mailbox = callUnits(HostCall::Mailbox, i32(results + bytesOf(type)));
    for (Value input : inputs)
      for (Value word : elementsOf(regroup(input, getI32Type())))
        write(add(mailbox, std::exchange(end, end + 4)), word);
    callUnits(which, arguments);
    wait(HostWait::Warp);
    Type element = type.getElementType();
    return assemble(llvm::map_to_vector(llvm::seq(type.getNumElements()), [&](int64_t index) {
      return read(element, add(mailbox, results + index * elementBytes(element)));
    }));
  }

  Value multiply(ThreadMmaOp op) {
    Type type = op.getElementType();
    HostElement element = type.isF16()    ? HostElement::F16
                          : type.isBF16() ? HostElement::BF16
                          : type.isF32()  ? HostElement::TF32
                          : type.isF64()  ? HostElement::F64
                                          : HostElement::I8;
    return runInWarp(HostCall::Multiply,
                     {i32(int(element)), i32(op.getRows()), i32(op.getColumns())},
                     op->getOperands(), 2, op.getType());
  }

  /// Returns whether `op` is one of the copies, sends and mbarriers, or a wait for them.
  bool lowerAsynchronous(Operation *op) {
    using enum HostCall;
    bool isKnown = true;
    llvm::TypeSwitch<Operation *>(op)
        .Case([&](ThreadCopyOp copy) {
          for (int64_t i = 0; i < lengthOf(copy.getSizes()); ++i)
            callUnitsIf(copy.getCondition(), Copy,
                        {extract(copy.getTargets(), i), extract(copy.getSources(), i),
                         i32(copy.getBytes()), extract(copy.getSizes(), i)});
        })
        .Case([&](ThreadCommitOp) { callUnits(Commit); })
        .Case([&](ThreadAwaitOp await) { callUnits(Await, i32(await.getLatest())); })
        .Case([&](ThreadMbarrierInitOp init) {
          callUnitsIf(init.getCondition(), MbarrierInit,
                      {init.getMbarrier(), i32(init.getArrivals())});
        })
        .Case([&](ThreadMbarrierArriveOp arrive) {
          callUnitsIf(arrive.getCondition(), MbarrierArrive,
                      {arrive.getMbarrier(), i32(arrive.getBytes())});
        })
        .Case([&](ThreadSendOp send) {
          callUnitsIf(send.getCondition(), Send,
                      {send.getAddress(), send.getWord(), send.getMbarrier()});
        })
        .Case([&](ThreadClusterArriveOp) { callUnits(ClusterArrive); })
        .Case<ThreadMbarrierWaitOp, ThreadClusterWaitOp>([&](Operation *) {
          callUnits(isa<ThreadClusterWaitOp>(op) ? ClusterWait : MbarrierWait, op->getOperands());
          wait(HostWait::Phase);
        })
        .Default([&](Operation *) { isKnown = false; });
    return isKnown;
  }

  void print(ThreadPrintOp op) {
    Words arguments{string(op.getFormat())};
    llvm::append_range(arguments, op.getValues());
    call("printf", getI32Type(), arguments, /*fixed=*/1);
    call("fflush", getI32Type(), Value(LLVM::ZeroOp::create(*this, pointerType)));
  }

  std::optional<Value> lowerMachineOp(Operation *op) override {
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
        .Case([&](ThreadMmaOp product) { result = multiply(product); })
        .Case([&](ThreadBarrierOp barrier) {
          wait(HostWait(int(HostWait::Warp) + int(barrier.getReach())));
        })
        .Case([&](ThreadClockOp) { result = call(kHostClock, getI64Type(), {}); })
        .Case([&](ThreadMultiprocessorOp) { result = i32(0); })
        .Case([&](ThreadPollOp) { wait(HostWait::Poll); })
        .Case([&](ThreadExitOp end) {
          setInsertionPointToStart(scf::IfOp::create(*this, end.getCondition()).thenBlock());
          wait(HostWait::Done);
        })
        .Case([&](ThreadFenceOp) { LLVM::FenceOp::create(*this, LLVM::AtomicOrdering::seq_cst); })
        .Case([&](ThreadPrintOp line) { print(line); })
        .Default([&](Operation *) {
          if (!lowerAsynchronous(op))
            result.reset();
        });
    return result;
  }

  Type pointerType;
  bool copies; ///< Whether the kernel makes any asynchronous copy.
  Value self;  ///< The `HostThread`.
};

struct LowerForHost : impl::LowerForHostBase<LowerForHost> {
  void runOnOperation() override {
    auto lower = [](FunctionOpInterface kernel, Mapping mapping) {
      HostLowering lowering(kernel, mapping);
      lowering.adoptInterface();
      return lowering.run();
    };
    if (failed(forEachKernel(getOperation(), lower)))
      signalPassFailure();
  }
};

} // namespace
} // namespace nereid::target
