#include "nereid/Dialect/BlockOps.h"
#include "nereid/Dialect/ThreadBuilder.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace nereid::ir {

#define GEN_PASS_DEF_CARRYOFFSETS
#include "nereid/Transforms/Passes.h.inc"

static bool isUniform(Value block) {
  return block.getDefiningOp<SplatOp>() || matchPattern(block, m_Constant());
}

/// The one value of all elements of a uniform block.
static Value elementOf(ThreadBuilder &b, Value block) {
  if (APInt constant; matchPattern(block, m_ConstantInt(&constant)))
    return b.integer(getElementTypeOrSelf(block), constant.getSExtValue());
  return block.getDefiningOp<SplatOp>().getSource();
}

/// The uniform blocks that lead from `start` to `end` by being added, if that is all that does.
static std::optional<SmallVector<Value>> findSteps(Value start, Value end) {
  SmallVector<Value> steps;
  while (end != start) {
    Operation *op = end.getDefiningOp();
    if (!isa_and_present<AddPtrOp, arith::AddIOp>(op))
      return std::nullopt;
    int side = isa<arith::AddIOp>(op) && isUniform(op->getOperand(0)) ? 0 : 1;
    if (!isUniform(op->getOperand(side)))
      return std::nullopt;
    steps.push_back(op->getOperand(side));
    end = op->getOperand(1 - side);
  }
  return steps;
}

static void carryOffset(scf::ForOp loop, unsigned number) {
  BlockArgument carried = loop.getRegionIterArg(number);
  OpOperand &init = *loop.getTiedLoopInit(carried), &next = *loop.getTiedLoopYieldedValue(carried);
  Type block = carried.getType(), element = getElementTypeOrSelf(block);
  std::optional<SmallVector<Value>> steps =
      isa<TensorType>(block) ? findSteps(carried, next.get()) : std::nullopt;
  if (!steps || steps->empty())
    return;

  ThreadBuilder b(loop);
  bool isPointer = isa<PointerType>(element);
  Type scalar = isPointer ? b.getI64Type() : element;
  Value first = init.get();
  init.set(b.zero(scalar));
  auto restore = [&](Value offset) {
    offset.setType(scalar);
    Value spread = SplatOp::create(b, like(block, scalar), offset);
    Value whole = isPointer ? Value(AddPtrOp::create(b, first, spread))
                            : Value(arith::AddIOp::create(b, first, spread));
    offset.replaceAllUsesExcept(whole, spread.getDefiningOp());
  };
  b.setInsertionPointAfter(loop);
  restore(loop.getResult(number));
  b.setInsertionPointToStart(loop.getBody());
  restore(carried);

  b.setInsertionPoint(next.getOwner());
  Value sum = carried;
  for (Value step : *steps) {
    Value each = elementOf(b, step);
    sum =
        b.add(sum, each.getType() == scalar ? each : b.createOrFold<arith::ExtSIOp>(scalar, each));
  }
  next.set(sum);
}

namespace {

struct CarryOffsets : impl::CarryOffsetsBase<CarryOffsets> {
  using Base::Base;

  void runOnOperation() override {
    if (!everywhere && !hasProducts(getOperation()))
      return markAllAnalysesPreserved();
    getOperation().walk([&](scf::ForOp loop) {
      if (everywhere || hasProducts(loop))
        for (unsigned number : llvm::seq(loop.getNumResults()))
          carryOffset(loop, number);
    });
  }
};

} // namespace

} // namespace nereid::ir
