#include "Options.h"

#include <algorithm>
#include <charconv>
#include <sstream>

namespace gpt2 {

const char *const kUsage = R"(usage: gpt2 FOLDER [OPTION...] PROMPT...
       gpt2 FOLDER [OPTION...] --save-pack FILE

Continues each prompt, and prints a line of new token ids for it. FOLDER has config.json and
model.safetensors. A PROMPT is token ids with commas between them, such as 464,3139,286.

  --tokens N        the tokens to add to each prompt (20)
  --temperature T   0 takes the likeliest token (0, or 1 with --top-k or --top-p)
  --top-k K         draws among the K likeliest
  --top-p P         draws among the fewest likeliest that reach this mass
  --seed N          for the draws (0)
  --device D        cpu, cuda or cuda:N (the first GPU, or else the CPU)
  --dtype T         f32, f16 or bf16, for the products and the activations (f32)
  --logits FILE     writes the logits of each new token, as raw f32 [tokens, prompts, vocabulary]
  --timing          prints times to standard error
  --kernels FILE    the kernels' source (kernels.py, where the program was built)
  --pack FILE       takes compiled kernels from a pack instead
  --save-pack FILE  writes a pack for this model, dtype and device, and for all prompts
  --target T        makes that pack for a target such as sm_90 instead, which needs no GPU
)";

template <typename Number>
static Number parseNumber(std::string_view text, const std::string &what) {
  Number number = 0;
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size())
    throw std::runtime_error("'" + std::string(text) + "' isn't valid as " + what);
  return number;
}

static Tokens parsePrompt(std::string text) {
  std::ranges::replace(text, ',', ' ');
  std::istringstream words(text);
  Tokens tokens;
  for (std::string word; words >> word;)
    tokens.push_back(parseNumber<std::int64_t>(word, "a token id"));
  return tokens;
}

static nereid::DType parseFloatType(const std::string &name) {
  if (name != "f32" && name != "f16" && name != "bf16")
    throw std::runtime_error("--dtype must be f32, f16 or bf16, not '" + name + "'");
  return *nereid::parseDType(name);
}

Options parseOptions(std::span<char *const> arguments) {
  Options options;
  std::optional<double> temperature;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    std::string word = arguments[i];
    auto value = [&]() -> std::string {
      if (++i == arguments.size())
        throw std::runtime_error(word + " needs a value");
      return arguments[i];
    };
    if (word == "--help")
      return {.help = true};
    if (word == "--tokens")
      options.newTokens = parseNumber<std::int64_t>(value(), word);
    else if (word == "--temperature")
      temperature = parseNumber<double>(value(), word);
    else if (word == "--top-k")
      options.sampling.topK = parseNumber<std::int64_t>(value(), word);
    else if (word == "--top-p")
      options.sampling.topP = parseNumber<double>(value(), word);
    else if (word == "--seed")
      options.seed = parseNumber<std::int64_t>(value(), word);
    else if (word == "--device")
      options.device = nereid::Device::parse(value());
    else if (word == "--dtype")
      options.dtype = parseFloatType(value());
    else if (word == "--logits")
      options.logits = value();
    else if (word == "--timing")
      options.timing = true;
    else if (word == "--kernels")
      options.kernels = value();
    else if (word == "--pack")
      options.pack = value();
    else if (word == "--save-pack")
      options.savePack = value();
    else if (word == "--target")
      options.target = value();
    else if (word.starts_with("--"))
      throw std::runtime_error("there is no option " + word + "; see --help");
    else if (options.folder.empty())
      options.folder = word;
    else
      options.prompts.push_back(parsePrompt(word));
  }
  bool narrows = options.sampling.topK.number != 0 || options.sampling.topP.number != 1;
  options.sampling.temperature = temperature.value_or(narrows ? 1 : 0);

  if (options.folder.empty() || options.prompts.empty() == options.savePack.empty())
    throw std::runtime_error("give a folder, and either prompts or --save-pack; see --help");
  if (!options.target.empty() && options.savePack.empty())
    throw std::runtime_error("--target needs --save-pack");
  if (options.newTokens < 1)
    throw std::runtime_error("--tokens must be at least 1");
  return options;
}

} // namespace gpt2
