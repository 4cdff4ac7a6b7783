// A GPU starts thread blocks in the order of their ids. If the last is a long program, all other
// multiprocessors wait for it. So rows of the grid form groups, each of which starts with the long
// programs of all its rows. For 3 x 4 programs that grow along x, in groups of two rows:
//
//     4 2 0       the order in which each program starts
//     5 3 1
//    10 8 6
//    11 9 7
//
// A group is a few waves of programs, so that the rows' data still fits the cache.

#include "nereid/Analysis/Programs.h"
#include "nereid/Dialect/BlockOps.h"
#include "nereid/Dialect/ThreadBuilder.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace nereid::ir {

#define GEN_PASS_DEF_ORDERPROGRAMS
#include "nereid/Transforms/Passes.h.inc"

namespace {

struct OrderPrograms : impl::OrderProgramsBase<OrderPrograms> {
  void runOnOperation() override {
    using namespace arith;
    constexpr int kGroupBits = 8;
    func::FuncOp kernel = getOperation();
    double growth = growthOfTurns(kernel);
    if (growth == 0 || !areProgramsInterchangeable(kernel))
      return markAllAnalysesPreserved();
    SmallVector<ProgramIdOp> ids;
    kernel.walk([&](ProgramIdOp id) { ids.push_back(id); });

    ThreadBuilder b(&kernel.front().front());
    Value x = ProgramIdOp::create(b, 0), y = ProgramIdOp::create(b, 1);
    Value width = NumProgramsOp::create(b, 0), height = NumProgramsOp::create(b, 1);
    Value last = b.sub(width, 1);
    Value spare = b.sub(math::CountLeadingZerosOp::create(b, last), 32 - kGroupBits);
    Value size = b.binary<ShLIOp>(b.i32(1), b.binary<MaxSIOp>(spare, 0));
    // Groups are counted from the end, so that the last is a whole one.
    Value below = b.sub(b.sub(height, 1), y);
    Value end = b.sub(height, b.bitAnd(below, b.sub(b.i32(0), size)));
    Value rows = b.binary<MinUIOp>(size, end), first = b.sub(end, rows);
    Value place = b.add(b.mul(b.sub(y, first), width), x), column = b.binary<DivUIOp>(place, rows);
    // The limits change nothing, and keep what is known of the ids' ranges.
    Value chosen[] = {
        b.binary<MinUIOp>(growth > 0 ? b.sub(last, column) : column, kMaxGridX - 1),
        b.binary<MinUIOp>(b.add(first, b.sub(place, b.mul(column, rows))), kMaxGridYZ - 1)};
    for (ProgramIdOp id : ids) {
      if (id.getAxis() < 2) {
        id.replaceAllUsesWith(chosen[id.getAxis()]);
        id.erase();
      }
    }
  }
};

} // namespace

} // namespace nereid::ir
