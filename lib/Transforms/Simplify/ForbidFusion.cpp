#include "Fusion.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace nereid::ir {

#define GEN_PASS_DEF_FORBIDFUSION
#include "nereid/Transforms/Passes.h.inc"

void forbidFusion(Block &body) {
  body.walk([](arith::ArithFastMathInterface op) {
    if (!op.getFastMathFlagsAttr())
      return;
    auto flags = bitEnumClear(op.getFastMathFlagsAttr().getValue(), arith::FastMathFlags::contract);
    op->setAttr(op.getFastMathAttrName(), arith::FastMathFlagsAttr::get(op.getContext(), flags));
  });
}

namespace {

struct ForbidFusion : impl::ForbidFusionBase<ForbidFusion> {
  void runOnOperation() override {
    for (Block &body : getOperation().getBody())
      forbidFusion(body);
  }
};

} // namespace

} // namespace nereid::ir
