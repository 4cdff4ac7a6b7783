#ifndef NEREID_LIB_TRANSFORMS_PRODUCTS_CURSOR_H
#define NEREID_LIB_TRANSFORMS_PRODUCTS_CURSOR_H

#include "nereid/Analysis/Lookahead.h"
#include "nereid/Dialect/ThreadBuilder.h"

#include "mlir/IR/IRMapping.h"

namespace nereid::ir {

/// Runs a part of a loop for other turns than the loop is in. Its state describes the next such
/// turn: the index, whether the loop comes to it, and the carried values that the part needs.
class Cursor {
public:
  using State = llvm::SmallVector<mlir::Value>;
  using Prepare = llvm::function_ref<void(mlir::IRMapping &)>;

  /// The part is `ahead` and `more`, in the order of the loop's body.
  Cursor(mlir::Block &body, const Lookahead &ahead, llvm::ArrayRef<mlir::Operation *> more = {});

  /// That of the first turn.
  State start(ThreadBuilder &b, mlir::scf::ForOp loop) const;
  /// Runs the part for the turn of `state`, if there is one and `isDue`, and then gives the next
  /// state. `prepare` may replace some of the part's operands and results. What that turn has for
  /// the integers `wanted` is appended.
  State advance(ThreadBuilder &b, mlir::scf::ForOp loop, mlir::ValueRange state, mlir::Value isDue,
                Prepare prepare = nullptr, mlir::ValueRange wanted = {}) const;

private:
  llvm::SmallVector<unsigned> carried;
  llvm::SmallVector<mlir::Operation *> ops;
};

/// A cursor for copies whose addresses may come from memory, as through a table of pages. A second
/// cursor makes those loads one turn earlier still, so that no copy waits for them.
class CopyCursor {
public:
  CopyCursor(mlir::Block &body, const Lookahead &ahead);

  /// Its state begins like a `Cursor`'s.
  Cursor::State start(ThreadBuilder &b, mlir::scf::ForOp loop) const;
  Cursor::State advance(ThreadBuilder &b, mlir::scf::ForOp loop, mlir::ValueRange state,
                        mlir::Value isDue, Cursor::Prepare prepare) const;

private:
  Cursor copies, scout;
  llvm::SmallVector<mlir::Value> indices;
};

/// Lets a loop also carry `start`, and gives those values as a turn sees them. Each turn passes
/// them on unchanged until `carryOn` says otherwise.
mlir::ValueRange carry(mlir::scf::ForOp &loop, mlir::ValueRange start);
void carryOn(mlir::scf::ForOp loop, mlir::ValueRange next);

} // namespace nereid::ir

#endif // NEREID_LIB_TRANSFORMS_PRODUCTS_CURSOR_H
