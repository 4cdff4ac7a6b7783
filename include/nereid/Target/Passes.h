#ifndef NEREID_TARGET_PASSES_H
#define NEREID_TARGET_PASSES_H

#include "nereid/Support/Target.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace nereid::target {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "nereid/Target/Passes.h.inc"

/// `nereid-to-nvvm` and `nereid-to-host`: from a module in thread IR to the LLVM dialect.
void buildTargetPipeline(mlir::OpPassManager &module, Target target);

void registerPipelines();

} // namespace nereid::target

#endif // NEREID_TARGET_PASSES_H
