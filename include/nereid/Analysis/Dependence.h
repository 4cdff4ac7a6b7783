// Which values decide what a program does, and which loops wait for other programs.

#ifndef NEREID_ANALYSIS_DEPENDENCE_H
#define NEREID_ANALYSIS_DEPENDENCE_H

#include "nereid/Analysis/Accesses.h"
#include "nereid/Dialect/BlockOps.h"

#include "llvm/ADT/DenseSet.h"

namespace nereid::ir {

/// `values`, and all within `scope` that they are computed from or chosen by. It follows loops and
/// branches, but not memory.
llvm::DenseSet<mlir::Value> sourcesOf(mlir::ValueRange values, mlir::Operation *scope);

/// What decides whether, or how often, an op's regions or the rest of the program run.
llvm::SmallVector<mlir::Value> controlsOf(mlir::Operation *op);

/// Whether `value` is the same in each turn of `loop`, unless memory changes.
bool isSameEachTurn(mlir::Value value, mlir::Operation *loop);

/// The reads by which a loop could wait for a change in memory. A `while` loop's decide whether it
/// goes on. A `for` loop's read the same integers afresh each turn, and carry what follows:
///
///     while load(flag) == 0: ...           for _ in range(tries): seen |= atomic_add(flag, 0)
llvm::SmallVector<AccessOpInterface> awaitedBy(mlir::Operation *loop);

/// Whether `op` is a loop that may wait for another program: a `while` loop that observes memory,
/// or a `for` loop that awaits some.
bool isPollingLoop(mlir::Operation *op);

} // namespace nereid::ir

#endif // NEREID_ANALYSIS_DEPENDENCE_H
