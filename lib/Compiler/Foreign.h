// What a user's own code, inline assembly above all, means for a compilation.

#ifndef NEREID_LIB_COMPILER_FOREIGN_H
#define NEREID_LIB_COMPILER_FOREIGN_H

#include "nereid/Compiler/Compiler.h"

#include "mlir/IR/Operation.h"

namespace nereid::compiler {

/// Adds what an op of block IR says of the kernel, if it is an assembly or a map.
void describeForeign(mlir::Operation *op, Traits &traits);

/// The first assembly in block IR, or null.
mlir::Operation *findAssembly(mlir::Operation *kernel);

/// An op of thread IR that waits for threads which may have gone another way, or null.
mlir::Operation *findDivergentMeeting(mlir::Operation *kernel);

/// Numbers the assemblies in thread IR by their places in the source, and returns those.
llvm::SmallVector<mlir::Location> numberAssemblies(mlir::Operation *kernel);

} // namespace nereid::compiler

#endif // NEREID_LIB_COMPILER_FOREIGN_H
