// Seeds and offsets in C++. test/python/test_torch_sampling.py covers the distributions.

#include "RealArray.h"

#include <set>

using namespace nereid;
using namespace nereid::test;

TEST_CASE("a row with its own seed draws the same in any batch", "[sampling]") {
  Stream stream(GENERATE(devices()));
  constexpr std::int64_t kRows = 12, kClasses = 5001;
  RealArray logits(stream, randomDoubles(kRows * kClasses), DType::BF16);
  Integers pairs;
  for (std::int64_t row = 0; row < kRows; ++row)
    pairs.insert(pairs.end(), {row % 3 - 1, row << 31});
  ops::SampleOptions options{.temperature = 2, .topK = 900, .topP = 0.7, .advance = false};
  Array random(stream, pairs), tokens(stream, Integers(kRows)), token(stream, Integers(1));
  ops::sample(stream, logits.tensor({kRows, kClasses}), random.tensor({kRows, 2}), tokens.tensor(),
              options);
  Integers together = tokens.read();
  for (std::int64_t row = 0; row < kRows; ++row) {
    Array own(stream, Integers{pairs[2 * row], pairs[2 * row + 1]});
    ops::sample(stream, logits.tensor({1, kClasses}, {}, row * kClasses), own.tensor({1, 2}),
                token.tensor(), options);
    CHECK(token.read()[0] == together[row]);
  }
  CHECK(random.read() == pairs);
}

TEST_CASE("sampling advances its offsets, and an offset repeats its draws", "[sampling]") {
  Stream stream(GENERATE(devices()));
  bool isShared = GENERATE(true, false);
  constexpr std::int64_t kRows = 3;
  RealArray logits(stream, {0});
  auto pairsAt = [&](std::int64_t offset) {
    return isShared ? Integers{7, offset} : Integers{7, offset, 8, offset, 9, offset};
  };
  auto draw = [&](const Array<std::int64_t> &random, bool advance) {
    Array tokens(stream, Integers(kRows));
    ops::sample(stream, logits.tensor({kRows, 10'000}, {0, 0}),
                isShared ? random.tensor() : random.tensor({kRows, 2}), tokens.tensor(),
                {.advance = advance});
    return tokens.read();
  };
  Array random(stream, pairsAt(40));
  std::set<std::int64_t> seen;
  for (std::int64_t offset : {40, 41}) {
    Integers tokens = draw(random, true);
    CHECK(tokens == draw(Array(stream, pairsAt(offset)), false));
    seen.insert(tokens.begin(), tokens.end());
  }
  CHECK(seen.size() == 2 * kRows);
  CHECK(random.read() == pairsAt(42));
}
