#ifndef NEREID_DIALECT_LOOPS_H
#define NEREID_DIALECT_LOOPS_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace nereid::ir {

/// Makes a loop count its iterations in an `i64`, and derive its index from the count. Then neither
/// its bounds nor its step can overflow.
void countIterations(mlir::scf::ForOp loop, mlir::RewriterBase &rewriter);

} // namespace nereid::ir

#endif // NEREID_DIALECT_LOOPS_H
