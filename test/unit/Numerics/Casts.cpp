// Every dtype, and the casts between them.

#include "Teams.h"

#include <algorithm>
#include <cstring>

using namespace nereid;
using namespace nereid::test;
using enum DType;
using tools::HostArray;

static const std::vector<DType> kTypes{Bool, I8,     I16,    I32, I64,  U8,  U16, U32,
                                       U64,  F8E4M3, F8E5M2, F16, BF16, F32, F64};

static const char *const kCast = R"(
@triton.jit
def cast(x, out, n, ROUNDING: tl.constexpr):
    i = tl.program_id(0) * 64 + tl.arange(0, 64)
    y = tl.load(x + i, mask=i < n).to(out.dtype.element_ty, fp_downcast_rounding=ROUNDING)
    tl.store(out + i, y, mask=i < n)
)";

static void checkCast(const Team &team, DType from, DType to, const Reals &x,
                      const std::function<double(double)> &cast, Argument rounding) {
  CAPTURE(team, nameOf(from), nameOf(to));
  int count = int(x.size());
  Data out = team.data(to, Reals(count));
  team.run(kCast, {count / 64 + 1}, team.data(from, x), out, count, rounding);
  checkEqual(out, tabulate(count, [&](int i) { return cast(x[i]); }));
}

/// The nearest value of a float type. The 8-bit ones saturate, as they do in Triton.
static double nearest(DType type, double value) {
  if (double limit = type == F8E4M3 ? 448 : 57344; sizeOf(type) == 1)
    value = std::clamp(value, -limit, limit);
  static HostArray cell = HostArray::zeros(F64, {1});
  cell.type = type;
  cell.set(0, value);
  return cell.get(0);
}

/// Every value of an 8- or 16-bit float, in the order of its bits.
static Reals allOf(DType type) {
  HostArray array = HostArray::zeros(type, {1 << 8 * sizeOf(type)});
  for (std::size_t bits = 0; bits < array.size(); ++bits)
    std::memcpy(&array.bytes[bits * sizeOf(type)], &bits, sizeOf(type));
  return tabulate(int(array.size()), [&](int i) { return array.get(i); });
}

/// The points at which rounding to `small` changes, with their neighbours in `wide`.
static Reals boundariesOf(DType small, DType wide) {
  Reals all = allOf(small), points{kInfinity, -kInfinity, kNaN, 3e38F, -3e38F, 1e-45F};
  for (std::size_t i = 1; i < all.size() / 2 && std::isfinite(all[i - 1]); ++i) {
    double middle =
        all[i - 1] + (std::isfinite(all[i]) ? all[i] - all[i - 1] : all[i - 1] - all[i - 2]) / 2;
    for (double toward : {0.0, middle, kInfinity}) {
      double point = wide == F64 ? std::nextafter(middle, toward)
                                 : std::nextafter(float(middle), float(toward));
      points.insert(points.end(), {point, -point});
    }
    points.push_back(all[i - 1]);
  }
  return points;
}

TEST_CASE("every 8- and 16-bit float converts to each other float", "[numerics]") {
  Team team = GENERATE(teams({8}));
  for (DType from : {F8E4M3, F8E5M2, F16, BF16})
    for (DType to : {F8E4M3, F8E5M2, F16, BF16, F32, F64})
      checkCast(
          team, from, to, allOf(from), [&](double v) { return from == to ? v : nearest(to, v); },
          Constant::None());
}

TEST_CASE("floats round once, to the nearest and to even", "[numerics]") {
  Team team = GENERATE(teams({8}));
  for (DType from : {F32, F64})
    for (DType to : {F8E4M3, F8E5M2, F16, BF16})
      checkCast(
          team, from, to, boundariesOf(to, from), [&](double v) { return nearest(to, v); },
          Constant::None());
}

TEST_CASE("floats round toward zero on request", "[numerics]") {
  Team team = GENERATE(teams({8}));
  for (DType to : {F8E5M2, F16, BF16}) {
    Reals steps = allOf(to), x = boundariesOf(to, F32);
    steps.resize(steps.size() / 2);
    std::erase_if(steps, [](double v) { return !std::isfinite(v); });
    std::erase_if(x, [](double v) { return !std::isfinite(v); });
    auto chop = [&](double v) {
      return std::copysign(std::ranges::upper_bound(steps, std::abs(v))[-1], v);
    };
    checkCast(team, F32, to, x, chop, "rtz");
  }
}

