#ifndef GPT2_BATCH_H
#define GPT2_BATCH_H

#include "Checkpoint.h"

namespace gpt2 {

using Tokens = std::vector<std::int64_t>;

/// Throws unless the model can continue each prompt by so many tokens.
void checkPrompts(const Architecture &model, const std::vector<Tokens> &prompts,
                  std::int64_t newTokens);

/// Sequences that are being continued. All that changes from step to step is on the device, so a
/// graph of one step serves for the next too.
struct Batch {
  Batch(const nereid::Stream &stream, const Architecture &model, nereid::DType dtype,
        const std::vector<Tokens> &prompts, std::int64_t newTokens, std::int64_t seed);

  std::int64_t sequences;
  std::int64_t longest, promptRows; ///< The tokens of the longest prompt, and of all.
  std::int64_t capacity;            ///< The tokens that each sequence has room for.

  Array text, lengths; ///< Each sequence so far.
  Array starts, lasts; ///< The rows of each prompt. They follow each other without padding.
  Array cache;         ///< `[layers, 2, sequences, heads, capacity, headWidth]`: keys and values.

  Array promptVectors, lastVectors; ///< What the layers add to, in the prefill and in a step.
  Array qkv, attended, hidden;      ///< Scratch for a layer. A step uses the first rows.
  Array paddedLogits;               ///< Its rows are aligned, so that accesses are wide.
  nereid::Tensor logits;            ///< The same, without the padding.
  Array random, chosen;             ///< The sampler's state, and its latest tokens.
};

} // namespace gpt2

#endif // GPT2_BATCH_H
