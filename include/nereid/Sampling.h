// Draws a token from each row of logits.
//
//     ops::sample(stream, logits, random, tokens, {.temperature = 0.8, .topK = 50, .topP = 0.9});
//
// Ops.h has the rules for tensors.

#ifndef NEREID_SAMPLING_H
#define NEREID_SAMPLING_H

#include "nereid/Ops.h"

namespace nereid::ops {

/// They apply in this order. Equal logits rank by their indices, and the greatest always stays.
/// A tensor has a value for each row, or one for all. Only numbers are checked.
struct SampleOptions {
  /// Divides the logits. 0 takes the first greatest.
  Setting<double> temperature = 1;
  /// Keeps so many of the greatest. 0 keeps all.
  Setting<std::int64_t> topK = 0;
  /// Of their distribution, keeps the fewest greatest that reach this mass.
  Setting<double> topP = 1;
  /// Drops what is less likely than this times the greatest.
  Setting<double> minP = 0;
  /// Adds one to each offset, so that the next call or replay of a graph draws anew.
  bool advance = true;
};

/// `logits` are `[..., classes]`, and `tokens` are i64 in the shape before that. NaN counts as
/// -inf. A row whose greatest isn't finite gives the first of those.
///
/// `random` is i64: a seed and an offset. It is `[2]`, or `[rows, 2]` with a pair for each row, and
/// then a row's token doesn't depend on the rest of the batch.
NEREID_API void sample(const Stream &stream, const Tensor &logits, const Tensor &random,
                       const Tensor &tokens, const SampleOptions &options = {});

} // namespace nereid::ops

#endif // NEREID_SAMPLING_H
