// Reductions and scans, wherever a layout puts their axis.

#include "Teams.h"

#include <algorithm>
#include <numeric>

using namespace nereid;
using namespace nereid::test;
using enum DType;

static const char *const kSoftmax = R"(
@triton.jit
def softmax(x, out, width, BLOCK: tl.constexpr):
    at = tl.program_id(0) * width + tl.arange(0, BLOCK)
    inside = tl.arange(0, BLOCK) < width
    logits = tl.load(x + at, mask=inside, other=float("-inf"))
    if logits.dtype != tl.float64:
        logits = logits.to(tl.float32)
    weights = tl.exp(logits - tl.max(logits, axis=0))
    tl.store(out + at, weights / tl.sum(weights, axis=0), mask=inside)
)";

static Reals softmaxOf(Reals x, int width) {
  for (auto row = x.begin(); row != x.end(); row += width) {
    double most = *std::max_element(row, row + width);
    std::transform(row, row + width, row, [&](double v) { return std::exp(v - most); });
    double sum = std::accumulate(row, row + width, 0.0);
    std::transform(row, row + width, row, [&](double v) { return v / sum; });
  }
  return x;
}

static void checkSoftmax(const Team &team, DType type, int shortfall) {
  CAPTURE(team, nameOf(type), shortfall);
  int block = team.block(64, 8), width = block - shortfall, rows = team.programs();
  Reals x = randomReals(rows * width, type), expected = softmaxOf(x, width);
  expected.resize(x.size() + 200, kUnwritten);
  Data out = team.unwritten(type, int(expected.size()));
  team.run(kSoftmax, {rows}, team.data(type, x), out, width, block);
  checkClose(out.read(), expected, toleranceOf(type), type == F16 ? 0x1p-24 : 0);
}

TEST_CASE("softmax is right on rows of an odd width", "[numerics][teams]") {
  checkSoftmax(GENERATE(teams()), F32, 27);
}

TEST_CASE("softmax is right on aligned rows of each float", "[numerics]") {
  Team team = GENERATE(teams());
  checkSoftmax(team, F32, 0);
  checkSoftmax(team, BF16, 16);
  checkSoftmax(team, F16, 32);
  checkSoftmax(team, F64, 2);
}

TEST_CASE("softmax keeps infinities and NaN in their own rows", "[numerics]") {
  Team team = GENERATE(teams());
  CAPTURE(team);
  int block = team.block(64, 8), width = block - 27;
  Reals x = randomReals(5 * width);
  std::fill_n(x.begin(), width - 2, -kInfinity);
  std::fill_n(x.begin() + width, width, -kInfinity);
  x[2 * width + 9] = kInfinity;
  x[3 * width + 30] = kNaN;
  Data out = team.unwritten(F32, 5 * width);
  team.run(kSoftmax, {5}, team.data(F32, x), out, width, block);
  checkClose(out.read(), softmaxOf(x, width), 1e-5);
}

TEST_CASE("softmax's gradient is right", "[numerics]") {
  Team team = GENERATE(teams());
  int shortfall = GENERATE(16, 5);
  CAPTURE(team, shortfall);
  int block = team.block(64, 8), width = block - shortfall, rows = team.programs();
  Reals p = softmaxOf(randomReals(rows * width), width), dp = randomReals(rows * width, BF16, 2);
  Reals dots = tabulate(rows, [&](int row) {
    return std::inner_product(&p[row * width], &p[row * width] + width, &dp[row * width], 0.0);
  });
  Data dx = team.unwritten(F32, rows * width);
  team.run(R"(
@triton.jit
def backward(p, dp, dx, width, BLOCK: tl.constexpr):
    at = tl.program_id(0) * width + tl.arange(0, BLOCK)
    inside = tl.arange(0, BLOCK) < width
    y = tl.load(p + at, mask=inside)
    dy = tl.load(dp + at, mask=inside).to(tl.float32)
    tl.store(dx + at, y * (dy - tl.sum(y * dy)), mask=inside)
)",
           {rows}, team.data(F32, p), team.data(BF16, dp), dx, width, block);
  checkClose(dx.read(),
             tabulate(rows * width, [&](int i) { return p[i] * (dp[i] - dots[i / width]); }), 1e-5,
             1e-5 / width);
}

