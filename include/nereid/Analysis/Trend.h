#ifndef NEREID_ANALYSIS_TREND_H
#define NEREID_ANALYSIS_TREND_H

#include "nereid/Analysis/Strides.h"

namespace nereid::ir {

enum class Trend {
  Constant,
  Falling, ///< On, then off, like `columns < width`.
  Rising,
  Unknown,
};

/// How a mask changes as the index bits `bits`, lowest first, count up.
Trend trendOf(mlir::Value mask, llvm::ArrayRef<int> bits, const StrideAnalysis &strides);

} // namespace nereid::ir

#endif // NEREID_ANALYSIS_TREND_H
