// Reads a model's folder as Hugging Face ships it: config.json and model.safetensors.

#ifndef GPT2_CHECKPOINT_H
#define GPT2_CHECKPOINT_H

#include "Array.h"

#include <filesystem>

namespace gpt2 {

struct Architecture {
  std::int64_t vocabulary, positions, layers, heads;
  std::int64_t width, hiddenWidth; ///< Of a token's vector, and of the middle of an MLP.
  double epsilon;                  ///< Of the layer norms.
  bool isTied;                     ///< Whether the tokens' table also gives the logits.

  std::int64_t headWidth() const { return width / heads; }
};

/// Throws if it isn't a model that the kernels compute.
Architecture readArchitecture(const std::filesystem::path &folder);

/// The floating-point tensors of a model, on a stream's device, as they are in the file.
class Checkpoint {
public:
  Checkpoint(const nereid::Stream &stream, const std::filesystem::path &folder);

  /// Hands over a tensor, which must have this shape. Names go without "transformer.".
  Array take(const std::string &name, nereid::Sizes shape);

private:
  void read(const nereid::Stream &stream);

  std::filesystem::path path;
  std::map<std::string, Array> tensors;
};

} // namespace gpt2

#endif // GPT2_CHECKPOINT_H
