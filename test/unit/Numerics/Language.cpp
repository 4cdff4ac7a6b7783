// The rules of the language that are easy to get wrong, by the values that they give.

#include "Teams.h"

using namespace nereid;
using namespace nereid::test;
using enum DType;

namespace {

struct Number {
  DType type;
  double value;
};

/// `expression` may use `a` and `b`, blocks of 4 equal elements, and the argument `n`.
struct Rule {
  std::string expression;
  Number a, b, result;
  Argument n = 0;
};

void checkRules(std::initializer_list<Rule> rules) {
  Team team = GENERATE(teams({2}));
  for (const Rule &rule : rules) {
    CAPTURE(team, rule.expression, nameOf(rule.a.type), nameOf(rule.b.type));
    Data out = team.data(rule.result.type, Reals(4));
    CHECK_NOTHROW(team.run(R"(
@triton.jit
def rule(pa, pb, out, n):
    i = tl.arange(0, 4)
    a, b = tl.load(pa + i), tl.load(pb + i)
    result = )" + rule.expression +
                               R"(
    tl.static_assert(result.dtype == out.dtype.element_ty, "the result has another dtype")
    tl.store(out + i, result)
)",
                           {1}, team.data(rule.a.type, Reals(4, rule.a.value)),
                           team.data(rule.b.type, Reals(4, rule.b.value)), out, rule.n));
    // A GPU's f32 division may be two units in the last place off.
    checkClose(out.read(), Reals(4, rule.result.value), rule.result.type == F32 ? 0x1p-22 : 0);
  }
}

constexpr Number kUnused{I32, 0};

} // namespace

TEST_CASE("// and % truncate at run time, and floor between constexprs", "[numerics]") {
  checkRules({
      {"a // b", {I32, -7}, {I32, 2}, {I32, -3}},
      {"a % b", {I32, -7}, {I32, 2}, {I32, -1}},
      {"a // -2", {I32, 7}, kUnused, {I32, -3}},
      {"a % -2", {I32, 7}, kUnused, {I32, 1}},
      {"a + -7 // 2", {I32, 0}, kUnused, {I32, -4}},
      {"a + -7 % 2", {I32, 0}, kUnused, {I32, 1}},
      {"a // b", {U32, 4e9}, {U32, 2}, {U32, 2e9}},
      {"a / b", {I32, -7}, {I32, 2}, {F32, -3.5}},
      {"a / b", {I64, 1}, {I64, 4}, {F32, 0.25}},
      {"a % b", {F32, -7.5}, {F32, 2}, {F32, -1.5}},
      {"a % b", {F32, 0x1p100}, {F32, 3}, {F32, 1}},
      {"a >> 1", {I8, -7}, kUnused, {I8, -4}},
      {"a >> 1", {U8, 250}, kUnused, {U8, 125}},
  });
}

TEST_CASE("operands are promoted as in Triton", "[numerics]") {
  checkRules({
      {"a + b", {F64, 0x1p-40}, {F32, 1}, {F64, 1 + 0x1p-40}},
      {"a + b", {F32, 0x1p-15}, {F16, 1}, {F32, 1 + 0x1p-15}},
      {"a + b", {F16, 0x1p-10}, {BF16, 1}, {F16, 1 + 0x1p-10}},
      {"a / b", {F16, 1}, {F16, 3}, {F32, 1.0 / 3}},
      {"a % b", {BF16, 7}, {BF16, 4}, {F32, 3}},
      {"a + b", {I32, -2}, {U32, 1}, {U32, 0x1p32 - 1}},
      {"a + b", {I64, -2}, {U32, 1}, {I64, -1}},
      {"a < b", {I32, -2}, {U32, 1}, {Bool, 0}},
      {"a + b", {BF16, 1}, {I32, 1000}, {F32, 1001}},
      {"a + b", {F16, 1}, {I32, 1000}, {F16, 1001}},
      {"tl.sum(a)", {I8, 100}, kUnused, {I32, 400}},
      {"tl.sum(a)", {U8, 200}, kUnused, {U32, 800}},
      {"tl.sum(a > 0)", {I32, 1}, kUnused, {U32, 4}},
      {"tl.maximum(a, b)", {BF16, 1}, {BF16, 2}, {F32, 2}},
      {"tl.cumsum(a)", {BF16, 0}, kUnused, {F32, 0}},
  });
}

