#include "nereid/Target/Passes.h"

#include "mlir/Dialect/LLVMIR/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace nereid::target {

namespace {
struct GenerationOptions : PassPipelineOptions<GenerationOptions> {
  Option<int> sm{*this, "sm", llvm::cl::desc("The GPU generation"), llvm::cl::init(Target().sm)};
};
} // namespace

void buildTargetPipeline(OpPassManager &module, Target target) {
  module.addPass(target.host ? createLowerForHost() : createLowerForNVPTX({target.sm}));
  module.addPass(createConvertToLLVM({/*halvesAsIntegers=*/target.host}));
  // Line numbers, by which profilers and compute-sanitizer point into the kernel's source.
  if (!target.host)
    module.addPass(
        LLVM::createDIScopeForLLVMFuncOpPass({LLVM::DIEmissionKind::DebugDirectivesOnly}));
}

void registerPipelines() {
  PassPipelineRegistration<GenerationOptions>(
      "nereid-to-nvvm", "Lowers thread IR to the LLVM dialect, for an NVIDIA GPU",
      [](OpPassManager &module, const GenerationOptions &options) {
        buildTargetPipeline(module, {options.sm, /*host=*/false});
      });
  PassPipelineRegistration<>(
      "nereid-to-host", "Lowers thread IR to the LLVM dialect, for the CPU",
      [](OpPassManager &module) { buildTargetPipeline(module, {0, /*host=*/true}); });
}

} // namespace nereid::target
