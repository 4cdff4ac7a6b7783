// A row's bits, alone and in batches.

#include "RealArray.h"
#include "nereid/Detail.h"

#include <random>

using namespace nereid;
using namespace nereid::test;

namespace {

struct Reproducibly {
  Reproducibly() { setReproducible(true); }
  Reproducibly(const Reproducibly &) = delete;
  Reproducibly &operator=(const Reproducibly &) = delete;
  ~Reproducibly() { setReproducible(false); }
};

/// Unlike `randomDoubles`, their sums round.
Doubles roughDoubles(std::size_t count) {
  std::mt19937 engine(count);
  std::normal_distribution<float> normal;
  Doubles values(count);
  for (double &value : values)
    value = normal(engine);
  return values;
}

/// `compute(first, count)` gives the results of so many rows. Those of the whole batch must be the
/// same in each smaller one, wherever that starts.
void checkBatches(std::int64_t rows,
                  const std::function<Doubles(std::int64_t, std::int64_t)> &compute) {
  Doubles all = compute(0, rows);
  auto each = std::ssize(all) / rows;
  for (auto [first, count] : {std::pair<std::int64_t, std::int64_t>(0, 1), {1, 1}, {rows - 3, 3}}) {
    CAPTURE(first, count);
    CHECK(
        (compute(first, count) == Doubles(&all[first * each], &all[first * each] + count * each)));
  }
}

/// Enough to change a GPU's mappings.
std::int64_t batchFor(const Stream &stream, std::int64_t width) {
  return std::clamp<std::int64_t>((stream.device().isCuda() ? 1 << 22 : 1 << 13) / width, 5, 4096);
}

} // namespace

TEST_CASE("reproducible sums are one tree under every team and alignment", "[reproducible]") {
  Reproducibly reproducibly;
  Stream stream(GENERATE(devices()));
  Kernel kernel = kernelFrom(R"(
@triton.jit
def sums(x, rows, columns, whole, R: tl.constexpr, C: tl.constexpr):
    values = tl.load(x + tl.arange(0, R)[:, None] * C + tl.arange(0, C)[None, :])
    tl.store(rows + tl.arange(0, R), tl.sum(values * values, 1))
    tl.store(columns + tl.arange(0, C), tl.sum(values, 0))
    total = 0.0
    for _ in range(3):
        total += tl.sum(tl.ravel(values), 0)
    tl.store(whole, total)
)");
  constexpr std::int64_t kRows = 16, kColumns = 256;
  Doubles values = roughDoubles(kRows * kColumns + 1);
  auto tree = [](std::int64_t count, auto term) {
    std::vector<float> terms(count);
    for (std::int64_t i = 0; i < count; ++i)
      terms[i] = static_cast<float>(term(i));
    for (; count > 1; count /= 2)
      for (std::int64_t i = 0; i < count / 2; ++i)
        terms[i] = terms[2 * i] + terms[2 * i + 1];
    return terms[0];
  };
  auto [threads, first] =
      GENERATE(table<int, int>({{0, 0}, {32, 0}, {128, 1}, {512, 0}, {2048, 1}}));
  if (threads > detail::architectureOf(stream.device()).largestTeam())
    return;
  CAPTURE(threads);
  const double *at = &values[first];
  RealArray x(stream, values), rows(stream, Doubles(kRows)), columns(stream, Doubles(kColumns));
  RealArray whole(stream, {0});
  kernel.launch(stream, {1}, {.threads = threads}, x.tensor({kRows, kColumns}, {}, first),
                rows.tensor({kRows}), columns.tensor({kColumns}), whole.tensor({1}), kRows,
                kColumns);
  Doubles ofRows, ofColumns;
  for (std::int64_t i = 0; i < kRows; ++i)
    ofRows.push_back(
        tree(kColumns, [&](auto j) { return at[i * kColumns + j] * at[i * kColumns + j]; }));
  for (std::int64_t j = 0; j < kColumns; ++j)
    ofColumns.push_back(tree(kRows, [&](auto i) { return at[i * kColumns + j]; }));
  float total = tree(kRows * kColumns, [&](auto i) { return at[i]; });
  CHECK(rows.read() == ofRows);
  CHECK(columns.read() == ofColumns);
  CHECK(whole.read()[0] == total + total + total);
}

TEST_CASE("a reproducible kernel's rows depend on neither batch nor tuning", "[reproducible]") {
  Reproducibly reproducibly;
  Stream stream(GENERATE(devices()));
  Kernel kernel = kernelFrom(R"(
@triton.autotune([triton.Config({"BLOCK": b}) for b in (3, 256, 1024, 64)], key=["rows"])
@triton.jit
def norm(x, out, rows, width, BLOCK: tl.constexpr):
    tl.static_assert(BLOCK > 3)
    x += tl.program_id(0) * width
    sums = tl.zeros((BLOCK,), tl.float32)
    for first in range(0, width, BLOCK):
        at = first + tl.arange(0, BLOCK)
        values = tl.load(x + at, at < width, 0)
        sums += values * values * tl.exp2(-tl.arange(0, BLOCK) / 100)
    for first in range(0, width, BLOCK):
        at = first + tl.arange(0, BLOCK)
        values = tl.load(x + at, at < width) / tl.sqrt(tl.sum(sums, 0) / width)
        tl.store(out + tl.program_id(0) * width + at, values * 3 + 1, at < width)
)");
  std::int64_t width = GENERATE(1001, 2048), rows = batchFor(stream, width);
  RealArray x(stream, roughDoubles(rows * width));
  checkBatches(rows, [&](std::int64_t first, std::int64_t count) {
    RealArray out(stream, Doubles(count * width));
    kernel.launch(stream, {count}, x.tensor({count, width}, {}, first * width),
                  out.tensor({count, width}), count, width);
    const TuningResult &tuning = *kernel.lastTuning();
    CHECK(tuning.trials[tuning.best].config == 1);
    return out.read();
  });
}

