#ifndef NEREID_ANALYSIS_BOXES_H
#define NEREID_ANALYSIS_BOXES_H

#include "nereid/Analysis/Ranges.h"
#include "nereid/Analysis/Recomputable.h"
#include "nereid/Analysis/Strides.h"
#include "nereid/Dialect/BlockOps.h"
#include "nereid/Support/TensorMap.h"

namespace nereid::ir {

/// A load of contiguous rows whose distance the launch knows, under a mask that only trims them.
///
///     load(x + (first + i)[:, None] * n + j[None, :], ((first + i)[:, None] < m) & wanted)
///
///     stride      n * 2, for 16-bit elements
///     rows        end where `first + i` reaches `m`
///     switches    `wanted`
///
/// Of each block here, only the first element matters.
struct Box {
  /// The axis ends where `index`, which counts along it, reaches `limit` or passes it.
  struct End {
    mlir::Value index, limit;
    bool isInclusive;
  };
  struct Axis {
    BitMap bits;
    llvm::SmallVector<End, 1> ends;
    mlir::Value start; ///< Null, or an index before whose 0 the axis is cut too.
    Formula length;    ///< If it has a start and an end: that end's limit.
  };

  std::array<Axis, 2> axes; ///< Columns, which are contiguous, and rows, which may have no bits.
  Formula stride;           ///< In bytes.
  llvm::SmallVector<mlir::Value, 1>
      switches; ///< The parts of the mask that are on or off as a whole.
};

class BoxAnalysis {
public:
  BoxAnalysis(mlir::Operation *kernel, const StrideAnalysis &strides)
      : strides(strides), ranges(kernel), recomputable(kernel) {}

  /// The load must be aligned to 16 bytes.
  std::optional<Box> of(LoadOp load) const;

private:
  /// `factor` times a formula, or times 1 if that has no steps.
  struct Stride {
    std::uint64_t factor = 0;
    Formula rest;

    bool operator==(const Stride &) const = default;
  };

  std::optional<Stride> strideOf(mlir::Value value, int bit, int depth = 0) const;
  bool isUniform(mlir::Value value) const;
  /// Adds a part of the mask, whose index bit `bits[b]` stands for the load's bit `b`.
  bool addMask(Box &box, mlir::Value mask, const BitMap &bits, int pieceBits) const;
  bool countsAlong(mlir::Value index, const BitMap &axis) const;

  const StrideAnalysis &strides;
  RangeAnalysis ranges;
  RecomputableAnalysis recomputable;
};

} // namespace nereid::ir

#endif // NEREID_ANALYSIS_BOXES_H
