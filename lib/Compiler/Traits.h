#ifndef NEREID_LIB_COMPILER_TRAITS_H
#define NEREID_LIB_COMPILER_TRAITS_H

#include "nereid/Compiler/Compiler.h"

namespace mlir {
class Operation;
} // namespace mlir

namespace nereid::compiler {

/// The traits of a kernel in simplified block IR. Its lists count the function's own arguments.
Traits traitsOf(mlir::Operation *kernel);
/// The part of that which is about matrix products.
void describeProducts(mlir::Operation *kernel, Traits &traits);

/// A limit on a thread's registers that lets more thread blocks share a multiprocessor, or 0.
int registerLimit(mlir::Operation *kernel, Mapping mapping, Target target);

} // namespace nereid::compiler

#endif // NEREID_LIB_COMPILER_TRAITS_H
