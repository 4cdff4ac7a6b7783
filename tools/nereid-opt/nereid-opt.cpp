// Runs Nereid's passes and pipelines on `.mlir` text.

#include "nereid/Dialect/Dialect.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"

int main(int argc, char **argv) {
  mlir::registerCanonicalizerPass();
  mlir::registerCSEPass();
  mlir::registerLoopInvariantCodeMotionPass();

  mlir::DialectRegistry registry;
  registry.insert<nereid::ir::NereidDialect>();
  nereid::ir::registerUpstreamDialects(registry);
  return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, "Nereid's pass driver\n", registry));
}
