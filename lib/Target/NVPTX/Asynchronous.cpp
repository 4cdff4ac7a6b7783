// What goes on while a thread runs ahead: copies, sends and the waits for them.

#include "NVPTXLowering.h"
#include "nereid/Support/TensorMap.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace nereid::ir;

namespace nereid::target {

void NVPTXLowering::copy(ThreadCopyOp op) {
  for (int64_t piece = 0; piece < lengthOf(op.getSources()); ++piece) {
    Assembly ptx(*this);
    // Only the widest pieces can pass the L1 cache by.
    std::string text =
        ptx.guard(op.getCondition()) + "cp.async." + (op.getBytes() == 16 ? "cg" : "ca");
    text += ".shared.global " + addressIn(ptx, Space::Shared, extract(op.getTargets(), piece));
    text += ", " + addressIn(ptx, Space::Global, extract(op.getSources(), piece));
    text += ", " + std::to_string(op.getBytes());
    Value size = extract(op.getSizes(), piece);
    if (APInt known; !matchPattern(size, m_ConstantInt(&known)) || known != op.getBytes())
      text += ", " + ptx.in(size);
    ptx.emit(text + ";");
  }
}

Value NVPTXLowering::mapAnchor() {
  constexpr unsigned kGlobalSpace = 1;
  InsertionGuard guard(*this);
  setInsertionPointToStart(&kernel.front());
  Value anchor = addressOfBytes(TensorMap::kAnchor, kGlobalSpace, TensorMap::kAnchorBytes,
                                TensorMap::kAnchorBytes);
  return LLVM::PtrToIntOp::create(*this, getI64Type(), anchor);
}

void NVPTXLowering::copy(ThreadCopyBoxOp op) {
  Value distance = sub(op.getCorner(), mapAnchor());
  Value low =
      bitAnd(resize(shift(distance, -TensorMap::kLowShift), 32), TensorMap::kAddressExtent - 1);
  Value high = resize(shift(distance, -TensorMap::kHighShift), 32);
  Assembly ptx(*this);
  std::string guard = ptx.guard(op.getCondition()),
              to = addressIn(ptx, Space::Shared, op.getTarget());
  std::string map = ptx.in(op.getMap()), at = ptx.in(Words{op.getColumn(), op.getRow(), low, high});
  ptx.emit(guard + "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes" +
           (op.getTwice() ? ".multicast::cluster " : " ") + to + ", [" + map + ", " + at + "], " +
           addressIn(ptx, Space::Shared, op.getMbarrier()) + (op.getTwice() ? ", 3;" : ";"));
}

bool NVPTXLowering::lowerAsynchronous(Operation *op) {
  Assembly ptx(*this);
  auto shared = [&](Value address) { return addressIn(ptx, Space::Shared, address); };
  bool isKnown = true;
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](ThreadCopyOp some) { copy(some); })
      .Case([&](ThreadCopyBoxOp box) { copy(box); })
      .Case([&](ThreadPrefetchOp prefetch) {
        for (int64_t i = 0; i < lengthOf(prefetch.getMask()); ++i) {
          Assembly each(*this);
          std::string guard = each.guard(extract(prefetch.getMask(), i));
          each.emit(guard + "prefetch.global.L2 " +
                    addressIn(each, Space::Global, extract(prefetch.getAddresses(), i)) + ";");
        }
      })
      .Case([&](ThreadPublishOp) { ptx.emit("fence.proxy.async.shared::cta;"); })
      .Case([&](ThreadMbarrierEndOp end) {
        std::string guard = ptx.guard(end.getCondition());
        ptx.emit(guard + "mbarrier.inval.shared::cta.b64 " + shared(end.getMbarrier()) + ";");
      })
      .Case([&](ThreadCommitOp) { ptx.emit("cp.async.commit_group;"); })
      .Case([&](ThreadAwaitOp wait) {
        ptx.emit("cp.async.wait_group " + Twine(wait.getLatest()) + ";");
      })
      .Case([&](ThreadMbarrierInitOp init) {
        std::string guard = ptx.guard(init.getCondition());
        ptx.emit(guard + "mbarrier.init.shared::cta.b64 " + shared(init.getMbarrier()) + ", " +
                 Twine(init.getArrivals()) + ";");
      })
      .Case([&](ThreadMbarrierArriveOp arrive) {
        std::string guard = ptx.guard(arrive.getCondition());
        ptx.emit(guard + "mbarrier.arrive.expect_tx.shared::cta.b64 _, " +
                 shared(arrive.getMbarrier()) + ", " + Twine(arrive.getBytes()) + ";");
      })
      .Case([&](ThreadMbarrierWaitOp wait) {
        std::string address = shared(wait.getMbarrier());
        ptx.emit("{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, " +
                 address + ", " + ptx.in(wait.getParity()) + "; @!done bra again; }");
      })
      .Case([&](ThreadSendOp send) {
        std::string guard = ptx.guard(send.getCondition()), to = shared(send.getAddress());
        std::string word = ptx.in(send.getWord());
        ptx.emit(guard + "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 " + to +
                 ", " + word + ", " + shared(send.getMbarrier()) + ";");
      })
      .Case([&](ThreadClusterArriveOp) {
        ptx.emit("fence.mbarrier_init.release.cluster;");
        intrinsic("llvm.nvvm.barrier.cluster.arrive.relaxed", {});
      })
      .Case([&](ThreadClusterWaitOp) { intrinsic("llvm.nvvm.barrier.cluster.wait", {}); })
      .Default([&](Operation *) { isKnown = false; });
  return isKnown;
}

} // namespace nereid::target
