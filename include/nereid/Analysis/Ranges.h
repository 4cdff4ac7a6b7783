#ifndef NEREID_ANALYSIS_RANGES_H
#define NEREID_ANALYSIS_RANGES_H

#include "mlir/Interfaces/InferIntRangeInterface.h"

namespace nereid::ir {

/// Bounds on every integer of a kernel, in block IR or in thread IR.
///
/// A block has one range. A vector has one for each register, which is what finds the registers
/// that a mask turns off in all threads. With 8 threads that hold two runs of 4 of 64 columns:
///
///     %columns = 4 * thread + [0, 1, 2, 3, 32, 33, 34, 35]      register 4 is in [32, 60]
///     %inside  = %columns < 32                                  so its mask is always off
///
/// Arithmetic wraps around, so whatever may overflow has the whole range of its type.
class RangeAnalysis {
public:
  explicit RangeAnalysis(mlir::Operation *kernel);

  /// Bounds on all elements of an integer value.
  mlir::ConstantIntRanges of(mlir::Value value) const;
  /// Bounds on one element of it.
  mlir::ConstantIntRanges of(mlir::Value value, size_t element) const;

  /// The value that all elements have, sign-extended, if it is known.
  std::optional<int64_t> constantOf(mlir::Value value) const;
  bool isNonNegative(mlir::Value value) const { return of(value).smin().isNonNegative(); }

private:
  /// One range for all elements, or one for each.
  using Ranges = llvm::SmallVector<mlir::ConstantIntRanges, 1>;

  void visit(mlir::Operation *op);
  Ranges infer(mlir::OpResult result) const;

  llvm::DenseMap<mlir::Value, Ranges> ranges;
};

} // namespace nereid::ir

#endif // NEREID_ANALYSIS_RANGES_H
