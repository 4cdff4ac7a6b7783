// Runs Nereid's passes and pipelines on `.mlir` text.

#include "nereid/Dialect/Dialect.h"
#include "nereid/Target/Passes.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"

int main(int argc, char **argv) {
  mlir::registerCanonicalizerPass();
  mlir::registerCSEPass();
  mlir::registerLoopInvariantCodeMotionPass();
  nereid::ir::registerTransformsPasses();
  nereid::ir::registerPipelines();
  nereid::target::registerTargetPasses();
  nereid::target::registerPipelines();

  mlir::DialectRegistry registry;
  registry.insert<nereid::ir::NereidDialect, mlir::vector::VectorDialect>();
  nereid::ir::registerUpstreamDialects(registry);
  return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, "Nereid's pass driver\n", registry));
}
