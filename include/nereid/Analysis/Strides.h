#ifndef NEREID_ANALYSIS_STRIDES_H
#define NEREID_ANALYSIS_STRIDES_H

#include "nereid/Dialect/Layout.h"

namespace nereid::ir {

/// How a block's values depend on the bits of their index.
///
/// A bit's stride is what setting that bit adds to the value, if that is the same everywhere. For
/// `row * 1000 + arange(8)[None, :] // 2 + unknown[:, None] * 4`, a 2 x 8 block:
///
///     index bit    0    1    2    3
///     stride       0    1    2    ?        divisible by 4
///
/// So this one list holds constancy (strides of 0: pairs are equal) and contiguity (1, 2, 4, ...)
/// for every axis, survives reshapes and transposes, and gives the constant distance between any
/// two registers that differ in known bits. Strides wrap around like the values; those of pointers
/// are in bytes.
struct Strides {
  static constexpr int kMaxZeros = 62;

  llvm::SmallVector<std::optional<int64_t>, 12> ofBit;
  /// The trailing zeros of every element whose index has no bit with a known, nonzero stride.
  int zeros = 0;

  static Strides unknown(mlir::Type type);

  /// Gives up a bit's stride. More elements then count for `zeros`, so it shrinks too.
  void forget(int bit);
  bool isConstantOver(int bit) const { return ofBit[bit] == 0; }
  /// The trailing zeros of every element whose index has none of the bits `except`.
  int zerosOfAll(llvm::ArrayRef<int> except = {}) const;

  /// The largest k <= `limit` such that each value is a multiple of 2^k plus a remainder that the
  /// bits with strides between 0 and 2^k make up alone. Those bits never carry past 2^k.
  int alignedRun(int limit) const;
  bool isWithinRun(int bit, int run) const;

  /// The bits whose strides are `unit`, 2 `unit`, 4 `unit`, ..., as far as there are any.
  BitMap contiguousBits(int64_t unit) const;
  /// For pointers to elements of `size` bytes: the bits that one aligned access of at most 16 bytes
  /// can cover, of those that `usable` accepts if it is given.
  BitMap vectorBits(int size, llvm::function_ref<bool(int)> usable = nullptr) const;

  /// What holds for a value that is either one.
  static Strides join(Strides a, Strides b);

  void print(llvm::raw_ostream &os) const;
  bool operator==(const Strides &) const = default;
};

class RangeAnalysis;

/// The strides of `op`'s results, given those of its operands.
Strides inferStrides(mlir::Operation *op, llvm::ArrayRef<Strides> operands,
                     const RangeAnalysis &ranges);

/// The strides of every value of a kernel in block IR.
class StrideAnalysis {
public:
  explicit StrideAnalysis(mlir::Operation *kernel);

  Strides of(mlir::Value value) const;
  /// What holds without the author's hints. Triton acts on those only within one wide access, so
  /// kernels often promise more than is true: `max_contiguous(rows % m, BLOCK)`.
  Strides provenOf(mlir::Value value) const;

private:
  llvm::DenseMap<mlir::Value, Strides> strides;
  llvm::DenseMap<mlir::Value, Strides> proven; ///< Empty if the kernel has no hints.
};

} // namespace nereid::ir

#endif // NEREID_ANALYSIS_STRIDES_H
