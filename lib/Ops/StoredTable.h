// How a table lies in memory, for tables.py: as floats, in 8 or 4 bits, or as several in a vector.

#ifndef NEREID_LIB_OPS_STOREDTABLE_H
#define NEREID_LIB_OPS_STOREDTABLE_H

#include "Ids.h"
#include "nereid/Bags.h"

namespace nereid::ops {

struct StoredTable {
  /// Checks `table`, which is the vector of `tables` unless that is null.
  StoredTable(const OperatorCall &op, const Tensor &table, const EmbeddingOptions &options,
              const Tables *tables = nullptr, const char *role = "the table");

  /// Checks the dtype of what is looked up.
  void requireResult(const OperatorCall &op, const Tensor &output) const;

  /// A `Table`.
  Tuple fields() const;
  /// The `directory` for so many rows of pooled output, or None for a single table.
  Tuple directory(std::int64_t samples) const;

  const Tensor &tensor;
  const Tables *tables;
  int bits;
  TableRows rows;           ///< Of all tables together.
  std::int64_t width;       ///< The values in a row of the widest table.
  std::int64_t pooledWidth; ///< In a row of all of them.
  std::int64_t align;       ///< Rows start at multiples of so many elements, and end there.
  std::int64_t vector;      ///< The values that a thread should take from a row.
  DType real;
};

} // namespace nereid::ops

#endif // NEREID_LIB_OPS_STOREDTABLE_H
