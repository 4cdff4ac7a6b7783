// The dense gradient of an embedding, against sums in float64.

#include "Support.h"
#include "nereid/Ops.h"

#include <cmath>
#include <random>

using namespace nereid;
using namespace nereid::test;

namespace {

using Ids = std::vector<std::int64_t>;

/// Ids with Zipf's distribution, so that runs of every length occur.
Ids skewedIds(std::int64_t count, std::int64_t rows) {
  std::mt19937_64 random(count + rows);
  std::uniform_real_distribution<double> unit;
  Ids ids(count);
  for (std::int64_t &id : ids)
    id = (static_cast<std::int64_t>(std::pow(double(rows), unit(random))) * 7919) % rows;
  return ids;
}

template <typename T>
std::vector<T> randomValues(std::size_t count) {
  std::mt19937_64 random(count);
  std::normal_distribution<T> normal;
  std::vector<T> values(count);
  std::ranges::generate(values, [&] { return normal(random); });
  return values;
}

template <typename T>
std::vector<T> gradientOf(const Stream &stream, const std::vector<T> &grad, const Ids &ids,
                          std::int64_t rows, const ops::EmbeddingOptions &options = {},
                          DType dtype = dtypeOf<T>()) {
  auto count = std::ssize(ids), width = std::ssize(grad) / count;
  Array<T> incoming(stream, grad, dtype), out(stream, std::vector<T>(rows * width, T(77)), dtype);
  Array<std::int64_t> onDevice(stream, ids);
  ops::embeddingBackward(stream, incoming.tensor({count, width}), onDevice.tensor(),
                         out.tensor({rows, width}), options);
  return out.read();
}

template <typename T>
void checkGradient(const Stream &stream, const Ids &ids, std::int64_t rows, std::int64_t width,
                   const ops::EmbeddingOptions &options = {}) {
  CAPTURE(stream.device().info().target, ids.size(), rows, width);
  std::vector<T> grad = randomValues<T>(ids.size() * width);
  std::vector<double> sums(rows * width), sizes(rows * width), counts(rows);
  std::int64_t total = options.totalRows.value_or(rows);
  for (std::size_t at = 0; at < ids.size(); ++at) {
    std::int64_t row = ids[at] - options.firstRow;
    bool isPadding = options.paddingIdx && ids[at] == (*options.paddingIdx + total) % total;
    if (row < 0 || row >= rows || isPadding)
      continue;
    ++counts[row];
    for (std::int64_t column = 0; column < width; ++column) {
      sums[row * width + column] += grad[at * width + column];
      sizes[row * width + column] += std::abs(grad[at * width + column]);
    }
  }

  std::vector<T> result = gradientOf(stream, grad, ids, rows, options);
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < result.size(); ++i) {
    double divisor = options.scaleGradByFreq ? std::max(counts[i / width], 1.0) : 1;
    double tolerance = 16 * std::numeric_limits<T>::epsilon() * sizes[i];
    wrong += !(std::abs(result[i] * divisor - sums[i]) <= tolerance);
  }
  CHECK(wrong == 0);
  CHECK(gradientOf(stream, grad, ids, rows, options) == result);
}

} // namespace

TEST_CASE("the dense gradient sums each row, the same on every run", "[gradient]") {
  Stream stream(GENERATE(devices()));
  checkGradient<float>(stream, skewedIds(700, 50), 50, 3);
  checkGradient<float>(stream, skewedIds(5000, 3000), 3000, 3);
  checkGradient<double>(stream, skewedIds(3000, 3000), 3000, 100);
}

TEST_CASE("the dense gradient handles runs of every length, wherever they start", "[gradient]") {
  Stream stream(GENERATE(devices()));
  Ids ids;
  for (std::int64_t length = 1; length <= 140; ++length)
    ids.insert(ids.end(), length, length * 19);
  std::ranges::shuffle(ids, std::mt19937(ids.size()));
  std::int64_t width = GENERATE(3, 32, 72); // A window has 8, 4 and 1 spans.
  checkGradient<float>(stream, ids, 3000, width);
  checkGradient<float>(stream, Ids(70000, 2999), 3000, width);
}

