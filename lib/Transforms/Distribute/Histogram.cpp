// Histograms, as atomic additions in shared memory.

#include "Distributor.h"
#include "nereid/Dialect/ThreadOps.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace nereid::ir {

void Distributor::lower(HistogramOp op) {
  // The counts are in the first thread block's scratch memory.
  Layout bins = layoutOf(op);
  int64_t binCount = elementCount(op.getType());
  Value scratch = allocate(4 * binCount);
  auto countsOf = [&](Value bin) {
    return inPeers(*this, addressesOf(*this, scratch, bin, 4), i32(0));
  };
  auto [space, mine] = countsOf(indices(bins));
  Value zeros = zero(threadType(op.getType()));
  if (mapping.isCluster())
    barrier();
  store(*this, space, mine, zeros, isFirstAmong(bins.copyMask()));
  barrier();

  Value values = registersOf(op.getSource());
  Value counts = bitAnd(compare(CmpIPredicate::ult, values, binCount),
                        isFirstAmong(layoutOf(op.getSource()).copyMask()));
  ThreadAtomicOp::create(*this, AtomicKind::Add, MemoryScope::Program, space,
                         countsOf(bitAnd(values, binCount - 1)).second,
                         integer(values.getType(), 1), Value(), counts);
  barrier();
  define(op, load(*this, space, mine, boolean(true), zeros));
  if (mapping.isCluster())
    barrier();
}

} // namespace nereid::ir
