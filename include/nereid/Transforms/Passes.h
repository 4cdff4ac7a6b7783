#ifndef NEREID_TRANSFORMS_PASSES_H
#define NEREID_TRANSFORMS_PASSES_H

#include "nereid/Support/Target.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace nereid::ir {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "nereid/Transforms/Passes.h.inc"

// The pipelines, in order. Each runs on a `func.func`.

/// `nereid-simplify`: checks, specializes and cleans up block IR, whatever the mapping. A kernel
/// that will get bounds checks goes without what only buys speed with much more code.
void buildSimplifyPipeline(mlir::OpPassManager &kernel, bool isChecked = false);
/// `nereid-lay-out`: fits block IR to a mapping.
void buildLayoutPipeline(mlir::OpPassManager &kernel, Mapping mapping, Target target);
/// `nereid-to-threads`: from laid-out block IR to thread IR.
void buildThreadPipeline(mlir::OpPassManager &kernel);
/// `nereid-to-loops`: in place of those two, for a program that one thread of a CPU runs.
void buildLoopPipeline(mlir::OpPassManager &kernel, Target target);

void registerPipelines();

} // namespace nereid::ir

#endif // NEREID_TRANSFORMS_PASSES_H
