#include "nereid/Target/Passes.h"

#include "mlir/Dialect/LLVMIR/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace nereid::target {

namespace {
struct GenerationOptions : PassPipelineOptions<GenerationOptions> {
  Option<int> capability{*this, "sm", llvm::cl::desc("The GPU's compute capability"),
                         llvm::cl::init(LowerForNVPTXOptions().capability)};
};

struct HostOptions : PassPipelineOptions<HostOptions> {
  Option<int> level{*this, "level", llvm::cl::desc("The level of x86-64, or 0 to emulate a GPU")};
};
} // namespace

static void buildHostPipeline(OpPassManager &module, int level) {
  module.addPass(createLowerForHost({level}));
  module.addPass(createConvertToLLVM({/*halvesAsIntegers=*/true}));
}

static void buildNVVMPipeline(OpPassManager &module, int capability) {
  module.addPass(createLowerForNVPTX({capability}));
  module.addPass(createConvertToLLVM());
  // Line numbers, by which profilers and compute-sanitizer point into the kernel's source.
  module.addPass(LLVM::createDIScopeForLLVMFuncOpPass({LLVM::DIEmissionKind::DebugDirectivesOnly}));
}

void buildTargetPipeline(OpPassManager &module, Target target) {
  if (target.isHost())
    buildHostPipeline(module, target->isGpu() ? 0 : target.level());
  else
    buildNVVMPipeline(module, *target->capability);
}

void registerPipelines() {
  PassPipelineRegistration<GenerationOptions>(
      "nereid-to-nvvm", "Lowers thread IR to the LLVM dialect, for an NVIDIA GPU",
      [](OpPassManager &module, const GenerationOptions &options) {
        buildNVVMPipeline(module, options.capability);
      });
  PassPipelineRegistration<HostOptions>("nereid-to-host",
                                        "Lowers thread IR to the LLVM dialect, for the CPU",
                                        [](OpPassManager &module, const HostOptions &options) {
                                          buildHostPipeline(module, options.level);
                                        });
}

} // namespace nereid::target
