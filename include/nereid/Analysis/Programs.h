// What the order of a grid's programs means to a kernel.

#ifndef NEREID_ANALYSIS_PROGRAMS_H
#define NEREID_ANALYSIS_PROGRAMS_H

#include "mlir/IR/Operation.h"

namespace nereid::ir {

/// Whether any thread block may run any program: none waits for another, reports its id, or asks
/// the machine for it.
bool areProgramsInterchangeable(mlir::Operation *kernel);

/// About how many more turns the loops of products take in the next program on the x axis. It only
/// guides their order, so it needn't be right.
double growthOfTurns(mlir::Operation *kernel);

} // namespace nereid::ir

#endif // NEREID_ANALYSIS_PROGRAMS_H