TEST_CASE("a literal takes the block's type, and an argument has its own", "[numerics]") {
  checkRules({
      {"a + 100", {I8, 100}, kUnused, {I8, -56}},
      {"a * 0.5", {F16, 3}, kUnused, {F16, 1.5}},
      {"a * 0.5", {I64, 3}, kUnused, {F32, 1.5}},
      {"a + 0.1", {F64, 0}, kUnused, {F64, 0.1}},
      {"a + 1", {Bool, 1}, kUnused, {I32, 2}},
      {"a * n", {F16, 3}, kUnused, {F32, 1.5}, 0.5},
      {"a + n", {F64, 0}, kUnused, {F64, 0.1F}, 0.1},
      {"a + n", {I8, 100}, kUnused, {I32, 200}, 100},
      {"a + n", {I32, 1}, kUnused, {I64, 0x1p31 + 1}, 1LL << 31},
      {"a + n", {I32, 0}, kUnused, {U64, 0x1p63}, 1ULL << 63},
      {"i * 0 + tl.program_id(0)", kUnused, kUnused, {I32, 0}},
  });
}

TEST_CASE("specialization changes neither a type nor a result", "[numerics]") {
  checkRules({
      {"a + n", {U8, 255}, kUnused, {I32, 256}, 1},
      {"a + n", {U8, 255}, kUnused, {I32, 271}, 16},
      {"a + (n - 8) // 2", {I32, 0}, kUnused, {I32, -3}, 1},
      {"a + n.to(tl.int64)", {I32, 0}, kUnused, {I64, 1}, 1},
      {"a + n % 32", {I32, 0}, kUnused, {I32, -16}, -48},
  });
}

TEST_CASE("an integer over zero is zero, and is its own remainder", "[numerics]") {
  checkRules({
      {"a // b", {I32, -7}, {I32, 0}, {I32, 0}},
      {"a % b", {I32, -7}, {I32, 0}, {I32, -7}},
      {"a // 0", {U32, 7}, kUnused, {U32, 0}},
      {"a % 0", {U32, 7}, kUnused, {U32, 7}},
      {"(a | 256) // b.to(tl.uint8) > 0", {U32, 7}, {I32, 0}, {Bool, 0}},
  });
  Team team = GENERATE(teams({1, 4, 32}));
  CAPTURE(team);
  Reals values = tabulate(16, [](int i) { return i + 1; });
  Data out = team.unwritten(F32, 16);
  team.run(R"(
@triton.jit
def wrap(x, out, n):
    i = tl.arange(0, 16)
    tl.store(out + i, tl.load(x + i % n) * tl.load(x + i // n))
)",
           {1}, team.data(F32, values), out, 0);
  checkEqual(out, values);
}

TEST_CASE("a 16-bit fma rounds once", "[numerics]") {
  checkRules({{"tl.fma(a, a - 0.5, b)", {F16, 33}, {F16, 0x1p-24}, {F16, 1073}},
              {"tl.fma(a, a + 0.125, b)", {BF16, 16}, {BF16, -0x1p-20}, {BF16, 258}}});
}

TEST_CASE("max and maximum ignore NaN", "[numerics]") {
  checkRules({
      {"tl.maximum(a, b)", {F32, kNaN}, {F32, -2}, {F32, -2}},
      {"tl.minimum(a, b)", {F16, 2}, {F16, kNaN}, {F16, 2}},
      {"tl.maximum(a, b, tl.PropagateNan.ALL)", {F32, kNaN}, {F32, -2}, {F32, kNaN}},
      {"tl.max(tl.where(i == 2, b, a))", {F16, kNaN}, {F16, -2}, {F32, -2}},
      {"tl.max(a, 0, return_indices=True)[0]", {F16, 3}, kUnused, {F16, 3}},
      {"a != a", {F32, kNaN}, kUnused, {Bool, 1}},
  });
}

TEST_CASE("control flow carries values, skips dead arms and returns early", "[numerics]") {
  Team team = GENERATE(teams({1, 4, 128, 2048}));
  CAPTURE(team);
  Data out = team.unwritten(F32, 6);
  team.run(R"(
@triton.jit
def flow(out, bias, NEVER: tl.constexpr):
    id = tl.program_id(0)
    x = 0.0
    tl.static_assert(x.dtype == tl.float32)
    if NEVER:
        x = no_such_function(x)
    if bias is not None:
        x += tl.load(bias)
    for k in range(10, id, -3):
        x += k
    while x > 12:
        x /= 2
    if id == 2:
        return
    tl.store(out + id, x if id % 2 == 0 else -x)
)",
           {6}, out, Constant::None(), false);
  checkClose(out.read(), {11, -10.5, kUnwritten, -10.5, 8.5, -8.5}, 1e-6);
}

