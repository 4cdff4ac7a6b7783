#include "Service.h"

#include <deque>

namespace nereid::test {

std::string fileOf(const std::string &name) {
  const char *folder = std::getenv("NEREID_TEST_PACKS");
  REQUIRE(folder);
  return std::string(folder) + "/" + name;
}

Doubles serve(const Stream &stream, Request request) {
  auto [rows, width, first] = request;
  constexpr std::int64_t kTable = 300;
  RealArray data(stream, randomDoubles(first + (rows + kTable) * width));
  Tensor x = data.tensor({rows, width}, {}, first);
  Tensor table = data.tensor({kTable, width}, {}, first + rows * width);
  Integers named(rows), starts((rows + 2) / 3);
  for (std::int64_t i = 0; i < rows; ++i) {
    named[i] = i * i % 61;
    starts[i / 3] = i / 3 * 3;
  }
  Array ids(stream, named), offsets(stream, starts), random(stream, Integers{1, 2});
  auto bagCount = std::ssize(starts);

  std::deque<RealArray> results;
  auto result = [&](std::int64_t height, std::int64_t columns, DType dtype = DType::F32) {
    return results.emplace_back(stream, Doubles(height * columns), dtype).tensor({height, columns});
  };
  Tensor weights = result(rows, width);
  ops::softmax(stream, x, weights);
  ops::softmaxBackward(stream, weights, x, result(rows, width));
  ops::softmax(stream, table.transpose(0, 1), result(width, kTable), {.dim = 0, .log = true});

  ops::softmax(stream, x.transpose(0, 1), result(width, rows), {.dim = 0});
  // With two rows or more, no view merges its first two axes.
  Tensor gapped =
      data.tensor({std::min<std::int64_t>(rows / 8 + 1, 3), 2, width}, {3 * width, width, 1});
  ops::softmax(stream, gapped, result(2 * gapped.shape()[0], width).reshape(gapped.shape()));

  Array listed(stream, Integers(rows));
  ops::embedding(stream, table, ids.tensor(), result(rows, width));
  ops::embedding(stream, table, ids.tensor(), result(rows, width, DType::F64));
  ops::embeddingBackward(stream, x, ids.tensor(), result(kTable, width));
  ops::embeddingBackwardSparse(stream, x, ids.tensor(), kTable, listed.tensor(),
                               result(rows, width));

  ops::Bags bags{.ids = ids.tensor(), .offsets = offsets.tensor(), .mode = ops::Pooling::Sum};
  Tensor pooled = result(bagCount, width);
  ops::embeddingBag(stream, table, bags, pooled);
  ops::embeddingBagBackward(stream, pooled, bags, result(kTable, width));
  ops::embeddingBagBackwardSparse(stream, pooled, bags, kTable, listed.tensor(),
                                  result(rows, width));
  ops::embeddingBagWeightsBackward(stream, table, pooled, bags, result(1, rows).select(0, 0));
  ops::embeddingBagStep(stream, result(kTable, width), pooled, bags,
                        {.rate = 0.5, .state = result(1, kTable).select(0, 0)});

  RealArray kept(stream, Doubles(4 * rows + 4));
  Tensor saved = kept.tensor({rows + 1, 4}), loss = result(1, 1).reshape({});
  ops::crossEntropy(stream, x, ids.tensor(), loss, saved);
  ops::crossEntropyBackward(stream, x, ids.tensor(), saved, loss, result(rows, width));
  loss = result(1, 1).reshape({});
  ops::linearCrossEntropy(stream, x, table, ids.tensor(), loss, saved);
  ops::linearCrossEntropyBackward(stream, x, table, ids.tensor(), saved, loss, result(rows, width),
                                  result(kTable, width));

  Array drawn(stream, Integers(rows));
  ops::sample(stream, x, random.tensor(), drawn.tensor(), {.temperature = 0, .topK = 80});

  Integers tokens = drawn.read();
  Doubles all(tokens.begin(), tokens.end());
  for (const RealArray &some : results)
    std::ranges::copy(some.read(), std::back_inserter(all));
  return all;
}

} // namespace nereid::test
