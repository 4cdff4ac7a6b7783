// Softmax and log-softmax, forward and backward, against float64.

#include "RealArray.h"

#include <cmath>
#include <numeric>
#include <sys/mman.h>

using namespace nereid;
using namespace nereid::test;

namespace {

constexpr double kUntouched = 77;

struct Case {
  Integers shape;
  int dim = -1;
  Integers strides;       ///< Of the input, and of the incoming gradient. Empty for row-major.
  std::int64_t first = 0; ///< Their first element.
  DType type = DType::F32;
  std::optional<DType> outType;
  bool log = false;
};

std::int64_t product(std::span<const std::int64_t> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), std::int64_t{1}, std::multiplies());
}

/// Calls `visit` with the row-major indices of each row.
void forEachRow(const Case &c, const std::function<void(const Integers &)> &visit) {
  std::size_t dim = (c.dim + c.shape.size()) % c.shape.size();
  std::int64_t width = c.shape[dim], lanes = product(std::span(c.shape).subspan(dim + 1));
  for (std::int64_t start :
       offsetsOf({product(c.shape) / width / lanes, lanes}, {width * lanes, 1}))
    visit(offsetsOf({width}, {lanes}, start));
}

/// Counts the results that are further from `expected` than rounding at its `size` explains.
struct Comparison {
  DType type;
  int wrong = 0;

  void add(double result, double expected, double size) {
    double tolerance = std::max(epsilonOf(type), type == DType::F64 ? 1e-13 : 1e-5);
    double tiny = type == DType::F16 ? 0x1p-24 : 0;
    bool isClose = std::isfinite(size) && std::abs(result - expected) <= tolerance * size + tiny;
    wrong += !(isClose || result == expected || (std::isnan(result) && std::isnan(expected)));
  }
};

/// Values in row-major order, laid out in memory as the case says.
class Strided {
public:
  Strided(const Stream &stream, const Case &c, Doubles &values, DType type)
      : memory(stream, scatter(c, values), type),
        tensor(memory.tensor(c.shape, c.strides, c.first)) {}

  RealArray memory;
  Tensor tensor;

private:
  /// Where a stride is 0, `values` is changed to what is stored.
  static Doubles scatter(const Case &c, Doubles &values) {
    Integers offsets = c.strides.empty() ? offsetsOf({product(c.shape)}, {1}, c.first)
                                         : offsetsOf(c.shape, c.strides, c.first);
    Doubles stored(std::ranges::max(offsets) + 1, NAN);
    for (std::size_t i = 0; i < values.size(); ++i)
      stored[offsets[i]] = values[i];
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = stored[offsets[i]];
    return stored;
  }
};

/// Returns the output, and checks it and that nothing after it was written.
Doubles checkForward(const Stream &stream, const Case &c, Doubles x) {
  CAPTURE(stream.device().info().target, c.shape, c.dim, c.strides, nameOf(c.type), c.log);
  Strided input(stream, c, x, c.type);
  Comparison comparison{c.outType.value_or(c.type)};
  RealArray out(stream, Doubles(x.size() + 1, kUntouched), comparison.type);
  ops::softmax(stream, input.tensor, out.tensor(c.shape), {c.dim, c.log});
  Doubles y = out.read();
  CHECK(y.back() == kUntouched);
  y.pop_back();

  forEachRow(c, [&](const Integers &row) {
    double peak = -HUGE_VAL;
    long double sum = 0;
    for (std::int64_t i : row)
      peak = std::fmax(peak, x[i]);
    for (std::int64_t i : row)
      sum += std::exp(x[i] - peak);
    for (std::int64_t i : row) {
      auto exact = double(c.log ? x[i] - peak - std::log(sum) : std::exp(x[i] - peak) / sum);
      comparison.add(y[i], exact, std::abs(exact) + c.log);
    }
  });
  CHECK(comparison.wrong == 0);
  return y;
}

