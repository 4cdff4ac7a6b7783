#ifndef GPT2_MODEL_H
#define GPT2_MODEL_H

#include "Batch.h"

namespace gpt2 {

/// GPT-2's weights, and the launches that apply them. Its functions only put work in the stream.
class Model {
public:
  /// `kernels` are those of kernels.py. Products and activations are in `dtype`.
  Model(const nereid::Stream &stream, const nereid::Module &kernels, const Architecture &sizes,
        Checkpoint checkpoint, nereid::DType dtype);

  /// Runs the prompts, fills the cache, and adds a first token to each sequence.
  void prefill(const Batch &batch, const nereid::ops::SampleOptions &sampling) const;
  /// Runs each sequence's last token, and adds the next.
  void step(const Batch &batch, const nereid::ops::SampleOptions &sampling) const;

  /// For each way in which products are divided among programs, a usual number of rows.
  static constexpr std::int64_t kRowClasses[] = {1, 16, 512};

private:
  struct Linear {
    Array weight, bias; ///< The weight is `[outputs, inputs]`.
    bool hasNorm;       ///< Whether a layer norm is folded into them.
  };
  struct Layer {
    Linear qkv, attentionOut, up, down;
  };
  using Attention = std::function<void(const nereid::Tensor &keys, const nereid::Tensor &values)>;

  Linear arrange(Checkpoint &checkpoint, const nereid::Tensor &weight, const nereid::Argument &bias,
                 const std::string &norm) const;
  void multiply(const Linear &linear, const nereid::Tensor &x, const nereid::Tensor &out,
                const nereid::Argument &epilogue = nereid::Constant::None()) const;
  void runLayers(const Batch &batch, const nereid::Tensor &x, const Attention &attend) const;
  void addToken(const Batch &batch, const nereid::ops::SampleOptions &sampling) const;

  nereid::Stream stream;
  Architecture sizes;
  nereid::DType dtype;
  nereid::Kernel arrangeWeights, linearKernel, attendPrompts, attendLast, embedPrompts, append;
  Array tokenTable, positionTable;
  Linear head;
  std::vector<Layer> layers;
};

} // namespace gpt2

#endif // GPT2_MODEL_H