TEST_CASE("the dense gradient sorts the ids of a tall table in several passes", "[gradient]") {
  Stream stream(GENERATE(devices()));
  checkGradient<float>(stream, skewedIds(40000, 4000000), 4000000, 1);
  checkGradient<float>(stream, skewedIds(3000, 5000000), 5000000, 1);
}

TEST_CASE("the dense gradient sorts many ids in larger tiles", "[gradient]") {
  Stream stream(Device::preferred());
  checkGradient<float>(stream, skewedIds(530001, 1000), 1000, 1);
  if (haveGpu()) // The CPU would take a minute.
    checkGradient<float>(stream, skewedIds(1100001, 3000000), 3000000, 1);
}

TEST_CASE("the dense gradient leaves out padding and other shards, and can average", "[gradient]") {
  Stream stream(GENERATE(devices()));
  Ids ids = skewedIds(5000, 3000);
  ids.insert(ids.end(), 100, 2999);
  std::int64_t width = GENERATE(3, 40);
  checkGradient<float>(stream, ids, 3000, width, {.paddingIdx = -1});
  checkGradient<float>(stream, ids, 3000, width, {.paddingIdx = 1919, .scaleGradByFreq = true});
  checkGradient<float>(stream, ids, 1500, width,
                       {.paddingIdx = 1919, .firstRow = 1000, .totalRows = 3000});
}

TEST_CASE("a transposed gradient of a new length compiles nothing", "[gradient]") {
  Stream stream(GENERATE(devices()));
  auto check = [&](std::int64_t count) {
    std::vector<float> values(count, 1);
    values.resize(2 * count, 3);
    Array<float> grad(stream, values), out(stream, std::vector<float>(4, 9));
    Array<std::int64_t> ids(stream, Ids(count, 1));
    ops::embeddingBackward(stream,
                           Tensor(grad.data(), DType::F32, stream.device(), {count, 2}, {1, count}),
                           ids.tensor(), out.tensor({2, 2}));
    CHECK(out.read() == std::vector<float>{0, 0, float(count), float(3 * count)});
  };
  check(100);
  auto before = counters().compiles;
  for (std::int64_t count : {101, 102, 103})
    check(count);
  CHECK(counters().compiles == before);
}

TEST_CASE("the dense gradient of an empty table still reports bad ids", "[gradient]") {
  Stream stream(GENERATE(devices()));
  Array<float> unused(stream, {0});
  Array<std::int32_t> ids(stream, {2, 7});
  auto run = [&](std::int64_t rows, const ops::EmbeddingOptions &options = {}) {
    ops::embeddingBackward(stream, unused.tensor({2, 0}), ids.tensor(), unused.tensor({rows, 0}),
                           options);
    stream.synchronize();
  };
  checkError([&] { run(5); }, Error::Kind::Index, {"7", "5"});
  CHECK_NOTHROW(run(8));
  CHECK_NOTHROW(run(0, {.firstRow = 8, .totalRows = 8}));
}

TEST_CASE("4096 f16 ones sum to 4096", "[gradient]") {
  Stream stream(GENERATE(devices()));
  constexpr std::uint16_t kOne = 0x3c00, k4096 = 0x6c00;
  CHECK(gradientOf(stream, std::vector(4096, kOne), Ids(4096, 1), 3, {}, DType::F16) ==
        std::vector<std::uint16_t>{0, k4096, 0});
}

TEST_CASE("the dense gradient takes a broadcast gradient, no ids and bad ids", "[gradient]") {
  Stream stream(GENERATE(devices()));
  Array<float> two(stream, {2}), out(stream, std::vector<float>(6, 9));
  Array<std::int32_t> ids(stream, {2, 0, 2, 3});
  auto run = [&](std::int64_t count) {
    Tensor grad(two.data(), DType::F32, stream.device(), {count, 2}, {0, 0});
    ops::embeddingBackward(stream, grad, ids.slice(0, count), out.tensor({3, 2}));
    stream.synchronize();
  };
  checkError([&] { run(4); }, Error::Kind::Index, {"3"});
  CHECK(out.read() == std::vector<float>{2, 2, 0, 0, 4, 4});
  run(0);
  CHECK(out.read() == std::vector<float>(6, 0));
}
