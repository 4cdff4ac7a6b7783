#include "nereid/Transforms/Passes.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace nereid::ir {

void buildSimplifyPipeline(OpPassManager &kernel) {
  kernel.addPass(createCheckInput());
  kernel.addPass(createSpecialize());
  kernel.addPass(createMarkPolls());
  kernel.addPass(createLiftAssertions());
  kernel.addPass(createFoldRanges());
  kernel.addPass(createCanonicalizerPass());
  kernel.addPass(createLoopInvariantCodeMotionPass());
  kernel.addPass(createCSEPass());
  kernel.addPass(createStreamStores());
  kernel.addPass(createSplitOnOverflow());
}

void buildLayoutPipeline(OpPassManager &kernel, Mapping mapping) {
  kernel.addPass(createAssignLayouts({mapping.threads, mapping.threadBlockSize}));
  kernel.addPass(createOrderAccesses());
  kernel.addPass(createAgreeOnLoads());
}

void buildThreadPipeline(OpPassManager &kernel) {
  kernel.addPass(createDistribute());
  kernel.addPass(createFoldRanges());
  kernel.addPass(createDefineArithmetic());
  kernel.addPass(createCSEPass());
  kernel.addPass(createRecomputeColdMasks());
}

namespace {
struct MappingOptions : PassPipelineOptions<MappingOptions> {
  Option<int> threads{*this, "threads", llvm::cl::desc("Threads in a program's team"),
                      llvm::cl::init(Mapping().threads)};
  Option<int> threadBlockSize{*this, "block-threads", llvm::cl::desc("Threads in a thread block"),
                              llvm::cl::init(Mapping().threadBlockSize)};
};
} // namespace

void registerPipelines() {
  PassPipelineRegistration<>(
      "nereid-simplify", "Checks, specializes and cleans up block IR",
      [](OpPassManager &module) { buildSimplifyPipeline(module.nest<func::FuncOp>()); });
  PassPipelineRegistration<MappingOptions>(
      "nereid-lay-out", "Fits block IR to a mapping",
      [](OpPassManager &module, const MappingOptions &options) {
        buildLayoutPipeline(module.nest<func::FuncOp>(),
                            {options.threads, options.threadBlockSize});
      });
  PassPipelineRegistration<>(
      "nereid-to-threads", "Lowers laid-out block IR to thread IR",
      [](OpPassManager &module) { buildThreadPipeline(module.nest<func::FuncOp>()); });
}

} // namespace nereid::ir