TEST_CASE("a tile is reduced along each axis", "[numerics]") {
  Team team = GENERATE(teams());
  int count = team.block(128), rows = GENERATE(2, 32), columns = count / rows;
  if (GENERATE(false, true))
    std::swap(rows, columns);
  CAPTURE(team, rows, columns);
  Reals x = randomIntegers(count, -99, 99), sums(rows), mosts(columns, -100), centered(count);
  for (int i = 0; i < count; ++i) {
    sums[i / columns] += x[i];
    mosts[i % columns] = std::max(mosts[i % columns], x[i]);
  }
  for (int i = 0; i < count; ++i)
    centered[i] = x[i] - sums[i / columns] + mosts[i % columns];
  Data tile = team.data(F32, x), ofRows = team.unwritten(F32, rows),
       ofColumns = team.unwritten(F32, columns);
  team.run(R"(
@triton.jit
def both(x, of_rows, of_columns, R: tl.constexpr, C: tl.constexpr):
    at = x + tl.arange(0, R)[:, None] * C + tl.arange(0, C)[None, :]
    tile = tl.load(at)
    sums, mosts = tl.sum(tile, axis=1), tl.max(tile, axis=0)
    tl.store(of_rows + tl.arange(0, R), sums)
    tl.store(of_columns + tl.arange(0, C), mosts)
    tl.store(at, tile - sums[:, None] + mosts[None, :])
)",
           {1}, tile, ofRows, ofColumns, rows, columns);
  checkEqual(ofRows, sums);
  checkEqual(ofColumns, mosts);
  checkEqual(tile, centered);
}

TEST_CASE("programs reduce in loops and branches of their own", "[numerics][teams]") {
  Team team = GENERATE(teams());
  CAPTURE(team);
  int block = team.block(32, 2), programs = team.programs() + 2;
  Reals x = randomIntegers(block * 8, -9, 9), expected(programs + 40, kUnwritten);
  for (int id = 0; id < programs; ++id) {
    int total = 0;
    for (int turn = 0; turn < (id * 3 + 6) % 8; ++turn) {
      auto row = x.begin() + turn * block;
      total += (total + id) % 2 == 0 ? int(std::accumulate(row, row + block, 0.0))
                                     : int(*std::min_element(row, row + block)) * turn;
    }
    if (id % 5 != 3)
      expected[id] = total + std::accumulate(x.begin(), x.begin() + block, 0.0);
  }
  Data out = team.unwritten(I32, int(expected.size()));
  team.run(R"(
@triton.jit
def wander(x, out, BLOCK: tl.constexpr):
    id = tl.program_id(0)
    total = 0
    for turn in range((id * 3 + 6) % 8):
        row = tl.load(x + turn * BLOCK + tl.arange(0, BLOCK))
        if (total + id) % 2 == 0:
            total += tl.sum(row)
        else:
            total += tl.min(row) * turn
    if id % 5 == 3:
        return
    tl.store(out + id, total + tl.sum(tl.load(x + tl.arange(0, BLOCK))))
)",
           {programs}, team.data(I32, x), out, block);
  checkEqual(out, expected);
}

TEST_CASE("an exchange in a loop never reads an earlier turn's words", "[numerics][teams]") {
  Team team = GENERATE(teams({4, 128, 2048, 16384}));
  CAPTURE(team);
  int block = team.block(32, 1), turns = 11;
  Reals x = randomIntegers(block, 0, 255), expected = x;
  for (int turn = 0; turn < turns; ++turn) {
    auto sum = std::int64_t(std::accumulate(expected.begin(), expected.end(), 0.0));
    for (double &value : expected)
      value = double((std::int64_t(value) * 3 + sum + turn) % 251);
  }
  Data data = team.data(I64, x);
  team.run(R"(
@triton.jit
def stir(x, turns, BLOCK: tl.constexpr):
    row = tl.load(x + tl.arange(0, BLOCK))
    for turn in range(turns):
        row = (row * 3 + tl.sum(row) + turn) % 251
    tl.store(x + tl.arange(0, BLOCK), row)
)",
           {1}, data, turns, block);
  checkEqual(data, expected);
}

TEST_CASE("a team larger than its block counts each element once", "[numerics]") {
  Team team = GENERATE(teams());
  CAPTURE(team);
  Data x = team.data(F32, {1, 2, 4, 8, 16, 32, 64, 128}), out = team.unwritten(F32, 9);
  team.run(R"(
@triton.jit
def few(x, out):
    row = tl.load(x + tl.arange(0, 8))
    tl.store(out + tl.arange(0, 8), tl.cumsum(row))
    tl.store(out + 8, tl.sum(row))
)",
           {1}, x, out);
  checkEqual(out, {1, 3, 7, 15, 31, 63, 127, 255, 255});
}