TEST_CASE("each dtype converts to each other one", "[numerics]") {
  Team team = GENERATE(teams({32}));
  const Reals candidates{0,   1,     -1,     2,      -2.5,    0.75,    100,      -128,
                         200, 32767, -32768, 40000., 1 << 30, -0x1p31, 0x1.8p31, 0x1p40 + 257};
  for (DType from : kTypes) {
    for (DType to : kTypes) {
      // Triton has no casts between 8-bit floats and integers.
      if (isFloat(from) != isFloat(to) && sizeOf(isFloat(from) ? from : to) == 1)
        continue;
      auto holds = [](DType type, double v) {
        double size = type == Bool ? 2 : std::ldexp(1, 8 * int(sizeOf(type)));
        return isSignedInteger(type) ? -size / 2 <= v && v < size / 2 : 0 <= v && v < size;
      };
      Reals x;
      for (double v : candidates) {
        v = isFloat(from) ? nearest(from, v) : std::trunc(v);
        bool isDefined = isFloat(to) || to == Bool || holds(to, v);
        // A negative integer would become a u64 that a double can't hold.
        if (isFloat(from) ? isDefined : holds(from, v) && (to != U64 || v >= 0))
          x.push_back(v);
      }
      x.resize(16);
      auto cast = [&](double v) {
        if (isFloat(to))
          return from == to ? v : nearest(to, v);
        if (to == Bool)
          return double(v != 0);
        int unused = 64 - 8 * int(sizeOf(to));
        std::uint64_t top = std::uint64_t(std::int64_t(v)) << unused;
        return isSignedInteger(to) ? double(std::int64_t(top) >> unused) : double(top >> unused);
      };
      checkCast(team, from, to, x, cast, Constant::None());
    }
  }
}

TEST_CASE("a float saturates at an integer's ends, and NaN becomes zero", "[numerics]") {
  Team team = GENERATE(teams({32}));
  for (DType from : {F16, F32, F64}) {
    Reals x{kNaN, kInfinity, -kInfinity, 200, -200, 300, -3, 40000, nearest(from, 1e30)};
    for (DType to : {I8, U8, I16, U16, I32, U32, I64, U64}) {
      double size = std::ldexp(1, 8 * int(sizeOf(to))), least = isSignedInteger(to) ? -size / 2 : 0;
      auto cast = [&](double v) {
        return std::isnan(v) ? 0 : std::clamp(v, least, least + size - 1);
      };
      checkCast(team, from, to, x, cast, Constant::None());
    }
  }
  Data out = team.unwritten(I32, 2);
  team.run(R"(
@triton.jit
def known(x, out):
    i = tl.arange(0, 2)
    tl.store(out + i, tl.where(i < 1, tl.load(x + i), float("inf")).to(tl.int32))
)",
           {1}, team.data(F32, {3, 4}), out);
  checkEqual(out, {3, INT32_MAX});
}

TEST_CASE("a narrow float moves between a scalar and a block", "[numerics]") {
  Team team = GENERATE(teams({2}));
  DType type = GENERATE(F8E4M3, F8E5M2, F16, BF16);
  CAPTURE(team, nameOf(type));
  Data x = team.data(type, {-1.5, 0, 0, 0, 0}), out = team.unwritten(F32, 1);
  team.run(R"(
@triton.jit
def spread(x, out):
    tl.store(out, tl.load(x))
    tl.store(x + 1 + tl.arange(0, 4), tl.load(x))
)",
           {1}, x, out);
  checkEqual(x, Reals(5, -1.5));
  checkEqual(out, {-1.5});
}

TEST_CASE("arithmetic on 16-bit floats rounds after each step", "[numerics]") {
  Team team = GENERATE(teams({8, 64}));
  DType type = GENERATE(F16, BF16);
  CAPTURE(team, nameOf(type));
  Reals a = allOf(type), b = a;
  int count = int(a.size());
  for (int i = 0; i < count; ++i)
    b[i] = a[(i * 40503U + 12345) % count];
  Data out = team.data(type, Reals(3 * count));
  team.run(R"(
@triton.jit
def arithmetic(a, b, out, n):
    i = tl.program_id(0) * 64 + tl.arange(0, 64)
    x, y = tl.load(a + i), tl.load(b + i)
    tl.store(out + i, x + y)
    tl.store(out + n + i, x - y)
    tl.store(out + 2 * n + i, x * y)
)",
           {count / 64}, team.data(type, a), team.data(type, b), out, count);
  checkEqual(out, tabulate(3 * count, [&](int i) {
               double x = a[i % count], y = b[i % count];
               return nearest(type, i < count ? x + y : i < 2 * count ? x - y : x * y);
             }));
}

TEST_CASE("a bool is one byte in memory, and any other than 0 is true", "[numerics]") {
  Team team = GENERATE(teams({1, 32}));
  CAPTURE(team);
  Data bytes = team.data(U8, {0, 1, 2, 255, 7, 7, 7, 7, 7});
  team.run(R"(
@triton.jit
def negate(flags):
    i = tl.arange(0, 4)
    tl.store(flags + 4 + i, ~tl.load(flags + i))
)",
           {1}, Tensor(bytes.data(), Bool, team.stream.device(), {9}));
  checkEqual(bytes, {0, 1, 2, 255, 1, 0, 0, 0, 7});
}
