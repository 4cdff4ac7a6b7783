#ifndef NEREID_ANALYSIS_RECOMPUTABLE_H
#define NEREID_ANALYSIS_RECOMPUTABLE_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/DenseSet.h"

namespace nereid::ir {

/// The ops whose blocks are a function of scalars and the index alone, like most offsets, pointers
/// and masks. Any thread can compute any element of them, so they need never move or stay live.
class RecomputableAnalysis {
public:
  explicit RecomputableAnalysis(mlir::Operation *kernel);

  bool contains(mlir::Operation *op) const { return ops.contains(op); }
  /// Whether `value` is a block that holds data: one that isn't recomputable.
  bool isData(mlir::Value value) const;

private:
  llvm::DenseSet<mlir::Operation *> ops;
};

} // namespace nereid::ir

#endif // NEREID_ANALYSIS_RECOMPUTABLE_H
