// Merging what the parts of a program have carried. All have the same layout, so each thread reads
// the registers of its namesakes in the other thread blocks.

#include "Distributor.h"
#include "nereid/Dialect/ThreadOps.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace nereid::ir {

void Distributor::lower(MergeOp op) {
  bool isSum = op.getKind() == AtomicKind::Add;
  Value own = registersOf(op.getSource()), merged = own;
  Type element = getElementTypeOrSelf(own);
  if (!isSum && (op.getKind() != AtomicKind::Max || element.isInteger())) {
    status = op.emitOpError("adds, or takes the maximum of floats");
    return skip(op);
  }
  Value stored = toStored(*this, own);
  int64_t bytes = lengthOf(own) * elementBytes(element), piece = std::min<int64_t>(bytes, 16);
  auto rows = llvm::map_to_vector(llvm::seq(bytes / piece),
                                  [&](int64_t row) { return row * piece * mapping.threads; });
  Value places = add(addressesOf(*this, allocate(bytes * mapping.threads), thread(), int(piece)),
                     integers(getI64Type(), rows));
  Value rank = bitAnd(ThreadIdOp::create(*this, Register::Thread_Block_X, kMaxGridX), parts - 1);
  Value isFirst = compare(CmpIPredicate::eq, rank, 0);

  store(*this, Space::Shared, places, stored, isSum ? bitNot(isFirst) : boolean(true));
  ThreadBarrierOp::create(*this, Reach::Cluster, Value());
  for (int part = isSum; part < parts; ++part) {
    Value counts = compare(CmpIPredicate::sgt, lowered.lookup(op.getParts()), part);
    Value theirs = ThreadPeerOp::create(*this, places, spread(i32(part), lengthOf(places)));
    theirs = load(*this, Space::Cluster, theirs, isSum ? bitAnd(counts, isFirst) : counts,
                  isSum ? zero(stored.getType()) : stored);
    theirs = fromStored(*this, theirs, element);
    merged = !isSum                ? binary<arith::MaxNumFOp>(merged, theirs)
             : element.isInteger() ? add(merged, theirs)
                                   : binary<arith::AddFOp>(merged, theirs);
  }
  // A thread block must neither reuse its memory nor exit while others read it.
  ThreadBarrierOp::create(*this, Reach::Cluster, Value());
  define(op, merged);
}

} // namespace nereid::ir
