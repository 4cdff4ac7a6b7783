// Sums each row's gradient, for runs.py. The dense gradients and the step differ in what they do
// with the sums.

#ifndef NEREID_LIB_OPS_RUNS_H
#define NEREID_LIB_OPS_RUNS_H

#include "Batch.h"
#include "Grouping.h"

namespace nereid::ops {

/// What each id adds to its row.
struct Terms {
  /// A `Gradient`.
  Tuple fields() const {
    return {grad.tensor, grad.stride(0), grad.stride(1), owners,
            weights,     sizes,          choices,        grad.size(1)};
  }

  Staged grad; ///< A matrix.
  Staged ids;  ///< A vector, whose ids name `rows`.
  TableRows rows;
  std::int64_t width; ///< Of the widest table.
  std::int64_t align; ///< In elements of `grad`.
  Tuple directory;
  /// At most one of these two has each id's bag. As `origins`, it is sorted with the ids.
  Argument origins = kNone, owners = kNone;
  Argument weights = kNone, sizes = kNone, choices = kNone;
};

/// Checks the gradient of pooled bags, and finds each id's bag and row. Reports bad ones.
Terms termsOfBags(const OperatorCall &op, const Tensor &grad, const Batch &batch,
                  const StoredTable &table);

/// How programs share the runs.
struct RunPlan {
  /// What becomes of the sums. For whole rows, a program has all columns.
  enum class Sink { Stores, Updates, UpdatesWholeRows };
  RunPlan(const Stream &stream, const Terms &terms, DType table, Sink sink);

  /// Sorts the ids. `options` needs nothing of what follows from the terms.
  Groups group(const OperatorCall &op, const Terms &terms, GroupingOptions options) const;
  /// A `Runs`.
  static Tuple runsOf(const Terms &terms, const Groups &groups) {
    return {groups.entries, terms.ids.size(0), terms.rows.count, groups.lengths};
  }

  std::int64_t window, batch, columns, spans, windows, tiles;
  DType sumType;
  LaunchOptions team;
};

} // namespace nereid::ops

#endif // NEREID_LIB_OPS_RUNS_H