TEST_CASE("a loop ends although its next step would overflow", "[numerics]") {
  Team team = GENERATE(teams({1}));
  Data out = team.unwritten(I32, 1);
  team.run(R"(
@triton.jit
def count(out, first, end):
    turns = 0
    for _ in range(first, end, 1000):
        turns += 1
    tl.store(out, turns)
)",
           {1}, out, INT32_MAX - 1500, INT32_MAX);
  checkEqual(out, {2});
}

TEST_CASE("a loop keeps its iterations when specializing makes its bounds constant", "[numerics]") {
  Team team = GENERATE(teams({1}));
  Data out = team.unwritten(I32, 2);
  team.run(R"(
@triton.jit
def count(out, n):
    narrow, wide = 0, 0
    for _ in range(-n, 2**31 - 1, 2**30):
        narrow += 1
    far = n.to(tl.int64) * 5 * 2**60
    for _ in range(-far, far, 2**61):
        wide += 1
    tl.store(out, narrow)
    tl.store(out + 1, wide)
)",
           {1}, out, 1);
  checkEqual(out, {2, 5});
}

TEST_CASE("a block has a power-of-two shape and at most 2^20 elements", "[numerics]") {
  Team team{Stream(Device::cpuEmulating(90)), 0};
  const char *source = R"(
@triton.jit
def count(out, N: tl.constexpr):
    tl.store(out, tl.sum(tl.arange(0, N) & 1))
)";
  Data out = team.unwritten(I32, 1);
  team.run(source, {1}, out, 1 << 20);
  checkEqual(out, {1 << 19});
  checkError([&] { team.run(source, {1}, out, 1 << 21); }, Error::Kind::Source, {"test.py:6"});
  checkError([&] { team.run(source, {1}, out, 48); }, Error::Kind::Source, {"test.py:6", "power"});
}

TEST_CASE("nested minima and maxima keep a negation", "[numerics]") {
  Team team = GENERATE(teams({1}));
  Data out = team.unwritten(DType::I32, 4);
  team.run(R"(
@triton.jit
def extremes(x, out, n):
    a, b, c = tl.load(x), tl.load(x + 1), tl.load(x + 2)
    tl.store(out, tl.minimum(tl.minimum(a, -b), c))
    tl.store(out + 1, tl.maximum(tl.maximum(a, b * -1), c))
    tl.store(out + 2, tl.minimum(tl.minimum(a, b // -2), c))
    for i in range(n):
        a = tl.minimum(a, -tl.load(x + i))
    tl.store(out + 3, a)
)",
           {1}, team.data(DType::I32, {1, 8, 3, 9, 2, 4, 5, 6}), out, 8);
  checkEqual(out, {-8, 3, -4, -9});
}