TEST_CASE("a scan keeps the order of a function that doesn't commute", "[numerics]") {
  Team team = GENERATE(teams());
  bool reverse = GENERATE(false, true);
  CAPTURE(team, reverse);
  int block = team.block(32, 2);
  Reals a = randomIntegers(block, 1, 9), b = randomIntegers(block, 0, 9, 2), expected(block);
  for (int step = 0, state = 0; step < block; ++step) {
    int i = reverse ? block - 1 - step : step;
    expected[i] = state = (state * int(a[i]) + int(b[i])) % 101;
  }
  Data out = team.unwritten(I32, block);
  team.run(R"(
@triton.jit
def compose(a0, b0, a1, b1):
    return a0 * a1 % 101, (b0 * a1 + b1) % 101

@triton.jit
def recur(a, b, out, REVERSE: tl.constexpr, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    _, states = tl.associative_scan((tl.load(a + i), tl.load(b + i)), 0, compose, reverse=REVERSE)
    tl.store(out + i, states)
)",
           {1}, team.data(I32, a), team.data(I32, b), out, reverse, block);
  checkEqual(out, expected);
}

TEST_CASE("max ignores NaN, and argmax takes the first of equals", "[numerics]") {
  Team team = GENERATE(teams());
  CAPTURE(team);
  int block = team.block(32, 2);
  Reals x = randomIntegers(block, -5, 5);
  x[block / 2 + 1] = x[block / 2 + 6] = x[block - 1] = 7;
  x[3] = x[block - 5] = -7;
  Reals holed = x;
  holed[0] = holed[block / 2] = kNaN;
  Data out = team.unwritten(F32, 4);
  team.run(R"(
@triton.jit
def extremes(x, holed, out, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    tl.store(out, tl.argmax(tl.load(x + i), 0))
    tl.store(out + 1, tl.argmin(tl.load(x + i), 0))
    tl.store(out + 2, tl.max(tl.load(holed + i)))
    tl.store(out + 3, tl.min(tl.load(holed + i)))
)",
           {1}, team.data(F32, x), team.data(F32, holed), out, block);
  checkEqual(out, {block / 2.0 + 1, 3, 7, -7});
}

TEST_CASE("argmax and argmin of NaNs stay out of the padding", "[numerics]") {
  Team team = GENERATE(teams());
  CAPTURE(team);
  int block = team.block(32, 2), width = block - 7;
  Reals nans(width, kNaN), holed = nans;
  holed[width - 2] = -3;
  Data out = team.unwritten(F32, 4);
  team.run(R"(
@triton.jit
def extremes(nans, holed, out, width, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    for k, x in enumerate((nans, holed)):
        tl.store(out + k, tl.argmax(tl.load(x + i, i < width, float("-inf")), 0))
        tl.store(out + 2 + k, tl.argmin(tl.load(x + i, i < width, float("inf")), 0))
)",
           {1}, team.data(F16, nans), team.data(F32, holed), out, width, block);
  checkEqual(out, {0, width - 2.0, 0, width - 2.0});
}

TEST_CASE("all threads take -0 for less than 0", "[numerics]") {
  Team team = GENERATE(teams({1, 32, 128}));
  DType type = GENERATE(DType::F32, DType::F64);
  CAPTURE(team, nameOf(type));
  Data x = team.data(type, tabulate(128, [](int i) { return i % 3 ? 0.0 : -0.0; }));
  Data out = team.unwritten(type, 128);
  team.run(R"(
@triton.jit
def zeros(x, out):
    i = tl.arange(0, 128)
    values = tl.load(x + i)
    tl.store(out + i, 1 / tl.max(values) - 1 / tl.min(values))
)",
           {1}, x, out);
  checkEqual(out, Reals(128, kInfinity));
}

TEST_CASE("sums and scans of 16-bit floats accumulate in f32", "[numerics]") {
  Team team = GENERATE(teams({1, 32, 2048}));
  DType type = GENERATE(F16, BF16);
  CAPTURE(team, nameOf(type));
  // In 16 bits, whatever meets one of the large values before they cancel is lost.
  Reals x(64, 1);
  x[0] = 32768;
  x[63] = -32768;
  Data out = team.unwritten(F32, 2);
  team.run(R"(
@triton.jit
def total(x, out):
    row = tl.load(x + tl.arange(0, 64))
    tl.static_assert(tl.sum(row).dtype == row.dtype)
    tl.store(out, tl.sum(row))
    tl.store(out + tl.arange(0, 64) - 62, tl.cumsum(row), mask=tl.arange(0, 64) == 63)
)",
           {1}, team.data(type, x), out);
  checkEqual(out, {62, 62});
}
