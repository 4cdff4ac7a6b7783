#include "nereid/Dialect/Kernel.h"
#include "nereid/Dialect/ThreadBuilder.h"
#include "nereid/Dialect/ThreadOps.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace nereid::ir {

#define GEN_PASS_DEF_EXPANDEXCHANGES
#include "nereid/Transforms/Passes.h.inc"

// A peer can be one turn ahead, but not two: it can't finish the next turn without the words that
// this thread block sends after reading this one's. So two inboxes are enough.
static void expand(ThreadExchangeOp op, Value shared, Value isFirst) {
  ThreadBuilder b(op);
  Value turn = ThreadTurnOp::create(b);
  Value side = b.resize(b.bitAnd(turn, 1), 64), parity = b.bitAnd(b.shift(turn, -1), 1);
  Value mbarrier = b.add(b.add(shared, op.getAt()), b.mul(side, ThreadExchangeOp::kMbarrierBytes));
  Value inbox = b.add(b.add(shared, op.getInboxAt()), b.mul(side, op.getBytes()));

  ThreadBarrierOp::create(b, Reach::Warp, b.i32(-1));
  ThreadMbarrierArriveOp::create(b, mbarrier, op.getBytes(), isFirst);
  int64_t count = lengthOf(op.getWords());
  Value slots = ThreadPeerOp::create(b, b.add(b.resize(op.getOffsets(), 64), inbox), op.getRanks());
  Value mbarriers = ThreadPeerOp::create(b, b.spread(mbarrier, count), op.getRanks());
  for (int64_t i = 0; i < count; ++i)
    ThreadSendOp::create(b, b.extract(op.getWords(), i), b.extract(slots, i),
                         b.extract(mbarriers, i), op.getSends());
  ThreadMbarrierWaitOp::create(b, mbarrier, parity);
  op.replaceAllUsesWith(inbox);
  op.erase();
}

namespace {

struct ExpandExchanges : impl::ExpandExchangesBase<ExpandExchanges> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    FailureOr<Mapping> mapping = mappingOf(kernel);
    if (failed(mapping))
      return signalPassFailure();
    if (!mapping->isCluster())
      return markAllAnalysesPreserved();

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
      return markAllAnalysesPreserved();

    // All mbarriers are made once, before any peer can send to them.
    ThreadBuilder b(&kernel.front().front());
    Value shared = ThreadSharedOp::create(b);
    Value isFirst = b.compare(arith::CmpIPredicate::eq,
                              ThreadIdOp::create(b, Register::Thread, mapping->threadBlockSize), 0);
    for (ThreadExchangeOp site : exchanges)
      for (int side : {0, 1})
        ThreadMbarrierInitOp::create(
            b, b.add(shared, site.getAt() + ThreadExchangeOp::kMbarrierBytes * side), 1, isFirst);
    // Arriving now and waiting as late as possible hides the barrier behind the program's loads.
    ThreadClusterArriveOp::create(b);
    b.setInsertionPoint(firstMeeting);
    ThreadClusterWaitOp::create(b);

    for (ThreadExchangeOp site : exchanges)
      expand(site, shared, isFirst);
  }
};

} // namespace

} // namespace nereid::ir