void checkBoth(const Stream &stream, const Case &c) {
  Doubles p = checkForward(stream, c, randomDoubles(product(c.shape))),
          dp = randomDoubles(p.size(), 1);
  CAPTURE(stream.device().info().target, c.shape, c.dim, c.strides, nameOf(c.type), c.log);
  RealArray output(stream, p, c.outType.value_or(c.type)), out(stream, dp, c.type);
  Strided grad(stream, c, dp, c.outType.value_or(c.type));
  ops::softmaxBackward(stream, output.tensor(c.shape), grad.tensor, out.tensor(c.shape),
                       {c.dim, c.log});
  Doubles dx = out.read();

  Comparison comparison{c.type};
  forEachRow(c, [&](const Integers &row) {
    auto term = [&](std::int64_t i) { return c.log ? dp[i] : p[i] * dp[i]; };
    double sum = 0, size = 0;
    for (std::int64_t i : row) {
      sum += term(i);
      size += std::abs(term(i));
    }
    for (std::int64_t i : row) {
      double weight = c.log ? std::exp(p[i]) : p[i];
      comparison.add(dx[i], term(i) - weight * sum, std::abs(term(i)) + weight * size);
    }
  });
  CHECK(comparison.wrong == 0);
}

} // namespace

TEST_CASE("softmax takes short, odd and long rows", "[softmax]") {
  Stream stream(GENERATE(devices()));
  for (std::int64_t width : {1, 10, 128, 1000, 1023, 50257})
    checkBoth(stream, {.shape = {width < 2000 ? 37 : 3, width}, .log = width == 1023});
  checkBoth(stream, {.shape = {2, 300001}});
  checkBoth(stream, {.shape = {2, 300001}, .log = true});
}

TEST_CASE("softmax streams long rows on a GPU without clusters", "[softmax]") {
  checkBoth(Stream(Device::cpuEmulating(80)), {.shape = {2, 50257}});
  checkBoth(Stream(Device::cpuEmulating(80)), {.shape = {8, 40959}, .type = DType::BF16});
}

TEST_CASE("softmax takes rows round the ends of its parts, and many long ones", "[softmax]") {
  Stream stream(haveGpu() ? Device::cuda() : Device::cpuEmulating(90));
  for (std::int64_t width : {33, 49, 65, 71, 73, 513, 521, 641, 647, 649, 1023})
    checkBoth(stream, {.shape = {9, width}, .type = DType::BF16});
  // So many short rows get a kernel for their width.
  Case narrow{.shape = {44700, 47}, .type = DType::BF16};
  checkForward(stream, narrow, randomDoubles(product(narrow.shape)));
  // From this size on, they stay packed.
  Case many{.shape = {1060, 16393}, .type = DType::BF16};
  Doubles x = randomDoubles(product(many.shape));
  x[5] = NAN;
  x[16393 + 9000] = HUGE_VAL;
  std::fill_n(&x[2L * 16393], 2 * 16393 - 1, -HUGE_VAL);
  checkForward(stream, many, x);
}

TEST_CASE("a scaled softmax of large logits stays finite", "[softmax]") {
  Stream stream(GENERATE(devices()));
  RealArray x(stream, Doubles(1024, 0x1.fffffep60));
  ops::softmax(stream, x.tensor({1024}), x.tensor({1024}), {.scale = 0.3});
  CHECK(x.read() == Doubles(1024, 0x1p-10));
}

TEST_CASE("softmax takes a row of 2^24 elements", "[softmax]") {
  Stream stream(haveGpu() ? Device::cuda() : Device::cpu());
  checkForward(stream, {.shape = {1 << 24}}, randomDoubles(1 << 24));
}

TEST_CASE("softmax takes every dtype, and another for its output", "[softmax]") {
  Stream stream(GENERATE(devices()));
  for (DType type : {DType::F16, DType::BF16, DType::F64})
    checkBoth(stream, {.shape = {11, 333}, .type = type});
  checkBoth(stream, {.shape = {11, 333}, .type = DType::BF16, .outType = DType::F32});
  checkBoth(stream, {.shape = {11, 333}, .outType = DType::F64, .log = true});
}

