// A batch of bags, checked and laid out for bags.py.

#ifndef NEREID_LIB_OPS_BATCH_H
#define NEREID_LIB_OPS_BATCH_H

#include "Flatten.h"
#include "StoredTable.h"

namespace nereid::ops {

struct Batch {
  Batch(const OperatorCall &op, const Bags &given, const StoredTable &table);

  /// A `Batch`.
  Tuple fields() const;
  /// Checks that an output overlaps none of the batch's inputs.
  void requireApart(const OperatorCall &op, const char *role, const Tensor &output) const;

  const Bags &given;
  std::int64_t count;   ///< Of ids.
  std::int64_t bags;    ///< Of all tables together.
  std::int64_t samples; ///< The rows of the pooled output.
  std::int64_t longest; ///< The most ids that a bag may have.
  Staged ids;
  std::optional<Staged> offsets, weights;
};

} // namespace nereid::ops

#endif // NEREID_LIB_OPS_BATCH_H
