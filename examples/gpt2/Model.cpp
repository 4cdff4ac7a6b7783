#include "Model.h"

#include <bit>

namespace gpt2 {

using nereid::Argument, nereid::Constant, nereid::DType, nereid::Tensor;

static std::int64_t divideUp(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

/// A program's part of a product: its rows and columns, and the inputs of one turn.
struct Blocks {
  std::int64_t rows, columns, step;
};

// With few rows, the time goes to fetching the weights, so narrow blocks spread that over the whole
// GPU. Only the class of `rows` counts, since a pack must hold each choice.
static Blocks blocksFor(std::int64_t rows, std::int64_t outputs, std::int64_t inputs, DType dtype) {
  auto perLine = static_cast<std::int64_t>(128 / sizeOf(dtype));
  if (rows <= 2)
    return {1, 4, static_cast<std::int64_t>(std::bit_ceil(std::uint64_t(inputs)))};
  if (rows <= 64)
    return outputs > 16384 ? Blocks{16, 128, perLine} : Blocks{16, 32, 2 * perLine};
  return {dtype == DType::F32 ? 32 : 64, 64, perLine};
}

Model::Model(const nereid::Stream &stream, const nereid::Module &kernels, const Architecture &sizes,
             Checkpoint checkpoint, DType dtype)
    : stream(stream), sizes(sizes), dtype(dtype), arrangeWeights(kernels.kernel("arrange_weights")),
      linearKernel(kernels.kernel("linear")), attendPrompts(kernels.kernel("attend_prompts")),
      attendLast(kernels.kernel("attend_last")), embedPrompts(kernels.kernel("embed_prompts")),
      append(kernels.kernel("append")),
      tokenTable(checkpoint.take("wte.weight", {sizes.vocabulary, sizes.width})),
      positionTable(checkpoint.take("wpe.weight", {sizes.positions, sizes.width})),
      head(sizes.isTied ? arrange(checkpoint, tokenTable, Constant::None(), "ln_f")
                        : arrange(checkpoint, checkpoint.take("lm_head.weight", tokenTable.shape()),
                                  Constant::None(), "ln_f")) {
  for (std::int64_t i = 0; i < sizes.layers; ++i) {
    std::string layer = "h." + std::to_string(i) + ".";
    auto load = [&](const std::string &name, std::int64_t inputs, std::int64_t outputs,
                    const std::string &norm = "") {
      Array weight = checkpoint.take(layer + name + ".weight", {inputs, outputs});
      Array bias = checkpoint.take(layer + name + ".bias", {outputs});
      return arrange(checkpoint, weight.transpose(0, 1), bias, norm);
    };
    layers.push_back({.qkv = load("attn.c_attn", sizes.width, 3 * sizes.width, layer + "ln_1"),
                      .attentionOut = load("attn.c_proj", sizes.width, sizes.width),
                      .up = load("mlp.c_fc", sizes.width, sizes.hiddenWidth, layer + "ln_2"),
                      .down = load("mlp.c_proj", sizes.hiddenWidth, sizes.width)});
  }
}

/// `weight` is `[outputs, inputs]`, with any strides. `norm` names the layer norm ahead, if any.
Model::Linear Model::arrange(Checkpoint &checkpoint, const Tensor &weight, const Argument &bias,
                             const std::string &norm) const {
  constexpr int kColumns = 8;
  std::int64_t outputs = weight.shape()[0], inputs = weight.shape()[1];
  Linear linear{Array(stream, dtype, weight.shape()), Array(stream, DType::F32, {outputs}),
                !norm.empty()};
  std::optional<Array> gain, shift;
  if (linear.hasNorm) {
    gain = checkpoint.take(norm + ".weight", {inputs});
    shift = checkpoint.take(norm + ".bias", {inputs});
  }
  arrangeWeights.launchNamed(stream, {divideUp(outputs, kColumns)},
                             {{"source", weight},
                              {"output_stride", weight.strides()[0]},
                              {"input_stride", weight.strides()[1]},
                              {"source_bias", bias},
                              {"gain", gain ? Argument(*gain) : Constant::None()},
                              {"shift", shift ? Argument(*shift) : Constant::None()},
                              {"weight", linear.weight},
                              {"bias", linear.bias},
                              {"INPUTS", inputs},
                              {"OUTPUTS", outputs},
                              {"COLUMNS", kColumns}});
  return linear;
}

void Model::multiply(const Linear &linear, const Tensor &x, const Tensor &out,
                     const Argument &epilogue) const {
  std::int64_t rows = x.shape()[0], inputs = x.shape()[1], outputs = out.shape()[1];
  Blocks blocks = blocksFor(rows, outputs, inputs, dtype);
  linearKernel.launchNamed(
      stream, {divideUp(rows, blocks.rows), divideUp(outputs, blocks.columns)},
      {{"x", x},
       {"weight", linear.weight},
       {"bias", linear.bias},
       {"out", out},
       {"rows", rows},
       {"out_stride", out.strides()[0]},
       {"epsilon", linear.hasNorm ? Argument(sizes.epsilon) : Constant::None()},
       {"INPUTS", inputs},
       {"OUTPUTS", outputs},
       {"EPILOGUE", epilogue},
       {"ROWS", blocks.rows},
       {"COLUMNS", blocks.columns},
       {"STEP", blocks.step}});
}

/// `attend` gets a layer's caches. It reads `batch.qkv`, and writes `batch.attended`.
void Model::runLayers(const Batch &batch, const Tensor &x, const Attention &attend) const {
  std::int64_t rows = x.shape()[0];
  Tensor qkv = batch.qkv.slice(0, 0, rows), attended = batch.attended.slice(0, 0, rows),
         hidden = batch.hidden.slice(0, 0, rows);
  for (std::int64_t i = 0; i < sizes.layers; ++i) {
    Tensor cache = batch.cache.select(0, i);
    multiply(layers[i].qkv, x, qkv);
    attend(cache.select(0, 0), cache.select(0, 1));
    multiply(layers[i].attentionOut, attended, x, "add");
    multiply(layers[i].up, x, hidden, "gelu");
    multiply(layers[i].down, hidden, x, "add");
  }
}

void Model::addToken(const Batch &batch, const nereid::ops::SampleOptions &sampling) const {
  multiply(head, batch.lastVectors, batch.logits);
  nereid::ops::sample(stream, batch.logits, batch.random, batch.chosen, sampling);
  append.launchNamed(stream, {batch.sequences},
                     {{"x", batch.lastVectors},
                      {"token_table", tokenTable},
                      {"position_table", positionTable},
                      {"text", batch.text},
                      {"tokens", batch.chosen},
                      {"lengths", batch.lengths},
                      {"capacity", batch.capacity},
                      {"WIDTH", sizes.width}});
}

void Model::prefill(const Batch &batch, const nereid::ops::SampleOptions &sampling) const {
  constexpr int kOwn = 64;
  embedPrompts.launchNamed(stream, {batch.longest, batch.sequences},
                           {{"x", batch.promptVectors},
                            {"token_table", tokenTable},
                            {"position_table", positionTable},
                            {"text", batch.text},
                            {"starts", batch.starts},
                            {"lengths", batch.lengths},
                            {"capacity", batch.capacity},
                            {"WIDTH", sizes.width}});
  runLayers(batch, batch.promptVectors, [&](const Tensor &keys, const Tensor &values) {
    attendPrompts.launchNamed(stream, {divideUp(batch.longest, kOwn), sizes.heads, batch.sequences},
                              {{"qkv", batch.qkv},
                               {"key_cache", keys},
                               {"value_cache", values},
                               {"out", batch.attended},
                               {"starts", batch.starts},
                               {"lengths", batch.lengths},
                               {"capacity", batch.capacity},
                               {"HEADS", sizes.heads},
                               {"HEAD", sizes.headWidth()},
                               {"OWN", kOwn},
                               {"STEP", 32}});
  });
  // Only each prompt's last row needs logits.
  nereid::ops::embedding(stream, batch.promptVectors, batch.lasts, batch.lastVectors);
  addToken(batch, sampling);
}

void Model::step(const Batch &batch, const nereid::ops::SampleOptions &sampling) const {
  runLayers(batch, batch.lastVectors, [&](const Tensor &keys, const Tensor &values) {
    attendLast.launchNamed(stream, {sizes.heads, batch.sequences},
                           {{"qkv", batch.qkv},
                            {"key_cache", keys},
                            {"value_cache", values},
                            {"out", batch.attended},
                            {"lengths", batch.lengths},
                            {"capacity", batch.capacity},
                            {"HEADS", sizes.heads},
                            {"HEAD", sizes.headWidth()},
                            {"STEP", 128}});
  });
  addToken(batch, sampling);
}

} // namespace gpt2
