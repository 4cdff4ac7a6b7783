#include "nereid/Dialect/Dialect.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace nereid::ir {
#define GEN_PASS_DEF_SPECIALIZE
#include "nereid/Transforms/Passes.h.inc"

namespace {
struct Specialize : impl::SpecializeBase<Specialize> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    OpBuilder builder(kernel.getBody());
    for (BlockArgument argument : kernel.getArguments()) {
      Attribute known = kernel.getArgAttr(argument.getArgNumber(), kValueAttr);
      if (!known)
        continue;
      auto value = dyn_cast<IntegerAttr>(known);
      if (!value || value.getType() != argument.getType()) {
        emitError(argument.getLoc()) << kValueAttr << " must be an integer of the argument's type";
        return signalPassFailure();
      }
      argument.replaceAllUsesWith(arith::ConstantOp::create(builder, argument.getLoc(), value));
    }
  }
};
} // namespace

} // namespace nereid::ir