TEST_CASE("softmax reads nothing on the page after an input that is wider than its output",
          "[softmax]") {
  constexpr std::size_t kPage = 4096, kWidth = 257;
  auto *pages = static_cast<char *>(
      mmap(nullptr, 2 * kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  REQUIRE(mprotect(pages + kPage, kPage, PROT_NONE) == 0);
  Stream stream(Device::cpuEmulating(90));
  for (DType type : {DType::F32, DType::F64}) {
    for (std::size_t gap : {0, 16, 32, 48}) {
      char *start = pages + (kPage - kWidth * sizeOf(type)) / 16 * 16 - gap;
      RealArray out(stream, Doubles(kWidth), DType::BF16);
      ops::softmax(stream, Tensor(start, type, stream.device(), {kWidth}), out.tensor({kWidth}));
      CHECK(std::abs(out.read().back() * kWidth - 1) < 0.01);
    }
  }
  munmap(pages, 2 * kPage);
}

TEST_CASE("softmax runs over any dimension", "[softmax]") {
  Stream stream(GENERATE(devices()));
  checkBoth(stream, {.shape = {5, 7, 40}, .dim = 0});
  checkBoth(stream, {.shape = {5, 7, 40}, .dim = -2, .log = true});
  checkBoth(stream, {.shape = {2, 40000, 9}, .dim = 1});
}

TEST_CASE("softmax takes any strides", "[softmax]") {
  Stream stream(GENERATE(devices()));
  checkBoth(stream, {.shape = {6, 301}, .strides = {305, 1}}); // a window still fits
  checkBoth(stream, {.shape = {6, 301}, .strides = {304, 1}}); // none does
  checkBoth(stream, {.shape = {6, 301}, .first = 1});          // unaligned
  checkBoth(stream, {.shape = {6, 301}, .strides = {1, 6}});   // transposed
  checkBoth(stream, {.shape = {6, 301}, .strides = {0, 0}});   // broadcast
  checkBoth(stream, {.shape = {6, 301}, .strides = {700, -2}, .first = 600});
  checkBoth(stream, {.shape = {2, 3, 301}, .strides = {301, 602, 1}}); // copied first
  checkBoth(stream, {.shape = {2, 3, 2, 3, 2, 3}, .strides = {1, 2, 6, 12, 36, 72}});
}

TEST_CASE("softmax of -inf is 0, and a row with no finite maximum is NaN", "[softmax]") {
  Stream stream(GENERATE(devices()));
  for (std::int64_t width : {1023, 300001}) {
    Doubles x = randomDoubles(7 * width);
    std::fill_n(&x[0], width - 2, -HUGE_VAL);
    std::fill_n(&x[width], width, -HUGE_VAL);
    x[3 * width] = HUGE_VAL;
    x[5 * width - 1] = NAN;
    std::fill_n(&x[6 * width], width - 2, -HUGE_VAL);
    x[6 * width] = NAN;
    for (bool log : {false, true}) {
      Doubles y = checkForward(stream, {.shape = {7, width}, .log = log}, x);
      CHECK(y[width - 3] == (log ? -HUGE_VAL : 0));
      CHECK(std::ranges::count_if(y, [](double v) { return std::isnan(v); }) == 4 * width);
    }
  }
}

TEST_CASE("softmax runs in place, and takes a scale", "[softmax]") {
  Stream stream(GENERATE(devices()));
  auto areClose = [](const Doubles &found, const Doubles &expected) {
    double size = std::abs(std::ranges::max(expected, {}, [](double v) { return std::abs(v); }));
    return std::ranges::equal(found, expected,
                              [&](double a, double b) { return std::abs(a - b) <= 1e-6 * size; });
  };
  for (auto [shape, scale] : {std::pair(Integers{9, 333}, 0.125),
                              {{9, 333}, -2.0},
                              {{9, 100}, 0.0},
                              {{40, 9, 5}, 0.5},
                              {{2, 300001}, 0.25}}) {
    CAPTURE(shape, scale);
    Case c{.shape = shape, .dim = 1};
    Doubles x = randomDoubles(shape[0] * shape[1] * (shape.size() > 2 ? shape[2] : 1)), scaled = x;
    for (double &value : scaled)
      value *= scale;
    RealArray data(stream, x), grad(stream, x), plain(stream, x), apart(stream, x);
    ops::softmax(stream, data.tensor(shape), data.tensor(shape), {.dim = 1, .scale = scale});
    CHECK(areClose(data.read(), checkForward(stream, c, scaled)));

    ops::softmaxBackward(stream, data.tensor(shape), plain.tensor(shape), apart.tensor(shape), {1});
    ops::softmaxBackward(stream, data.tensor(shape), grad.tensor(shape), grad.tensor(shape),
                         {.dim = 1, .scale = scale});
    Doubles expected = apart.read();
    for (double &value : expected)
      value *= scale;
    CHECK(areClose(grad.read(), expected));
  }
}

TEST_CASE("65537 zeros give 1/65537 each", "[softmax]") {
  Doubles y = checkForward(Stream(GENERATE(devices())), {.shape = {65537}}, Doubles(65537));
  CHECK(y == Doubles(65537, y[0]));
  CHECK(std::abs(y[0] * 65537 - 1) <= epsilonOf(DType::F32));
}

TEST_CASE("softmax takes a scalar and empty tensors", "[softmax]") {
  Stream stream(GENERATE(devices()));
  RealArray x(stream, {-3}), y(stream, {kUntouched});
  ops::softmax(stream, x.tensor({0, 4}), y.tensor({0, 4}));
  ops::softmax(stream, x.tensor({4, 0}), y.tensor({4, 0}));
  CHECK(y.read() == Doubles{kUntouched});
  ops::softmax(stream, x.tensor({}), y.tensor({}), {.dim = 0});
  CHECK(y.read() == Doubles{1});
}

TEST_CASE("growing rows share a few softmax kernels", "[softmax]") {
  Stream stream(GENERATE(devices()));
  RealArray x(stream, Doubles(4000)), y(stream, Doubles(4000));
  auto before = counters().compiles;
  for (std::int64_t width = 1600; width < 1700; ++width)
    ops::softmax(stream, x.tensor({2, width}), y.tensor({2, width}));
  CHECK(counters().compiles - before <= 2);
}

TEST_CASE("softmax names what is wrong with its arguments", "[softmax]") {
  using enum Error::Kind;
  Stream stream(Device::cpu());
  RealArray a(stream, Doubles(6)), b(stream, Doubles(6)), c(stream, Doubles(6));
  Array<std::int32_t> integers(stream, {1, 2});
  Tensor x = a.tensor({2, 3}), y = b.tensor({2, 3}), z = c.tensor({2, 3});
  Tensor elsewhere(y.data(), DType::F32, Device::cuda(), {2, 3});
  checkError([&] { ops::softmax(stream, x, y, {.dim = 2}); }, Index, {"dim 2", "[-2, 1]"});
  checkError([&] { ops::softmax(stream, x, y, {.dim = -3}); }, Index, {"dim -3"});
  checkError([&] { ops::softmax(stream, integers.tensor(), y); }, Type, {"input", "i32"});
  checkError([&] { ops::softmax(stream, x, b.tensor({3, 2})); }, Value, {"[2, 3]", "[3, 2]"});
  checkError([&] { ops::softmax(stream, x, b.tensor({2, 3}, {1, 2})); }, Value, {"row-major"});
  checkError([&] { ops::softmax(stream, a.tensor({2, 3}, {1, 2}), x); }, Value, {"overlaps"});
  checkError([&] { ops::softmaxBackward(stream, x, b.tensor({1, 3}), z); }, Value, {"[1, 3]"});
  checkError([&] { ops::softmaxBackward(stream, x, elsewhere, z); }, Value, {"gradient", "cuda"});
}
