// Which values decide what a program does, and which loops wait for other programs.

#ifndef NEREID_ANALYSIS_DEPENDENCE_H
#define NEREID_ANALYSIS_DEPENDENCE_H

#include "nereid/Dialect/BlockOps.h"

#include "llvm/ADT/DenseSet.h"

namespace nereid::ir {

/// `values`, and all within `scope` that they are computed from or chosen by. It follows loops and
/// branches, but not memory.
llvm::DenseSet<mlir::Value> sourcesOf(mlir::ValueRange values, mlir::Operation *scope);

/// What decides a kernel's path: the conditions of its branches and assertions, and its loops'
/// ends.
llvm::SmallVector<mlir::Value> conditionsOf(mlir::Operation *kernel);

/// Whether `value` is the same in each turn of `loop`, unless memory changes.
bool isSameEachTurn(mlir::Value value, mlir::Operation *loop);

/// The loads by which a loop could wait for a change in memory. A `while` loop's decide whether it
/// goes on. A `for` loop's read one integer again and again, and carry what follows from it:
///
///     while load(flag) == 0: ...             for _ in range(tries): seen |= load(flag)
llvm::SmallVector<LoadOp> awaitedLoadsOf(mlir::Operation *loop);

/// Whether `op` is a loop that may wait for another program: a `while` loop that observes memory,
/// or a `for` loop whose awaited load is volatile.
bool isPollingLoop(mlir::Operation *op);

} // namespace nereid::ir

#endif // NEREID_ANALYSIS_DEPENDENCE_H
