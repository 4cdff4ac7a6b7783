#include "Checkpoint.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <bit>
#include <fstream>

namespace gpt2 {

using nereid::DType;
using nlohmann::json;

static void require(bool condition, const std::string &complaint) {
  if (!condition)
    throw std::runtime_error(complaint);
}

static std::ifstream openFile(const std::filesystem::path &path) {
  std::ifstream file(path, std::ios::binary);
  require(file.is_open(), "the file can't be opened");
  return file;
}

static std::string describe(nereid::Sizes shape) {
  return json(std::vector(shape.begin(), shape.end())).dump();
}

Architecture readArchitecture(const std::filesystem::path &folder) try {
  json config = json::parse(openFile(folder / "config.json"));
  auto size = [&](const std::string &key) {
    const json &value = config.at(key);
    require(value.is_number_integer() && value >= 1 && value <= 1 << 20,
            key + " must be from 1 to 2^20, not " + value.dump());
    return value.get<std::int64_t>();
  };
  const json expected = {{"model_type", "gpt2"},
                         {"activation_function", "gelu_new"},
                         {"scale_attn_weights", true},
                         {"scale_attn_by_inverse_layer_idx", false}};
  for (const auto &[key, value] : expected.items())
    require(config.value(key, value) == value, key + " must be " + value.dump());

  Architecture model{
      .vocabulary = size("vocab_size"),
      .positions = size("n_positions"),
      .layers = size("n_layer"),
      .heads = size("n_head"),
      .width = size("n_embd"),
      .hiddenWidth = config["n_inner"].is_null() ? 4 * size("n_embd") : size("n_inner"),
      .epsilon = config.value("layer_norm_epsilon", 1e-5),
      .isTied = config.value("tie_word_embeddings", true),
  };
  require(model.width % model.heads == 0 && std::has_single_bit(std::uint64_t(model.headWidth())),
          "n_embd must be n_head times a power of two");
  return model;
} catch (const std::exception &error) {
  throw std::runtime_error((folder / "config.json").string() + ": " + error.what());
}

Checkpoint::Checkpoint(const nereid::Stream &stream, const std::filesystem::path &folder)
    : path(folder / "model.safetensors") {
  try {
    read(stream);
  } catch (const std::exception &error) {
    throw std::runtime_error(path.string() + ": " + error.what());
  }
}

// The file has the length of a header, then that header in JSON, and then the data.
void Checkpoint::read(const nereid::Stream &stream) {
  std::ifstream file = openFile(path);
  std::uint64_t fileBytes = std::filesystem::file_size(path), headerBytes = 0;
  file.read(reinterpret_cast<char *>(&headerBytes), sizeof headerBytes);
  require(file && headerBytes <= fileBytes - sizeof headerBytes,
          "the file is truncated, or isn't in the safetensors format");
  std::string bytes(headerBytes, '\0');
  file.read(bytes.data(), bytes.size());
  const json header = json::parse(bytes);
  std::uint64_t dataStart = sizeof headerBytes + headerBytes;

  const std::map<std::string, DType> dtypes{
      {"F32", DType::F32}, {"F16", DType::F16}, {"BF16", DType::BF16}};
  for (const auto &[name, entry] : header.items()) {
    if (name == "__metadata__")
      continue;
    auto [begin, end] = entry.at("data_offsets").get<std::array<std::uint64_t, 2>>();
    require(begin <= end && end <= fileBytes - dataStart,
            "the file is truncated: it doesn't hold all of " + name);
    auto dtype = dtypes.find(entry.at("dtype").get<std::string>());
    if (dtype == dtypes.end())
      continue; // Some checkpoints also hold the causal masks, as bools.

    auto shape = entry.at("shape").get<std::vector<std::int64_t>>();
    // A double can't overflow into the right answer.
    double needed = std::accumulate(shape.begin(), shape.end(), double(sizeOf(dtype->second)),
                                    std::multiplies());
    require(needed == double(end - begin), name + " has " + std::to_string(end - begin) +
                                               " bytes, which don't suit its shape " +
                                               describe(shape));
    bytes.resize(end - begin);
    file.seekg(dataStart + begin).read(bytes.data(), bytes.size());
    require(file.good(), name + " can't be read");

    Array tensor(stream, dtype->second, shape);
    stream.copy(tensor.data(), bytes.data(), bytes.size());
    stream.synchronize();
    constexpr std::string_view kPrefix = "transformer.";
    tensors.emplace(name.substr(name.starts_with(kPrefix) ? kPrefix.size() : 0), std::move(tensor));
  }
}

Array Checkpoint::take(const std::string &name, nereid::Sizes shape) {
  auto entry = tensors.extract(name);
  require(!entry.empty(), path.string() + " has no tensor " + name + " in f32, f16 or bf16");
  require(std::ranges::equal(entry.mapped().shape(), shape),
          path.string() + ": " + name + " has the shape " + describe(entry.mapped().shape()) +
              ", but config.json needs " + describe(shape));
  return std::move(entry.mapped());
}

} // namespace gpt2
