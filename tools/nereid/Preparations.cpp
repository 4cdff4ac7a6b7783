// The usual calls of the operators, which `nereid pack --operator` compiles.

#include "Preparations.h"

#include "CommandLine.h"
#include "nereid/Nereid.h"

#include <algorithm>

namespace nereid::tools {
namespace {

/// Makes the tensors of one call, in a stream that gives them no memory.
struct Operands {
  static constexpr std::int64_t kRows = 4096;

  Tensor make(DType type, Sizes shape) const {
    Tensor layout(this, type, stream.device(), shape);
    return Buffer(stream, layout.extent().bytes()).view(type, shape);
  }
  Tensor rows() const { return make(dtype, {kRows, width}); }
  Tensor ids() const { return make(idType, {kRows}); }
  Tensor reals(Sizes shape) const { return make(dtype == DType::F64 ? dtype : DType::F32, shape); }
  std::vector<ops::Bags> bags() const {
    return {{.ids = ids(), .offsets = ids(), .mode = ops::Pooling::Sum},
            {.ids = ids(), .offsets = ids(), .mode = ops::Pooling::Mean}};
  }

  const Stream &stream;
  DType dtype, idType;
  std::int64_t width;
};

void prepareLosses(const Operands &x, bool backward) {
  Tensor saved = x.reals({Operands::kRows + 1, 4});
  for (auto reduction : {ops::Reduction::Mean, ops::Reduction::Sum, ops::Reduction::None}) {
    for (DType type : {saved.dtype(), x.dtype}) {
      Tensor loss =
          reduction == ops::Reduction::None ? x.make(type, {Operands::kRows}) : x.make(type, {});
      if (backward)
        ops::crossEntropyBackward(x.stream, x.rows(), x.ids(), saved, loss, x.rows(),
                                  {.reduction = reduction});
      else
        ops::crossEntropy(x.stream, x.rows(), x.ids(), loss, saved, {.reduction = reduction});
    }
  }
}

void prepareSampling(const Operands &x) {
  for (std::int64_t topK : {0, 1})
    ops::sample(x.stream, x.rows(), x.make(DType::I64, {2}), x.make(DType::I64, {Operands::kRows}),
                {.topK = topK});
}

using Use = void (*)(const Operands &);
const std::vector<std::pair<std::string_view, Use>> kOperators = {
    {"softmax", [](const Operands &x) { ops::softmax(x.stream, x.rows(), x.rows()); }},
    {"log_softmax",
     [](const Operands &x) { ops::softmax(x.stream, x.rows(), x.rows(), {.log = true}); }},
    {"softmax_backward",
     [](const Operands &x) { ops::softmaxBackward(x.stream, x.rows(), x.rows(), x.rows()); }},
    {"log_softmax_backward",
     [](const Operands &x) {
       ops::softmaxBackward(x.stream, x.rows(), x.rows(), x.rows(), {.log = true});
     }},
    {"embedding", [](const Operands &x) { ops::embedding(x.stream, x.rows(), x.ids(), x.rows()); }},
    {"embedding_backward",
     [](const Operands &x) { ops::embeddingBackward(x.stream, x.rows(), x.ids(), x.rows()); }},
    {"embedding_bag",
     [](const Operands &x) {
       for (const ops::Bags &bags : x.bags())
         ops::embeddingBag(x.stream, x.rows(), bags, x.rows());
     }},
    {"embedding_bag_backward",
     [](const Operands &x) {
       for (const ops::Bags &bags : x.bags())
         ops::embeddingBagBackward(x.stream, x.rows(), bags, x.rows());
     }},
    {"cross_entropy", [](const Operands &x) { prepareLosses(x, /*backward=*/false); }},
    {"cross_entropy_backward", [](const Operands &x) { prepareLosses(x, /*backward=*/true); }},
    {"sample", prepareSampling},
};

} // namespace

std::string listOperators() {
  std::string list;
  for (const auto &[name, use] : kOperators)
    list += (list.empty() ? "" : ", ") + std::string(name);
  return list;
}

void prepareOperator(const Stream &stream, const std::string &text) {
  std::vector<std::string> parts = split(text, ':');
  std::vector<std::string> widths = split(parts.back(), '-');
  auto least = parseNumber<std::int64_t>(widths.front());
  auto most = parseNumber<std::int64_t>(widths.back());
  std::optional<DType> dtype = parts.size() == 3 ? parseDType(parts[1]) : std::nullopt;
  if (!dtype || !least || !most || widths.size() > 2)
    throw UsageError("--operator takes NAME:TYPE:WIDTHS, as in softmax:bf16:1-4096, not '" + text +
                     "'");
  auto found = std::ranges::find(kOperators, parts[0], &std::pair<std::string_view, Use>::first);
  if (found == kOperators.end())
    throw UsageError("unknown operator '" + parts[0] + "'; the operators are " + listOperators());
  ops::prepare(stream, *least, *most, [&](const Stream &preparing, std::int64_t width) {
    for (DType idType : {DType::I64, DType::I32})
      found->second({preparing, *dtype, idType, width});
  });
}

} // namespace nereid::tools
