// What an id means to one table or row shard. In kernels, `owned_rows` of common.py applies it.

#ifndef NEREID_LIB_OPS_IDS_H
#define NEREID_LIB_OPS_IDS_H

#include "OperatorCall.h"
#include "nereid/Ops.h"

namespace nereid::ops {

/// Kernels count ids in 32 bits, and a little past them.
inline constexpr std::int64_t kMaxIds = (std::int64_t(1) << 31) - (1 << 13);

/// The table holds the rows of the ids from `first` up to `first + count`, out of `total`.
struct TableRows {
  /// Checks `options` against a table of `count` rows.
  TableRows(const OperatorCall &op, std::int64_t count, const EmbeddingOptions &options);

  std::int64_t first, count, total;
  /// The row of this table that gets no gradient, or -1 if it holds none such.
  std::int64_t padding = -1;
  /// The same as an id of the whole table.
  std::int64_t paddingId = -1;
};

/// Checks that `ids` are ids, that `grad` is data and that it is `[*ids, width]`.
void requireGradient(const OperatorCall &op, const Tensor &grad, const Tensor &ids,
                     std::int64_t width);

/// The shape `[*ids, width]`, in `storage`.
Sizes shapeOfRows(const OperatorCall &op, const Tensor &ids, std::int64_t width,
                  std::array<std::int64_t, Tensor::kMaxRank> &storage);

/// The `fault` argument of kernels, for bad ids, offsets and targets. The host can read it
/// without waiting for the device.
Pointer badIdRecord(const Stream &stream);

/// Clears and returns what this thread's kernels on the CPU have reported there.
std::optional<Error> takeBadIdOnHost();

} // namespace nereid::ops

#endif // NEREID_LIB_OPS_IDS_H
