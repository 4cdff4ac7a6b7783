#ifndef NEREID_LIB_OPS_LOOKUP_H
#define NEREID_LIB_OPS_LOOKUP_H

#include "Flatten.h"
#include "Ids.h"

namespace nereid::ops {

/// Reports the bad ones among a vector of ids, where no other kernel would read them.
void checkIds(const Stream &stream, const TableRows &rows, const Staged &ids);

/// Copies the rows of the matrix `table` that a vector of ids names to the start of `output`, and
/// reports bad ids.
void gatherRows(const Stream &stream, const Tensor &table, const TableRows &rows, const Staged &ids,
                const Tensor &output);

/// Applies `options.maxNorm`, if there is one, to the rows that a vector of ids names.
void renormalize(const OperatorCall &op, const Tensor &table, const Staged &ids,
                 const EmbeddingOptions &options);

} // namespace nereid::ops

#endif // NEREID_LIB_OPS_LOOKUP_H
