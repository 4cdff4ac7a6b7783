// The pass, and the ops by which threads know and meet each other.

#include "NVPTXLowering.h"
#include "nereid/Dialect/Kernel.h"
#include "nereid/Target/Passes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace nereid::ir;

namespace nereid::target {
#define GEN_PASS_DEF_LOWERFORNVPTX
#include "nereid/Target/Passes.h.inc"

static constexpr unsigned kSharedSpace = 3;
static constexpr StringLiteral kSharedSymbol = "nereid_shared";

NVPTXLowering::NVPTXLowering(FunctionOpInterface kernel, Mapping mapping, Target target)
    : Lowering(kernel, mapping), target(target),
      overlaps(kernel->hasAttr(kOverlapsAttr) && target.overlapsLaunches()) {}

void NVPTXLowering::awaitEarlierLaunch() {
  setInsertionPointToStart(&kernel.front());
  if (overlaps)
    Assembly(*this).emit("griddepcontrol.wait;");
}

void NVPTXLowering::receiveMaps() {
  setInsertionPointToStart(&kernel.front());
  for (BlockArgument map : kernel.getArguments()) {
    unsigned number = map.getArgNumber();
    if (parameterOf(kernel, number).kind != KernelParameter::Kind::Map)
      continue;
    map.setType(LLVM::LLVMPointerType::get(context));
    auto address = LLVM::PtrToIntOp::create(*this, getI64Type(), map);
    map.replaceAllUsesExcept(address, address);
    kernel.setArgAttr(number, LLVM::LLVMDialect::getByValAttrName(),
                      TypeAttr::get(LLVM::LLVMArrayType::get(getI8Type(), 128)));
    kernel.setArgAttr(number, LLVM::LLVMDialect::getAlignAttrName(), getI32IntegerAttr(64));
  }
  kernel.setType(getFunctionType(kernel.front().getArgumentTypes(), {}));
}

Value NVPTXLowering::specialRegister(Register which, int64_t bound) {
  static constexpr StringLiteral kNames[] = {"tid.x",    "ctaid.x",  "ctaid.y", "ctaid.z",
                                             "nctaid.x", "nctaid.y", "nctaid.z"};
  Value value = intrinsic(("llvm.nvvm.read.ptx.sreg." + kNames[int(which)]).str(), getI32Type());
  auto range = LLVM::ConstantRangeAttr::get(context, APInt(32, 0), APInt(32, bound));
  value.getDefiningOp<LLVM::CallIntrinsicOp>().setResAttrsAttr(
      getArrayAttr(getDictionaryAttr(getNamedAttr(LLVM::LLVMDialect::getRangeAttrName(), range))));
  return value;
}

Value NVPTXLowering::addressOfBytes(StringRef symbol, unsigned space, int bytes, int alignment) {
  Operation *module = kernel->getParentOp();
  if (!SymbolTable::lookupSymbolIn(module, symbol)) {
    OpBuilder top(module->getRegion(0));
    Attribute zeros = bytes > 0 ? getStringAttr(std::string(bytes, 0)) : Attribute();
    LLVM::GlobalOp::create(top, module->getLoc(), LLVM::LLVMArrayType::get(getI8Type(), bytes),
                           /*isConstant=*/false, LLVM::Linkage::External, symbol, zeros, alignment,
                           space);
  }
  return LLVM::AddressOfOp::create(*this, LLVM::LLVMPointerType::get(context, space), symbol);
}

Value NVPTXLowering::sharedBase() {
  Value base = addressOfBytes(kSharedSymbol, kSharedSpace, 0, hasMatrixUnits(kernel) ? 1024 : 16);
  return resize(LLVM::PtrToIntOp::create(*this, getI32Type(), base), 64);
}

Value NVPTXLowering::inPeer(Value address, Value rank) {
  Assembly ptx(*this);
  std::string result = ptx.out(getI32Type()), source = ptx.in(resize(address, 32));
  return ptx.emit("mapa.shared::cluster.u32 " + result + ", " + source + ", " + ptx.in(rank) + ";",
                  /*hasSideEffects=*/false)[0];
}

Value NVPTXLowering::shuffle(ThreadShuffleOp op) {
  Value lane = i32(op.getLaneXor());
  if (op.getLowest())
    lane = bitAnd(specialRegister(Register::Thread, mapping.threadBlockSize),
                  (kWarpSize - 1) ^ op.getLaneXor());
  if (op.getLaneBits())
    lane = bitOr(lane, op.getLaneBits());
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
      .Case([&](ThreadSharedOp) { result = sharedBase(); })
      .Case([&](ThreadShuffleOp swap) { result = shuffle(swap); })
      .Case([&](ThreadPeerOp peer) {
        result = forEachElement(peer.getOperands(), [&](ValueRange place) {
          return resize(inPeer(place[0], place[1]), 64);
        });
      })
      .Case([&](ThreadLoadMatricesOp read) { result = loadMatrices(read); })
      .Case([&](ThreadStoreMatricesOp write) { storeMatrices(write); })
      .Case<ThreadMmaOp, ThreadMultiplyOp>([&](auto product) { result = multiply(product); })
      .Case([&](ThreadFinishOp wait) { finish(wait); })
      .Case([&](ThreadWarpOp) {
        Value warp = shift(specialRegister(Register::Thread, mapping.threadBlockSize), -kLaneBits);
        result = intrinsic("llvm.nvvm.shfl.sync.idx.i32", getI32Type(),
                           {i32(-1), warp, i32(0), i32(kWarpSize - 1)});
      })
      .Case([&](ThreadElectOp) {
        Assembly ptx(*this);
        result = ptx.emit("elect.sync _|" + ptx.out(getI1Type()) + ", -1;")[0];
      })
      .Case([&](ThreadMeetOp meeting) {
        intrinsic(meeting.getPassing() ? "llvm.nvvm.barrier.cta.arrive.aligned.count"
                                       : "llvm.nvvm.barrier.cta.sync.aligned.count",
                  {}, {meeting.getNumber(), i32(meeting.getThreads())});
      })
      .Case([&](ThreadBarrierOp meeting) { barrier(meeting); })
      .Case([&](ThreadExitOp end) {
        Assembly ptx(*this);
        ptx.emit(ptx.guard(end.getCondition()) + "exit;");
      })
      .Case([&](ThreadFenceOp fence) {
        Assembly(*this).emit("fence.acq_rel." + nameOf(fence.getScope()) + ";");
      })
      .Case([&](ThreadPrintOp line) { print(line); })
      .Case([&](ThreadAssemblyOp foreign) { splice(foreign); })
      .Case([&](ThreadClockOp) {
        result = intrinsic("llvm.nvvm.read.ptx.sreg.globaltimer", getI64Type());
      })
      .Case([&](ThreadMultiprocessorOp) {
        result = intrinsic("llvm.nvvm.read.ptx.sreg.smid", getI32Type());
      })
      .Case([](ThreadPollOp) {})
      .Default([&](Operation *) {
        if (!lowerAsynchronous(op))
          result.reset();
      });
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
      lowering.receiveMaps();
      lowering.awaitEarlierLaunch();
      return lowering.run();
    };
    if (failed(forEachKernel(getOperation(), lower)))
      signalPassFailure();
  }
};
} // namespace

} // namespace nereid::target
