#ifndef NEREID_ANALYSIS_LOOKAHEAD_H
#define NEREID_ANALYSIS_LOOKAHEAD_H

#include "nereid/Analysis/Accesses.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/SetVector.h"

namespace nereid::ir {

/// The part of a loop that can run some turns ahead of the rest.
///
///     for k in range(0, n, 64):
///         page = load(pages + at)          ops: it decides an address
///         x = load(rows + page * 64 + i)   reads
///         total = dot(q, x, total)         the rest
///         at += 1                          ops, and `at` is carried
struct Lookahead {
  /// The loads of blocks, or copies, whose data only the rest needs.
  llvm::SmallVector<AccessOpInterface> reads;
  /// The ops of the loop's body that their addresses and masks come from, in this turn or later.
  llvm::DenseSet<mlir::Operation *> ops;
  /// The numbers of the loop's carried values among those.
  llvm::SmallSetVector<unsigned, 4> carried;
};

/// It is empty unless this is the innermost loop round a matrix product. A read runs ahead only if
/// it is made in every turn, and nothing in the loop may change what it reads or forbid it.
/// `isWanted`, if given, chooses among the reads.
Lookahead findLookahead(mlir::scf::ForOp loop, const AccessAnalysis &accesses,
                        llvm::function_ref<bool(mlir::Operation *)> isWanted = {});

/// The same for its copies alone, each of which can then have a ring of tiles.
Lookahead findCopiesAhead(mlir::scf::ForOp loop, const AccessAnalysis &accesses);

/// The part of the loop around `inner` that must run one turn early, for the reads of `ahead` to
/// start as soon as `inner` has ended in the turn before. Nothing if it can't, or wouldn't help.
std::optional<Lookahead> findLookaheadAround(mlir::scf::ForOp inner, const Lookahead &ahead,
                                             const AccessAnalysis &accesses);

/// What these ops write through, or nothing if they also wait, signal or may end the program.
std::optional<Origins> findPlainWrites(llvm::iterator_range<mlir::Block::iterator> ops,
                                       const AccessAnalysis &accesses);

/// The operands that say what a read brings, and not where it goes.
llvm::SmallVector<mlir::Value> addressOf(AccessOpInterface read);

/// Whether an op may write global memory, or do anything else that a load must not pass.
bool mayDisturbLoads(mlir::Operation *op);

} // namespace nereid::ir

#endif // NEREID_ANALYSIS_LOOKAHEAD_H
