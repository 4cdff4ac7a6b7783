// Inline PTX, and the ops by which threads know and meet each other.

#include "NVPTXLowering.h"
#include "nereid/Target/Passes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace nereid::ir;

namespace nereid::target {
#define GEN_PASS_DEF_LOWERFORNVPTX
#include "nereid/Target/Passes.h.inc"

static constexpr unsigned kSharedSpace = 3;
static constexpr StringLiteral kSharedSymbol = "nereid_shared";

//===----------------------------------------------------------------------===//
// Inline PTX
//===----------------------------------------------------------------------===//

static std::string constraintOf(Type type) {
  if (type.isF32() || type.isF64())
    return type.isF32() ? "f" : "d";
  unsigned width = type.getIntOrFloatBitWidth();
  return width == 1 ? "b" : width == 16 ? "h" : width == 32 ? "r" : "l";
}

static std::string operandList(size_t first, size_t count) {
  std::string list = llvm::join(llvm::map_range(llvm::seq(first, first + count),
                                                [](size_t n) { return "$" + std::to_string(n); }),
                                ", ");
  return count == 1 ? list : "{" + list + "}";
}

std::string NVPTXLowering::Assembly::out(Type type, size_t count) {
  results.append(count, type);
  constraints.append(count, "=" + constraintOf(type));
  return operandList(constraints.size() - count, count);
}

std::string NVPTXLowering::Assembly::in(ValueRange values) {
  llvm::append_range(operands, values);
  llvm::append_range(constraints, llvm::map_range(values.getTypes(), constraintOf));
  return operandList(constraints.size() - values.size(), values.size());
}

void NVPTXLowering::Assembly::preset(ValueRange values) {
  for (auto [result, value] : llvm::enumerate(values)) {
    operands.push_back(value);
    constraints.push_back(std::to_string(result));
  }
}

std::string NVPTXLowering::Assembly::guard(Value predicate) {
  return predicate ? "@" + in(predicate) + " " : "";
}

Lowering::Words NVPTXLowering::Assembly::emit(const Twine &text, bool hasSideEffects) {
  Type type = results.empty()       ? Type()
              : results.size() == 1 ? results.front()
                                    : LLVM::LLVMStructType::getLiteral(b.getContext(), results);
  auto op = LLVM::InlineAsmOp::create(b, type, operands, text.str(), llvm::join(constraints, ","),
                                      hasSideEffects, /*is_align_stack=*/false,
                                      LLVM::TailCallKind::None, nullptr, nullptr);
  if (results.size() <= 1)
    return Words(op->getResults());
  return llvm::map_to_vector(llvm::seq(int64_t(results.size())), [&](int64_t index) -> Value {
    return LLVM::ExtractValueOp::create(b, op.getRes(), index);
  });
}

//===----------------------------------------------------------------------===//
// Threads
//===----------------------------------------------------------------------===//

NVPTXLowering::NVPTXLowering(FunctionOpInterface kernel, Mapping mapping, Target target)
    : Lowering(kernel, mapping), target(target),
      overlaps(kernel->hasAttr(kOverlapsAttr) && target.overlapsLaunches()) {}

void NVPTXLowering::awaitEarlierLaunch() {
  setInsertionPointToStart(&kernel.front());
  if (overlaps)
    Assembly(*this).emit("griddepcontrol.wait;");
}

Value NVPTXLowering::specialRegister(Register which, int64_t bound) {
  static constexpr StringLiteral kNames[] = {"tid.x",   "ctaid.x",  "ctaid.y",
                                             "ctaid.z", "nctaid.y", "nctaid.z"};
  Value value = intrinsic(("llvm.nvvm.read.ptx.sreg." + kNames[int(which)]).str(), getI32Type());
  auto range = LLVM::ConstantRangeAttr::get(context, APInt(32, 0), APInt(32, bound));
  value.getDefiningOp<LLVM::CallIntrinsicOp>().setResAttrsAttr(
      getArrayAttr(getDictionaryAttr(getNamedAttr(LLVM::LLVMDialect::getRangeAttrName(), range))));
  return value;
}

Value NVPTXLowering::isFirstThread() {
  return compare(arith::CmpIPredicate::eq,
                 specialRegister(Register::Thread, mapping.threadBlockSize), 0);
}

Value NVPTXLowering::sharedAt(int64_t offset) {
  Operation *module = kernel->getParentOp();
  if (!SymbolTable::lookupSymbolIn(module, kSharedSymbol)) {
    OpBuilder top(module->getRegion(0));
    LLVM::GlobalOp::create(top, module->getLoc(), LLVM::LLVMArrayType::get(getI8Type(), 0),
                           /*isConstant=*/false, LLVM::Linkage::External, kSharedSymbol,
                           Attribute(), /*alignment=*/16, kSharedSpace);
  }
  Value base = LLVM::AddressOfOp::create(*this, LLVM::LLVMPointerType::get(context, kSharedSpace),
                                         kSharedSymbol);
  return add(LLVM::PtrToIntOp::create(*this, getI32Type(), base), offset);
}

Value NVPTXLowering::inPeer(Value address, Value rank) {
  Assembly ptx(*this);
  std::string result = ptx.out(getI32Type()), source = ptx.in(resize(address, 32));
  return ptx.emit("mapa.shared::cluster.u32 " + result + ", " + source + ", " + ptx.in(rank) + ";",
                  /*hasSideEffects=*/false)[0];
}

Value NVPTXLowering::local(Type type) {
  InsertionGuard guard(*this);
  setInsertionPointToStart(&kernel.front());
  Value slot = LLVM::AllocaOp::create(*this, LLVM::LLVMPointerType::get(context), type, i32(1), 8);
  LLVM::StoreOp::create(*this, LLVM::ZeroOp::create(*this, type), slot);
  return slot;
}

Value NVPTXLowering::shuffle(ThreadShuffleOp op) {
  Value lane = i32(op.getLaneXor());
  if (op.getLowest())
    lane = bitAnd(specialRegister(Register::Thread, mapping.threadBlockSize),
                  (kWarpSize - 1) ^ op.getLaneXor());
  return forEachElement(op.getWords(), [&](ValueRange word) {
    return intrinsic(op.getLowest() ? "llvm.nvvm.shfl.sync.idx.i32"
                                    : "llvm.nvvm.shfl.sync.bfly.i32",
                     getI32Type(), {op.getMembers(), word[0], lane, i32(kWarpSize - 1)});
  });
}

void NVPTXLowering::barrier(ThreadBarrierOp op) {
  if (op.getReach() == Reach::Warp) {
    intrinsic("llvm.nvvm.bar.warp.sync", {}, op.getMembers());
  } else if (op.getReach() == Reach::Thread_Block) {
    intrinsic("llvm.nvvm.barrier.cta.sync.aligned.all", {}, i32(0));
  } else {
    intrinsic("llvm.nvvm.barrier.cluster.arrive", {});
    intrinsic("llvm.nvvm.barrier.cluster.wait", {});
  }
}

void NVPTXLowering::prepareExchanges() {
  SmallVector<ThreadExchangeOp> exchanges;
  Operation *firstMeeting = nullptr;
  kernel.walk([&](Operation *op) {
    auto meeting = dyn_cast<ThreadBarrierOp>(op);
    if (auto site = dyn_cast<ThreadExchangeOp>(op))
      exchanges.push_back(site);
    else if (!meeting || meeting.getReach() != Reach::Cluster)
      return;
    firstMeeting = firstMeeting ? firstMeeting : kernel.front().findAncestorOpInBlock(*op);
  });
  if (exchanges.empty())
    return;

  setInsertionPointToStart(&kernel.front());
  Value isFirst = isFirstThread();
  for (ThreadExchangeOp site : exchanges) {
    for (int turn : {0, 1}) {
      Assembly ptx(*this);
      std::string guard = ptx.guard(isFirst);
      ptx.emit(guard + "mbarrier.init.shared::cta.b64 [" +
               ptx.in(sharedAt(site.getAt() + ThreadExchangeOp::kMbarrierBytes * turn)) + "], 1;");
    }
  }
  Assembly(*this).emit("fence.mbarrier_init.release.cluster;");
  // Arriving now and waiting as late as possible hides the barrier behind the program's loads.
  intrinsic("llvm.nvvm.barrier.cluster.arrive.relaxed", {});
  setInsertionPoint(firstMeeting);
  intrinsic("llvm.nvvm.barrier.cluster.wait", {});
}

// A peer can be one turn ahead, but not two: it can't finish the next turn without the words that
// this thread block sends after reading this one's. So two inboxes are enough.
Value NVPTXLowering::exchange(ThreadExchangeOp op) {
  Value counter = local(getI32Type());
  Value turns = LLVM::LoadOp::create(*this, getI32Type(), counter);
  LLVM::StoreOp::create(*this, add(turns, 1), counter);
  Value side = bitAnd(turns, 1), phase = bitAnd(shift(turns, -1), 1);
  Value mbarrier = add(sharedAt(op.getAt()), mul(side, ThreadExchangeOp::kMbarrierBytes));
  Value inbox = add(sharedAt(op.getInboxAt()), mul(side, op.getBytes()));

  intrinsic("llvm.nvvm.bar.warp.sync", {}, i32(-1));
  Assembly expect(*this);
  std::string guard = expect.guard(isFirstThread());
  expect.emit(guard + "mbarrier.arrive.expect_tx.shared::cta.b64 _, [" + expect.in(mbarrier) +
              "], " + Twine(op.getBytes()) + ";");

  for (int64_t i = 0; i < lengthOf(op.getWords()); ++i) {
    Value rank = extract(op.getRanks(), i);
    Assembly send(*this);
    guard = send.guard(op.getSends());
    std::string to = send.in(inPeer(add(inbox, extract(op.getOffsets(), i)), rank));
    std::string word = send.in(extract(op.getWords(), i));
    send.emit(guard + "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [" + to +
              "], " + word + ", [" + send.in(inPeer(mbarrier, rank)) + "];");
  }

  Assembly wait(*this);
  std::string address = wait.in(mbarrier);
  wait.emit("{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [" + address +
            "], " + wait.in(phase) + "; @!done bra again; }");
  return resize(inbox, 64);
}

void NVPTXLowering::print(ThreadPrintOp op) {
  auto type = LLVM::LLVMStructType::getLiteral(context, llvm::to_vector(op->getOperandTypes()));
  Value arguments = LLVM::ZeroOp::create(*this, type), buffer = local(type);
  for (auto [index, value] : llvm::enumerate(op.getValues()))
    arguments = LLVM::InsertValueOp::create(*this, arguments, value, int64_t(index));
  LLVM::StoreOp::create(*this, arguments, buffer);
  call("vprintf", getI32Type(), {string(op.getFormat()), buffer});
}

std::optional<Value> NVPTXLowering::lowerMachineOp(Operation *op) {
  std::optional<Value> result = Value();
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](ThreadIdOp id) { result = specialRegister(id.getWhich(), int64_t(id.getBound())); })
      .Case([&](ThreadSharedOp) { result = resize(sharedAt(0), 64); })
      .Case([&](ThreadShuffleOp swap) { result = shuffle(swap); })
      .Case([&](ThreadPeerOp peer) {
        result = forEachElement(peer.getOperands(), [&](ValueRange place) {
          return resize(inPeer(place[0], place[1]), 64);
        });
      })
      .Case([&](ThreadExchangeOp site) { result = exchange(site); })
      .Case([&](ThreadBarrierOp meeting) { barrier(meeting); })
      .Case([&](ThreadExitOp end) {
        Assembly ptx(*this);
        ptx.emit(ptx.guard(end.getCondition()) + "exit;");
      })
      .Case([&](ThreadFenceOp fence) {
        Assembly(*this).emit("fence.acq_rel." + nameOf(fence.getScope()) + ";");
      })
      .Case([&](ThreadPrintOp line) { print(line); })
      .Case([](ThreadPollOp) {})
      .Default([&](Operation *) { result.reset(); });
  return result;
}

namespace {
struct LowerForNVPTX : impl::LowerForNVPTXBase<LowerForNVPTX> {
  using Base::Base;

  void runOnOperation() override {
    auto lower = [&](FunctionOpInterface kernel, Mapping mapping) -> LogicalResult {
      std::optional<Target> target = Target::forGpu(capability);
      if (!target)
        return emitError(kernel.getLoc()) << "there is no target as old as sm_" << int(capability);
      if (std::string reason = target->objectionTo(mapping); !reason.empty())
        return emitError(kernel.getLoc(), reason);
      NVPTXLowering lowering(kernel, mapping, *target);
      lowering.prepareExchanges();
      lowering.awaitEarlierLaunch();
      return lowering.run();
    };
    if (failed(forEachKernel(getOperation(), lower)))
      signalPassFailure();
  }
};
} // namespace

} // namespace nereid::target
