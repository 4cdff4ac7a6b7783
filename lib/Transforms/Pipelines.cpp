#include "nereid/Transforms/Passes.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace nereid::ir {

void buildSimplifyPipeline(OpPassManager &kernel, bool isChecked) {
  kernel.addPass(createCheckInput());
  kernel.addPass(createSpecialize());
  kernel.addPass(createMarkPolls());
  kernel.addPass(createLiftAssertions());
  kernel.addPass(createFoldRanges());
  kernel.addPass(createCanonicalizerPass());
  kernel.addPass(createCarryOffsets());
  kernel.addPass(createLoopInvariantCodeMotionPass());
  kernel.addPass(createCSEPass());
  kernel.addPass(createMergeLoops());
  kernel.addPass(createStreamStores());
  kernel.addPass(createSplitOnOverflow());
  if (!isChecked)
    kernel.addPass(createSplitOnSign());
}

void buildLayoutPipeline(OpPassManager &kernel, Mapping mapping, Target target) {
  kernel.addPass(createOrderPrograms());
  bool hasBoxes = target->copiesBoxes && mapping.boxes;
  int threads = std::min(mapping.threads, mapping.threadBlockSize);
  // A loop in a branch can't start on the next program's tiles.
  if (hasBoxes && mapping.stages > 1 && !mapping.persistent)
    kernel.addPass(createSplitOnWrap());
  if (mapping.isCluster())
    kernel.addPass(createShareTurns({mapping.clusterSize()}));
  if (target->isGpu())
    kernel.addPass(createSkipFullMasks({threads}));
  // Under a limit on its registers, ptxas may find no room for one `wgmma`.
  if (target->hasWarpgroups && mapping.residents == 0)
    kernel.addPass(createChooseWarpgroups({threads}));
  if (mapping.unrolled > 1)
    kernel.addPass(createUnrollLoops({mapping.unrolled}));
  if (mapping.ahead > 0)
    kernel.addPass(createPrefetchLoads({mapping.ahead, mapping.unrolled}));
  kernel.addPass(createAssignLayouts(
      {mapping.threads, mapping.threadBlockSize, target->isGpu(), target->storesMatrices}));
  if (target->isGpu()) {
    kernel.addPass(createDeferSums());
    kernel.addPass(createMergeReductions());
  }
  kernel.addPass(createMarkDivergence());
  kernel.addPass(createStageOperands({mapping.stages, hasBoxes}));
  if (mapping.persistent)
    kernel.addPass(createPersist());
  if (mapping.paired)
    kernel.addPass(createPairPrograms());
  kernel.addPass(createOverlapProducts({mapping.stages}));
  kernel.addPass(createPipelineLoops({mapping.stages, mapping.staggered}));
  kernel.addPass(createAwaitTiles());
  kernel.addPass(createOrderAccesses());
  kernel.addPass(createAgreeOnLoads());
}

void buildThreadPipeline(OpPassManager &kernel) {
  kernel.addPass(createDistribute({/*finishes=*/false}));
  kernel.addPass(createPlaceShared());
  kernel.addPass(createExpandExchanges());
  kernel.addPass(createFoldRanges());
  kernel.addPass(createDefineArithmetic());
  kernel.addPass(createInlineDivisions());
  kernel.addPass(createCSEPass());
  kernel.addPass(createRecomputeColdMasks());
}

void buildLoopPipeline(OpPassManager &kernel, Target target) {
  kernel.addPass(createCarryOffsets({/*everywhere=*/true}));
  kernel.addPass(createCompareAsIntegers());
  kernel.addPass(createGuessAccesses());
  kernel.addPass(createMakeLoops({target.vectorBytes()}));
  kernel.addPass(createShareSlots());
  kernel.addPass(createDefineArithmetic());
}

namespace {
struct LoopOptions : PassPipelineOptions<LoopOptions> {
  Option<int> level{*this, "level", llvm::cl::desc("The CPU's level of x86-64, from 1 to 4"),
                    llvm::cl::init(4)};
};

struct MappingOptions : PassPipelineOptions<MappingOptions> {
  Option<int> threads{*this, "threads", llvm::cl::desc("Threads in a program's team"),
                      llvm::cl::init(Mapping().threads)};
  Option<int> threadBlockSize{*this, "block-threads", llvm::cl::desc("Threads in a thread block"),
                              llvm::cl::init(Mapping().threadBlockSize)};
  Option<int> stages{*this, "stages", llvm::cl::desc("Tiles for each load in a loop of products"),
                     llvm::cl::init(Mapping().stages)};
  Option<bool> persistent{*this, "persistent", llvm::cl::desc("A thread block runs many programs")};
  Option<bool> paired{*this, "paired", llvm::cl::desc("Two persistent thread blocks share tiles")};
  Option<bool> staggered{*this, "staggered", llvm::cl::desc("Two warpgroups take turns")};
  Option<int> ahead{*this, "ahead", llvm::cl::desc("Turns by which loops prefetch")};
  Option<int> unrolled{*this, "unrolled", llvm::cl::desc("Turns of a loop that become one"),
                       llvm::cl::init(1)};
  Option<int> capability{*this, "sm", llvm::cl::desc("The GPU's compute capability"),
                         llvm::cl::init(80)};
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
                            {.threads = options.threads,
                             .threadBlockSize = options.threadBlockSize,
                             .stages = options.stages,
                             .persistent = options.persistent,
                             .paired = options.paired,
                             .staggered = options.staggered,
                             .ahead = options.ahead,
                             .unrolled = options.unrolled},
                            Target::forGpu(options.capability).value_or(Target()));
      });
  PassPipelineRegistration<>(
      "nereid-to-threads", "Lowers laid-out block IR to thread IR",
      [](OpPassManager &module) { buildThreadPipeline(module.nest<func::FuncOp>()); });
  PassPipelineRegistration<LoopOptions>(
      "nereid-to-loops",
      "Lowers simplified block IR to thread IR that loops over the CPU's vectors",
      [](OpPassManager &module, const LoopOptions &options) {
        buildLoopPipeline(module.nest<func::FuncOp>(), Target::forCpu(options.level));
      });
}

} // namespace nereid::ir
