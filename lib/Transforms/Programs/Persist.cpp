#include "nereid/Analysis/Accesses.h"
#include "nereid/Analysis/Programs.h"
#include "nereid/Dialect/BlockOps.h"
#include "nereid/Dialect/Kernel.h"
#include "nereid/Dialect/ThreadBuilder.h"
#include "nereid/Dialect/ThreadOps.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace nereid::ir {

#define GEN_PASS_DEF_PERSIST
#include "nereid/Transforms/Passes.h.inc"

namespace {

struct Persist : impl::PersistBase<Persist> {
  void runOnOperation() override {
    using namespace arith;
    func::FuncOp kernel = getOperation();
    if (!areProgramsInterchangeable(kernel)) {
      emitError(kernel.getLoc(), "programs that poll, assert or print can't share a thread block");
      return signalPassFailure();
    }
    Block &program = kernel.front();
    ThreadBuilder b(&program.front());
    Value counts[3], ids[3];
    for (int axis : {0, 1, 2})
      counts[axis] =
          b.binary<MaxSIOp>(hiddenParameter(kernel, {KernelParameter::Kind::Grid, axis}), 1);
    Value all =
        b.binary<MinUIOp>(b.mul(b.mul(counts[0], counts[1]), counts[2]), kMaxPersistentGrid);
    Value own = ThreadIdOp::create(b, Register::Thread_Block_X, kMaxPersistentGrid);
    auto loop = scf::ForOp::create(b, own, all,
                                   ThreadIdOp::create(b, Register::Grid_X, kMaxPersistentGrid));
    loop->setAttr(kProgramsAttr, b.getUnitAttr());
    Block &body = *loop.getBody();
    body.getOperations().splice(body.begin(), program.getOperations(), ++loop->getIterator(),
                                program.getTerminator()->getIterator());

    const auto &accesses = getAnalysis<AccessAnalysis>();
    for (LoadOp load : llvm::make_early_inc_range(body.getOps<LoadOp>()))
      if (accesses.isInvariant(load) && llvm::all_of(load->getOperands(), [&](Value operand) {
            return loop.isDefinedOutsideOfLoop(operand);
          }))
        load->moveBefore(loop);

    b.setInsertionPointToStart(&body);
    Value rest = loop.getInductionVar();
    for (int axis : {0, 1, 2}) {
      ids[axis] = axis < 2 ? b.binary<RemUIOp>(rest, counts[axis]) : rest;
      // The limit changes nothing, and keeps what is known of the id's range.
      if (axis > 0)
        ids[axis] = b.binary<MinUIOp>(ids[axis], kMaxGridYZ - 1);
      if (axis < 2)
        rest = b.binary<DivUIOp>(rest, counts[axis]);
    }
    loop.walk([&](Operation *op) {
      if (auto id = dyn_cast<ProgramIdOp>(op))
        id.replaceAllUsesWith(ids[id.getAxis()]);
      else if (auto count = dyn_cast<NumProgramsOp>(op))
        count.replaceAllUsesWith(counts[count.getAxis()]);
      else
        return;
      op->erase();
    });
  }
};

} // namespace

} // namespace nereid::ir
