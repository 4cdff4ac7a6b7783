#ifndef GPT2_OPTIONS_H
#define GPT2_OPTIONS_H

#include "Batch.h"

namespace gpt2 {

/// The command line. `kUsage` says what each part means.
struct Options {
  std::string folder;
  std::vector<Tokens> prompts;
  std::int64_t newTokens = 20, seed = 0;
  nereid::ops::SampleOptions sampling{.temperature = 0.0};
  std::optional<nereid::Device> device;
  nereid::DType dtype = nereid::DType::F32;
  std::string logits, kernels = GPT2_KERNELS, pack, savePack, target;
  bool timing = false, help = false;
};

extern const char *const kUsage;

Options parseOptions(std::span<char *const> arguments);

} // namespace gpt2

#endif // GPT2_OPTIONS_H