TEST_CASE("a reproducible product's rows don't depend on their batch", "[reproducible]") {
  Reproducibly reproducibly;
  Stream stream(GENERATE(devices()));
  Kernel kernel =
      kernelFrom(R"(
@triton.jit
def product(a, b, c, m, k):
    i, j, s = tl.program_id(0) * 64 + tl.arange(0, 64)[:, None], tl.arange(0, 64), tl.arange(0, 64)
    total = tl.zeros((64, 64), tl.float32)
    for at in range(0, k, 64):
        left = tl.load(a + i * k + at + s[None, :], i < m, 0)
        total += tl.dot(left, tl.load(b + (at + s[:, None]) * 64 + j[None, :]))
    tl.store(c + i * 64 + j[None, :], total, i < m)
)")
          .withAutotune(stream.device().isCuda() ? std::optional(Autotune()) : std::nullopt);
  // A small grid would share out the steps among a cluster, and a large one wouldn't.
  std::int64_t depth = 1024, rows = stream.device().isCuda() ? 16384 : 70;
  RealArray a(stream, roughDoubles(rows * depth), DType::BF16);
  RealArray b(stream, roughDoubles(depth * 64), DType::BF16);
  checkBatches(rows, [&](std::int64_t first, std::int64_t count) {
    RealArray c(stream, Doubles(count * 64));
    const Argument arguments[] = {a.tensor({count, depth}, {}, first * depth),
                                  b.tensor({depth, 64}), c.tensor({count, 64}), count, depth};
    kernel.launch(stream, {(count + 63) / 64}, std::span(arguments));
    CHECK_THAT(kernel.warmup(stream, {(count + 63) / 64}, arguments).mapping(),
               !Catch::Contains("cluster"));
    return c.read();
  });
}

TEST_CASE("a reproducible softmax's rows depend on neither batch nor strides", "[reproducible]") {
  Reproducibly reproducibly;
  Stream stream(GENERATE(devices()));
  auto [dtype, width] = GENERATE(table<DType, std::int64_t>(
      {{DType::F32, 33}, {DType::BF16, 1001}, {DType::F32, 5000}, {DType::F32, 270001}}));
  CAPTURE(nameOf(dtype), width);
  std::int64_t rows = batchFor(stream, width);
  Doubles values = roughDoubles(rows * width), turned(values.size());
  for (std::size_t i = 0; i < values.size(); ++i)
    turned[i % width * rows + i / width] = values[i];
  RealArray x(stream, values, dtype), columns(stream, turned, dtype);
  auto bothPasses = [&](const Tensor &input) {
    RealArray out(stream, Doubles(input.elements())), grad(stream, Doubles(input.elements()));
    ops::softmax(stream, input, out.tensor(input.shape()));
    ops::softmaxBackward(stream, out.tensor(input.shape()), input, grad.tensor(input.shape()));
    Doubles both = out.read(), slopes = grad.read();
    for (std::size_t i = 0; i < both.size(); ++i)
      both[i] += slopes[i];
    return both;
  };
  checkBatches(rows, [&](std::int64_t first, std::int64_t count) {
    return bothPasses(x.tensor({count, width}, {}, first * width));
  });
  CHECK((bothPasses(columns.tensor({rows, width}, {1, rows})) ==
         bothPasses(x.tensor({rows, width}))));
}

TEST_CASE("reproducible losses don't depend on their batch", "[reproducible]") {
  Reproducibly reproducibly;
  Stream stream(GENERATE(devices()));
  bool isLinear = GENERATE(false, true);
  constexpr std::int64_t kClasses = 2501, kDepth = 48;
  std::int64_t rows = batchFor(stream, kClasses), width = isLinear ? kDepth : kClasses;
  DType dtype = isLinear ? DType::BF16 : DType::F32;
  RealArray x(stream, roughDoubles(rows * width), dtype), ones(stream, {1});
  RealArray weight(stream, roughDoubles(kClasses * kDepth), dtype);
  Array targets(stream, Integers(rows, 77));
  checkBatches(rows, [&](std::int64_t first, std::int64_t count) {
    RealArray loss(stream, Doubles(count)), saved(stream, Doubles(4 * count + 4));
    RealArray grad(stream, Doubles(count * width));
    Tensor input = x.tensor({count, width}, {}, first * width), kept = saved.tensor({count + 1, 4});
    Tensor wanted = targets.slice(first, count), incoming = ones.tensor({count}, {0});
    Tensor matrix = weight.tensor({kClasses, kDepth}), slopes = grad.tensor({count, width});
    ops::LossOptions options{.reduction = ops::Reduction::None, .labelSmoothing = 0.1};
    if (isLinear) {
      ops::linearCrossEntropy(stream, input, matrix, wanted, loss.tensor({count}), kept, options);
      ops::linearCrossEntropyBackward(stream, input, matrix, wanted, kept, incoming, slopes,
                                      std::nullopt, options);
    } else {
      ops::crossEntropy(stream, input, wanted, loss.tensor({count}), kept, options);
      ops::crossEntropyBackward(stream, input, wanted, kept, incoming, slopes, options);
    }
    Doubles both = grad.read(), losses = loss.read();
    for (std::int64_t row = 0; row < count; ++row)
      both[row * width] += losses[row];
    return both;
  });
}
