// Counting bad ids, in place of raising them.

#include "RealArray.h"

using namespace nereid;
using namespace nereid::test;

TEST_CASE("each operator counts each bad id once, and raises none", "[faults]") {
  Stream plain(GENERATE(devices()));
  // Wide rows have several programs, and so do long bags and many ids.
  auto [width, count] = GENERATE(table<std::int64_t, std::int64_t>({{3, 40}, {700, 1300}}));
  CAPTURE(width, count);
  constexpr std::int64_t kRows = 10;
  Integers wanted(count);
  std::int64_t bad = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    wanted[i] = i % 13 == 0 ? -1 - i : i % 17 == 0 ? kRows : i % kRows;
    bad += wanted[i] < 0 || wanted[i] == kRows;
  }
  Array counter(plain, Integers{5}), ids(plain, wanted), offsets(plain, Integers{0, 2, 2});
  Stream stream = plain.countingBadIds(counter.tensor());
  RealArray table(plain, Doubles(kRows * width, 1)), rows(plain, Doubles(count * width, 1));
  RealArray wider(plain, Doubles(count * width), DType::F64);
  Tensor weights = table.tensor({kRows, width}), each = rows.tensor({count, width});
  std::int64_t total = 5;
  auto checkAdded = [&](std::int64_t more) { CHECK(counter.read()[0] == (total += more)); };

  ops::embedding(stream, weights, ids.tensor(), each);
  checkAdded(bad);
  CHECK(rows.read()[0] == 0);
  CHECK(rows.read()[width] == 1);
  ops::embedding(stream, weights, ids.tensor(), wider.tensor({count, width}));
  checkAdded(bad);
  ops::embeddingBackward(stream, each, ids.tensor(), weights);
  checkAdded(bad);
  Array listed(plain, Integers(count));
  RealArray values(plain, Doubles(count * width));
  CHECK(ops::embeddingBackwardSparse(stream, each, ids.tensor(), kRows, listed.tensor(),
                                     values.tensor({count, width})) == count - bad);
  checkAdded(bad);

  ops::Bags bags{.ids = ids.tensor(), .offsets = offsets.tensor()};
  Tensor pooled = rows.tensor({3, width});
  ops::embeddingBag(stream, weights, bags, pooled);
  checkAdded(bad);
  ops::embeddingBagStep(stream, weights, pooled, bags, {.rate = 0.5});
  checkAdded(bad);
  // The first bag doesn't start at 0, and the second ends before it starts. No bad id is in the
  // last.
  Array badOffsets(plain, Integers{1, count, count - 1}), zeros(plain, Integers(count));
  bags = {.ids = zeros.tensor(), .offsets = badOffsets.tensor()};
  ops::embeddingBag(stream, weights, bags, pooled);
  checkAdded(2);
  ops::embeddingBagBackward(stream, pooled, bags, weights);
  checkAdded(2);

  RealArray loss(plain, {0}), saved(plain, Doubles(4 * (count + 1)));
  ops::crossEntropy(stream, rows.tensor({count, kRows}, {0, 1}), ids.tensor(), loss.tensor({}),
                    saved.tensor({count + 1, 4}), {.ignoreIndex = -1});
  checkAdded(bad - 1);

  checkError(
      [&] {
        ops::embedding(plain, weights, ids.tensor(), each);
        plain.synchronize();
      },
      Error::Kind::Index, {"outside a table"});
  checkAdded(0);
}

TEST_CASE("a graph counts bad ids in each launch", "[faults]") {
  OwnedStream owned(GENERATE(devices()));
  Array counter(owned, Integers{0}), ids(owned, Integers{0, 7, 9});
  RealArray table(owned, {1, 2}), out(owned, Doubles(3));
  Stream stream = owned.countingBadIds(counter.tensor());
  Graph graph = Graph::capture(stream, [&] {
    ops::embedding(stream, table.tensor({2, 1}), ids.tensor(), out.tensor({3, 1}));
  });
  graph.launch(owned);
  graph.launch(owned);
  CHECK(counter.read()[0] == 4);
  checkError([&] { owned.countingBadIds(ids.tensor()); }, Error::Kind::Value, {"one i64"});
}
