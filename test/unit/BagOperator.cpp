// Bags from C++. test/python/test_torch_bags.py covers their shapes and options.

#include "RealArray.h"

using namespace nereid;
using namespace nereid::test;

TEST_CASE("several tables are pooled side by side, and learn in place", "[bags]") {
  Stream stream(GENERATE(devices()));
  const ops::TableShape shapes[] = {{3, 2}, {2, 1}};
  ops::Tables tables(stream, shapes);
  REQUIRE(std::tuple(tables.rows(), tables.width(), tables.elements()) == std::tuple(5, 3, 8));
  RealArray weights(stream, {1, 2, 3, 4, 5, 6, 10, 20}), pooled(stream, Doubles(6, 77));
  Array<std::int32_t> ids(stream, {2, 0, 2, 1, 0, 1}), offsets(stream, {0, 3, 3, 4});
  ops::Bags bags{.ids = ids.tensor(),
                 .offsets = offsets.tensor(),
                 .mode = ops::Pooling::Sum,
                 .tables = &tables};
  ops::embeddingBag(stream, weights.tensor({8}), bags, pooled.tensor({2, 3}));
  CHECK(pooled.read() == Doubles{11, 14, 20, 0, 0, 30});

  RealArray grad(stream, {1, 7, 3, 9, 9, 4}), state(stream, Doubles(5));
  ops::embeddingBagStep(stream, weights.tensor({8}), grad.tensor({2, 3}), bags, {.rate = 0.5});
  CHECK(weights.read() == Doubles{0.5, -1.5, 3, 4, 4, -1, 8, 16.5});
  ops::embeddingBagStep(stream, weights.tensor({8}), grad.tensor({2, 3}), bags,
                        {.rate = 1, .state = state.tensor({5})});
  CHECK(state.read() == Doubles{25, 0, 100, 16, 49});
}

TEST_CASE("a row shard's maximum has a choice only where it holds a row", "[bags]") {
  Stream stream(GENERATE(devices()));
  RealArray rows(stream, {-5, 1, -3, 0}), pooled(stream, Doubles(4, 77)), grad(stream, Doubles(4));
  Array<std::int64_t> ids(stream, {2, 0, 3, 0, 1, 4});
  Array<std::int32_t> choices(stream, {7, 7, 7, 7});
  ops::Bags bags{.ids = ids.tensor({2, 3}), .mode = ops::Pooling::Max};
  ops::EmbeddingOptions shard{.firstRow = 2, .totalRows = 5};
  auto differentiate = [&] {
    ops::embeddingBagBackward(stream, pooled.tensor({2, 2}), bags, grad.tensor({2, 2}), shard);
  };
  checkError(differentiate, Error::Kind::Value, {"needs the choices"});
  bags.choices = choices.tensor({2, 2});
  ops::embeddingBag(stream, rows.tensor({2, 2}), bags, pooled.tensor({2, 2}), shard);
  CHECK(pooled.read() == Doubles{-3, 1, 0, 0});
  CHECK(choices.read() == std::vector<std::int32_t>{2, 0, -1, -1});
  differentiate();
  CHECK(grad.read() == Doubles{0, 1, -3, 0});
}

TEST_CASE("one bag may hold all ids, and share its rows with no other", "[bags]") {
  Stream stream(GENERATE(devices()));
  constexpr std::int64_t kCount = 70'000;
  Integers many(kCount);
  for (std::int64_t i = 0; i < kCount; ++i)
    many[i] = i % 2;
  Array ids(stream, many), offsets(stream, Integers{0, 0, 1, kCount});
  RealArray table(stream, {1, 3}), pooled(stream, Doubles(4, 77)), ones(stream, Doubles(4, 1));
  ops::Bags bags{.ids = ids.tensor(), .offsets = offsets.tensor(), .mode = ops::Pooling::Sum};
  ops::embeddingBag(stream, table.tensor({2, 1}), bags, pooled.tensor({4, 1}));
  CHECK(pooled.read() == Doubles{0, 1, 2 * kCount - 1, 0});
  ops::embeddingBagStep(stream, table.tensor({2, 1}), ones.tensor({4, 1}), bags, {.rate = -2});
  CHECK(table.read() == Doubles{kCount + 1, kCount + 3});
}

TEST_CASE("tables name what is wrong with their shapes", "[bags]") {
  Stream stream(Device::cpu());
  auto describe = [&](std::vector<ops::TableShape> shapes) { return ops::Tables(stream, shapes); };
  checkError([&] { describe({}); }, Error::Kind::Value, {"at least one"});
  checkError([&] { describe({{4, 0}}); }, Error::Kind::Value, {"[4, 0]"});
  checkError([&] { describe({{INT64_MAX, 2}}); }, Error::Kind::Value, {"can't have the shape"});

  ops::Tables tables = describe({{2, 2}});
  RealArray weights(stream, Doubles(3)), pooled(stream, Doubles(2));
  Array ids(stream, Integers{0});
  ops::Bags bags{.ids = ids.tensor({1, 1}), .tables = &tables};
  checkError([&] { ops::embeddingBag(stream, weights.tensor({3}), bags, pooled.tensor({1, 2})); },
             Error::Kind::Value, {"4 elements", "[3]"});
}
