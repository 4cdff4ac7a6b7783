#ifndef NEREID_LIB_TRANSFORMS_PRODUCTS_CORNERS_H
#define NEREID_LIB_TRANSFORMS_PRODUCTS_CORNERS_H

#include "nereid/Analysis/Strides.h"
#include "nereid/Dialect/ThreadBuilder.h"

#include "mlir/IR/IRMapping.h"

namespace nereid::ir {

/// Answers with scalars what would otherwise take all elements of a formula: a block that isn't
/// data.
///
///     all(start + arange(64) < n)      is      start <= INT_MAX - 63  and  start + 63 < n
class Corners {
public:
  /// Each part of it is computed where its block is, and so as seldom.
  mlir::Value firstOf(mlir::Value block);

  /// Whether a block of integers has its least element first, and its greatest one last.
  static bool rises(mlir::Value block, const StrideAnalysis &strides);
  /// Whether each element of `low` is below each one of `high`, or at most equal. Both must rise.
  mlir::Value areApart(ThreadBuilder &b, mlir::Value low, mlir::Value high, bool mayTouch,
                       const StrideAnalysis &strides);

private:
  mlir::IRMapping firsts;
};

} // namespace nereid::ir

#endif // NEREID_LIB_TRANSFORMS_PRODUCTS_CORNERS_H
