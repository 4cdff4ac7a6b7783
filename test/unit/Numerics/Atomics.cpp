#include "Teams.h"

#include <algorithm>

using namespace nereid;
using namespace nereid::test;
using enum DType;

TEST_CASE("an atomic updates each element once, however many threads hold it", "[numerics]") {
  Team team = GENERATE(teams());
  DType type = GENERATE(I32, U64, F16, BF16, F32, F64);
  CAPTURE(team, nameOf(type));
  // The first add is wide but for the end of its mask, and the second returns what it found.
  Data sums = team.data(type, Reals(16)), olds = team.unwritten(type, 3 * 16);
  Reals own = tabulate(3 * 16, [](int i) { return i; });
  Data owned = team.data(type, own);
  team.run(R"(
@triton.jit
def add(sums, owned, olds, n):
    i = tl.arange(0, 16)
    mine = tl.program_id(0) * 16 + i
    tl.atomic_add(sums + i, i.to(sums.dtype.element_ty), mask=i < n)
    tl.store(olds + mine, tl.atomic_add(owned + mine, 2, mask=i < n), mask=i < n)
)",
           {3}, sums, owned, olds, 13);
  checkEqual(sums, tabulate(16, [](int i) { return i < 13 ? 3 * i : 0; }));
  checkEqual(owned, tabulate(3 * 16, [](int i) { return i % 16 < 13 ? i + 2 : i; }));
  checkEqual(olds, tabulate(3 * 16, [](int i) { return i % 16 < 13 ? i : kUnwritten; }));
}

TEST_CASE("all threads see a scalar atomic's result", "[numerics][teams]") {
  Team team = GENERATE(teams());
  CAPTURE(team);
  int block = team.block(32, 1), rows = 2 * team.programs();
  Data next = team.data(I32, {0}), out = team.data(I32, Reals(rows * block));
  team.run(R"(
@triton.jit
def claim(next, out, turns, BLOCK: tl.constexpr):
    for _ in range(turns):
        row = tl.atomic_add(next, 1)
        tl.store(out + row * BLOCK + tl.arange(0, BLOCK), row + 1)
)",
           {team.programs()}, next, out, 2, block);
  checkEqual(next, {double(rows)});
  checkEqual(out, tabulate(rows * block, [&](int i) { return 1 + std::floor(1.0 * i / block); }));
}

TEST_CASE("atomic max and min order floats and integers of either sign", "[numerics]") {
  Team team = GENERATE(teams({1, 32, 2048}));
  DType type = GENERATE(I32, U32, I64, F32, F64);
  CAPTURE(team, nameOf(type));
  // Bins 0 and 1 get one sign each. For u32 the values straddle 2^31.
  double middle = type == U32 ? 0x1p31 : 0, start = middle - 2;
  Reals x = randomIntegers(5 * 64, -99, 99), mosts(8, start), leasts(8, start);
  for (int i = 0; i < 5 * 64; ++i) {
    int bin = i % 8;
    x[i] = middle + (bin == 0 ? -1 - std::abs(x[i]) : bin == 1 ? std::abs(x[i]) : x[i]);
    mosts[bin] = std::max(mosts[bin], x[i]);
    leasts[bin] = std::min(leasts[bin], x[i]);
  }
  Data most = team.data(type, Reals(8, start)), least = team.data(type, Reals(8, start));
  team.run(R"(
@triton.jit
def extremes(x, most, least):
    i = tl.program_id(0) * 64 + tl.arange(0, 64)
    tl.atomic_max(most + i % 8, tl.load(x + i))
    tl.atomic_min(least + i % 8, tl.load(x + i), sem="relaxed")
)",
           {5}, team.data(type, x), most, least);
  checkEqual(most, mosts);
  checkEqual(least, leasts);
}

TEST_CASE("bitwise atomics, exchange and compare-and-swap return the old value", "[numerics]") {
  Team team = GENERATE(teams({1, 32, 128, 2048}));
  DType type = GENERATE(I32, I64);
  CAPTURE(team, nameOf(type));
  Data x = team.data(type, {12, 10}), olds = team.unwritten(type, 10);
  team.run(R"(
@triton.jit
def chain(x, olds):
    i = tl.arange(0, 2)
    tl.store(olds + i, tl.atomic_and(x + i, 6))
    tl.store(olds + 2 + i, tl.atomic_or(x + i, 9, scope="cta"))
    tl.store(olds + 4 + i, tl.atomic_xor(x + i, 3, scope="sys"))
    wanted = tl.full([2], 14, x.dtype.element_ty)
    tl.store(olds + 6 + i, tl.atomic_cas(x + i, wanted, -wanted))
    tl.store(olds + 8 + i, tl.atomic_xchg(x + 1 - i, 7 + i))
)",
           {1}, x, olds);
  checkEqual(olds, {12, 10, 4, 2, 13, 11, 14, 8, 8, -14});
  checkEqual(x, {8, 7});
}

static const char *const kLock = R"(
@triton.jit
def locked(lock, totals, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    tl.store(totals + i, tl.load(totals + (i + 1) % BLOCK) + tl.program_id(0))
    tl.atomic_xchg(lock, 0)
)";

TEST_CASE("a lock protects plain accesses", "[numerics]") {
  Team team = GENERATE(teams({0, 1, 4, 32, 128, 1024}));
  CAPTURE(team);
  int block = team.block(32, 2), programs = 40;
  Data lock = team.data(I32, {0}), totals = team.data(I32, Reals(block));
  team.run(kLock, {programs}, lock, totals, block);
  checkEqual(totals, Reals(block, programs * (programs - 1) / 2.0));
  checkEqual(lock, {0});
}

TEST_CASE("a kernel that polls is refused a cluster", "[numerics]") {
  Team team{Stream(Device::cpuEmulating(90)), 2048};
  checkError([&] { team.run(kLock, {1}, team.data(I32, {0}), team.unwritten(I32, 32), 32); },
             Error::Kind::Resources, {"threads=2048", "polls"});
}

TEST_CASE("a program waits for one that starts later", "[numerics]") {
  Team team = GENERATE(teams({0, 1, 4, 32, 128, 1024}));
  bool isVolatile = GENERATE(false, true);
  CAPTURE(team, isVolatile);
  int block = team.block(32, 1), programs = 9;
  Reals ready(programs + 1), rows((programs + 1) * block);
  ready.back() = 1;
  Data data = team.data(I32, rows);
  team.run(R"(
@triton.jit
def relay(ready, rows, VOLATILE: tl.constexpr, BLOCK: tl.constexpr):
    id, i = tl.program_id(0), tl.arange(0, BLOCK)
    if VOLATILE:
        while tl.load(ready + id + 1, volatile=True) == 0:
            pass
    while tl.atomic_add(ready + id + 1, 0, sem="acquire") == 0:
        pass
    tl.store(rows + id * BLOCK + i, tl.load(rows + (id + 1) * BLOCK + BLOCK - 1 - i) + 1)
    tl.atomic_xchg(ready + id, 1, sem="release")
)",
           {programs}, team.data(I32, ready), data, isVolatile, block);
  checkEqual(data, tabulate(int(rows.size()),
                            [&](int i) { return programs - std::floor(1.0 * i / block); }));
}
