// The operators of bags, for nereid/torch/_bag_operators.py.

#include "nereid/Bags.h"

#include "Operands.h"

#include <nanobind/stl/vector.h>

#include <map>
#include <mutex>

namespace nereid::python {
namespace {

/// They are kept for good, since a graph may hold their directory.
const ops::Tables *tablesFor(const Stream &stream, const std::vector<std::int64_t> &sizes) {
  static std::mutex mutex;
  static auto &known =
      *new std::map<std::pair<std::string, std::vector<std::int64_t>>, ops::Tables>;
  if (sizes.empty())
    return nullptr;
  std::scoped_lock lock(mutex);
  std::pair key(stream.device().str(), sizes);
  if (auto found = known.find(key); found != known.end())
    return &found->second;
  std::vector<ops::TableShape> shapes;
  for (std::size_t i = 1; i < sizes.size(); i += 2)
    shapes.push_back({sizes[i - 1], sizes[i]});
  return &known.try_emplace(key, Stream(stream.device(), stream.handle()), shapes).first->second;
}

/// From `(ids, offsets, weights, choices)` and the `Options` of Python.
struct BagCall {
  BagCall(const nb::tuple &batch, const nb::tuple &given)
      : bags{.ids = operands(batch[0]),
             .offsets = operands.orNone(batch[1]),
             .includeLastOffset = bool(nb::bool_(given[1])),
             .mode = static_cast<ops::Pooling>(std::clamp(toInt("mode", given[0]), 0, 2)),
             .weights = operands.orNone(batch[2]),
             .choices = operands.orNone(batch[3])},
        options(embeddingOptions(given[2], given[3], given[4], given[5])),
        shapes(nb::cast<std::vector<std::int64_t>>(given[7])) {
    options.bits = toInt("bits", given[6]);
  }

  template <typename Work, typename... Objects>
  auto run(Work work, Objects... objects) {
    return operands.run(
        [&](const Stream &stream, const auto &...views) {
          bags.tables = tablesFor(stream, shapes);
          return work(stream, views...);
        },
        objects...);
  }

  Operands operands;
  ops::Bags bags;
  ops::EmbeddingOptions options;
  std::vector<std::int64_t> shapes;
};

} // namespace

void bindBags(nb::module_ &module) {
  using nb::handle;
  using In = const Tensor &;
  using Tuple = const nb::tuple &;
  define<4>(module, "embedding_bag", [](handle table, handle output, Tuple batch, Tuple options) {
    BagCall call(batch, options);
    call.run([&](const Stream &stream, In from,
                 In to) { ops::embeddingBag(stream, from, call.bags, to, call.options); },
             table, output);
  });
  define<4>(module, "embedding_bag_backward",
            [](handle grad, handle tableGrad, Tuple batch, Tuple options) {
              BagCall call(batch, options);
              call.run(
                  [&](const Stream &stream, In from, In to) {
                    ops::embeddingBagBackward(stream, from, call.bags, to, call.options);
                  },
                  grad, tableGrad);
            });
  define<6>(
      module, "embedding_bag_backward_sparse",
      [](handle grad, std::int64_t height, handle rows, handle values, Tuple batch, Tuple options) {
        BagCall call(batch, options);
        return call.run(
            [&](const Stream &stream, In from, auto &&...entries) {
              return ops::embeddingBagBackwardSparse(stream, from, call.bags, height, entries...,
                                                     call.options);
            },
            grad, rows, values);
      });
  define<5>(module, "embedding_bag_weights_backward",
            [](handle table, handle grad, handle weightsGrad, Tuple batch, Tuple options) {
              BagCall call(batch, options);
              call.run(
                  [&](const Stream &stream, In rows, In from, In to) {
                    ops::embeddingBagWeightsBackward(stream, rows, from, call.bags, to,
                                                     call.options);
                  },
                  table, grad, weightsGrad);
            });
  define<8>(module, "embedding_bag_step",
            [](handle table, handle grad, handle rate, handle state, double epsilon, handle seed,
               Tuple batch, Tuple options) {
              BagCall call(batch, options);
              ops::Step step{nb::isinstance<nb::float_>(rate)
                                 ? ops::Setting(nb::cast<double>(rate))
                                 : ops::Setting<double>(call.operands(rate)),
                             call.operands.orNone(state), epsilon, call.operands.orNone(seed)};
              call.run(
                  [&](const Stream &stream, In rows, In from) {
                    ops::embeddingBagStep(stream, rows, from, call.bags, step, call.options);
                  },
                  table, grad);
            });
}

} // namespace nereid::python
