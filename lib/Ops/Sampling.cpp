// Sampling. Chunks and teams follow from the vocabulary alone, so a row's token doesn't depend on
// its batch.

#include "nereid/Sampling.h"

#include "Flatten.h"
#include "OperatorCall.h"
#include "Scratch.h"

#include <algorithm>
#include <limits>

namespace nereid::ops {
namespace {

/// A setting as sampling.py takes it: a number or a pointer, and a stride.
class RowSetting {
public:
  template <typename Number>
  RowSetting(const OperatorCall &op, const char *name, const Setting<Number> &setting,
             const Tensor &tokens, double most = std::numeric_limits<double>::infinity())
      : number(setting.number) {
    if (!setting.tensor) {
      if (!(setting.number >= 0 && setting.number <= most))
        op.refuse(Error::Kind::Value,
                  std::string(name) + (most == 1 ? " must be from 0 to 1" : " must be at least 0") +
                      ", not " + Constant(setting.number).str());
      return;
    }
    const Tensor &tensor = *setting.tensor;
    if constexpr (std::is_integral_v<Number>)
      op.requireIds(tensor, name);
    else
      op.requireData(name, tensor);
    if (tensor.elements() != tokens.elements() && tensor.elements() != 1)
      op.refuse(Error::Kind::Value, std::string(name) + " must have a value for each of " +
                                        std::to_string(tokens.elements()) +
                                        " rows, not the shape " + describe(tensor.shape()));
    op.requireApart("tokens", tokens, {&tensor});
    values = flatten(op.stream, tensor);
  }

  Tuple fields() const {
    return {values ? Argument(values->tensor) : number,
            values && values->size(0) > 1 ? values->stride(0) : 0};
  }

private:
  Argument number;
  std::optional<Staged> values;
};

} // namespace

void sample(const Stream &stream, const Tensor &logits, const Tensor &random, const Tensor &tokens,
            const SampleOptions &options) {
  if (tookForm(sample, stream, logits, random, tokens, options))
    return;
  static const TeamKernel summarize("sampling.py", "summarize_chunks");
  static const TeamKernel draw("sampling.py", "sample");
  constexpr std::int64_t kMostChunks = 1024, kLeastChunk = 32, kMostClasses = 1 << 26;
  OperatorCall op("sample", stream);
  op.requireData("the logits", logits);
  std::int64_t classes = logits.rank() > 0 ? logits.shape().back() : 0;
  if (classes < 1 || classes > kMostClasses)
    op.refuse(Error::Kind::Value, "the logits must end in 1 to " + std::to_string(kMostClasses) +
                                      " classes, but have the shape " + describe(logits.shape()));
  op.requireDType("tokens", tokens, DType::I64);
  op.requireOutput("tokens", tokens, logits.shape().first(logits.rank() - 1), {&logits, &random});
  std::int64_t rows = tokens.elements();
  bool isShared = random.rank() < 2;
  op.requireDType("random", random, DType::I64);
  op.requireOutput("random", random, isShared ? Sizes{2} : Sizes{rows, 2}, {&logits});
  RowSetting temperature(op, "temperature", options.temperature, tokens);
  RowSetting topK(op, "top_k", options.topK, tokens);
  RowSetting topP(op, "top_p", options.topP, tokens, 1), minP(op, "min_p", options.minP, tokens, 1);
  bool hasTopK = options.topK.tensor ||
                 (options.topK.number > 0 && (options.topK.number < classes || !op.mayAdapt));
  if (rows == 0)
    return op.finish();

  Staged matrix = flattenToRows(stream, logits);
  std::int64_t all = std::max(ceilPowerOfTwo(classes), kLeastChunk);
  std::int64_t chunk = std::max(all / kMostChunks, kLeastChunk), chunks = all / chunk;
  DType real = realOf(logits.dtype());
  Pointer peaks, masses, listed;
  Buffer memory = allocateParts(stream, {{&peaks, real, rows * chunks},
                                         {&masses, real, rows * chunks},
                                         {&listed, DType::I32, rows * chunks}});
  Tuple seeds{random, isShared ? 0 : 2};

  // The chunks of a turn, and a team in which each thread has 16 of their logits.
  auto turnOf = [&](std::int64_t usual) {
    std::int64_t block = std::clamp(usual, chunk, all);
    auto threads = std::clamp<std::int64_t>(block / 16, kWarpSize, kMaxThreadBlockSize);
    return std::pair(block / chunk, LaunchOptions{.threads = static_cast<int>(threads)});
  };
  auto [lines, team] = turnOf(2048);
  std::int64_t turns = divideUp(classes, lines * chunk);
  summarize.launch(stream, {rows * turns}, team, peaks, masses, matrix.tensor, matrix.stride(0),
                   matrix.stride(1), classes, temperature.fields(),
                   options.advance ? seeds : Tuple(), turns, chunks, chunk, lines);
  std::tie(lines, team) = turnOf(op.target->isGpu() ? 8192 : 1024);
  draw.launch(stream, {rows}, team, tokens, peaks, masses, listed, matrix.tensor, matrix.stride(0),
              matrix.stride(1), classes, temperature.fields(), hasTopK ? topK.fields() : Tuple(),
              topP.fields(), minP.fields(), seeds, int(options.advance), chunks, chunk, lines,
              std::min<std::int64_t>(16L * team.threads, 1024));
  op.finish();
}

} // namespace nereid::ops
