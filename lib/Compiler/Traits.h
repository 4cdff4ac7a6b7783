#ifndef NEREID_LIB_COMPILER_TRAITS_H
#define NEREID_LIB_COMPILER_TRAITS_H

#include "nereid/Compiler/Compiler.h"
#include "nereid/Dialect/Interfaces.h"

namespace nereid::compiler {

/// The traits of a kernel in simplified block IR. Its lists count the function's own arguments.
Traits traitsOf(mlir::Operation *kernel);
/// The elements of its largest block.
int largestBlock(mlir::Operation *kernel);
/// The part of that which is about matrix products.
void describeProducts(mlir::Operation *kernel, Traits &traits);
/// What an access moves if all of its mask is on.
int64_t bytesOf(ir::AccessOpInterface access);

/// A limit on a thread's registers that lets more thread blocks share a multiprocessor, or 0.
int registerLimit(mlir::Operation *kernel, Mapping mapping, Target target);

} // namespace nereid::compiler

#endif // NEREID_LIB_COMPILER_TRAITS_H
