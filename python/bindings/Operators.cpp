// Softmax, embedding, sampling and the count of bad ids, for nereid.torch.

#include "Operands.h"
#include "nereid/Sampling.h"

namespace nereid::python {
namespace {

using nb::handle;

void bindSoftmax(nb::module_ &module) {
  define<4>(module, "softmax", [](handle input, handle output, handle dim, bool log) {
    ops::SoftmaxOptions options = {toInt("dim", dim), log};
    Operands().run([&](auto &&...all) { ops::softmax(all..., options); }, input, output);
  });
  define<5>(module, "softmax_backward",
            [](handle output, handle outputGrad, handle inputGrad, handle dim, bool log) {
              ops::SoftmaxOptions options = {toInt("dim", dim), log};
              Operands().run([&](auto &&...all) { ops::softmaxBackward(all..., options); }, output,
                             outputGrad, inputGrad);
            });
}

void bindEmbedding(nb::module_ &module) {
  define<7>(
      module, "embedding",
      [](handle table, handle ids, handle output, handle padding, handle firstRow, handle totalRows,
         handle bits) {
        ops::EmbeddingOptions options = embeddingOptions(padding, Py_False, firstRow, totalRows);
        options.bits = toInt("bits", bits);
        Operands().run([&](auto &&...all) { ops::embedding(all..., options); }, table, ids, output);
      });
  define<7>(
      module, "embedding_renorm",
      [](handle table, handle ids, double maxNorm, double normType, handle padding, handle firstRow,
         handle totalRows) {
        ops::EmbeddingOptions options = embeddingOptions(padding, Py_False, firstRow, totalRows);
        options.maxNorm = maxNorm;
        options.normType = normType;
        Operands().run([&](auto &&...all) { ops::embeddingRenorm(all..., options); }, table, ids);
      });
  define<7>(module, "embedding_backward",
            [](handle grad, handle ids, handle tableGrad, handle padding, handle scale,
               handle firstRow, handle totalRows) {
              ops::EmbeddingOptions options = embeddingOptions(padding, scale, firstRow, totalRows);
              Operands().run([&](auto &&...all) { ops::embeddingBackward(all..., options); }, grad,
                             ids, tableGrad);
            });
  define<9>(module, "embedding_backward_sparse",
            [](handle grad, handle ids, handle rows, handle values, std::int64_t height,
               handle padding, handle scale, handle firstRow, handle totalRows) {
              ops::EmbeddingOptions options = embeddingOptions(padding, scale, firstRow, totalRows);
              return Operands().run(
                  [&](const Stream &stream, const Tensor &gradView, const Tensor &idsView,
                      auto &&...entries) {
                    return ops::embeddingBackwardSparse(stream, gradView, idsView, height,
                                                        entries..., options);
                  },
                  grad, ids, rows, values);
            });
}

/// `given` has a tensor or None for each setting, and then a number for each.
void bindSampling(nb::module_ &module) {
  define<4>(
      module, "sample", [](handle logits, handle random, handle tokens, const nb::tuple &given) {
        Operands operands;
        auto setting = [&]<typename Number>(Number number, handle tensor) {
          return tensor.is_none() ? ops::Setting(number) : ops::Setting<Number>(operands(tensor));
        };
        ops::SampleOptions options{setting(nb::cast<double>(given[4]), given[0]),
                                   setting(toInteger("top_k", given[5]), given[1]),
                                   setting(nb::cast<double>(given[6]), given[2]),
                                   setting(nb::cast<double>(given[7]), given[3]),
                                   /*advance=*/false};
        operands.run([&](auto &&...all) { ops::sample(all..., options); }, logits, random, tokens);
      });
}

} // namespace

void bindOperators(nb::module_ &module) {
  bindSoftmax(module);
  bindEmbedding(module);
  bindSampling(module);
  define<1>(module, "count_bad_ids", [](handle given) {
    std::optional<Tensor> counter = Operands().orNone(given);
    if (counter)
      withTorchErrors([&] { return Stream(counter->device()).countingBadIds(*counter); });
    Operands::badIds = counter;
  });
}

} // namespace nereid::python
