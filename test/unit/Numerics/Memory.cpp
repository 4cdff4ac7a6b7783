// Grids, masks, program order, and moving elements between threads.

#include "Teams.h"

#include <algorithm>

using namespace nereid;
using namespace nereid::test;
using enum DType;

TEST_CASE("each program of a 3-D grid runs once and knows its place", "[numerics]") {
  Team team = GENERATE(teams());
  CAPTURE(team);
  int x = team.programs(), y = 3, z = 2;
  Data out = team.data(I32, Reals(x * y * z + 200));
  team.run(R"(
@triton.jit
def places(out):
    x, y, z = tl.program_id(0), tl.program_id(1), tl.program_id(2)
    place = (z * tl.num_programs(1) + y) * tl.num_programs(0) + x
    tl.atomic_add(out + place, x + 1000 * y + 10000 * z + 100000 * tl.num_programs(2))
)",
           {x, y, z}, out);
  checkEqual(out, tabulate(x * y * z + 200, [&](int i) {
               int row = i / x, plane = row / y;
               return plane < z ? i % x + 1000 * (row % y) + 10000 * plane + 100000 * z : 0;
             }));
}

TEST_CASE("a copy stops at its mask, at any alignment and length", "[numerics]") {
  Team team = GENERATE(teams({1, 32, 2048}));
  DType type = GENERATE(I8, F16, F32, I64);
  auto [first, shortfall] = GENERATE(table<int, int>({{0, 16}, {0, 3}, {1, 16}}));
  CAPTURE(team, nameOf(type), first, shortfall);
  int block = team.block(32, 16), count = 2 * block - shortfall;
  Reals x = randomIntegers(count + first, -99, 99), expected = x;
  std::fill_n(expected.begin(), first, kUnwritten);
  expected.resize(x.size() + 32, kUnwritten);
  Data in = team.data(type, x), out = team.unwritten(type, int(expected.size()));
  team.run(R"(
@triton.jit
def copy(x, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, mask=i < n), mask=i < n)
)",
           {2}, in.from(first), out.from(first), count, block);
  checkEqual(out, expected);
}

TEST_CASE("a masked lane reads `other`, or 0, and is never dereferenced", "[numerics]") {
  Team team = GENERATE(teams());
  CAPTURE(team);
  Data out = team.unwritten(F32, 16);
  team.run(R"(
@triton.jit
def masked(x, out, n):
    i = tl.arange(0, 8)
    wild = x + tl.where(i < n, i.to(tl.int64), 1 << 44)
    tl.store(out + i, tl.load(wild, mask=i < n))
    tl.store(out + 8 + i, tl.load(wild, mask=i < n, other=-1.5))
    tl.store(wild, 0.0, mask=i < 0 * n)
    tl.atomic_add(wild, 1.0, mask=i < n)
)",
           {1}, team.data(F32, {1, 2, 3}), out, 3);
  checkEqual(out, {1, 2, 3, 0, 0, 0, 0, 0, 1, 2, 3, -1.5, -1.5, -1.5, -1.5, -1.5});
}

TEST_CASE("rows are gathered by their ids", "[numerics]") {
  Team team = GENERATE(teams());
  int width = GENERATE(16, 13);
  CAPTURE(team, width);
  int rows = team.block(64) / 16, count = team.programs() * rows - 1;
  Reals table = randomReals(50 * width, BF16), ids = randomIntegers(count, 0, 49);
  Data out = team.unwritten(BF16, (count + 1) * width);
  team.run(R"(
@triton.jit
def lookup(table, ids, out, count, width, ROWS: tl.constexpr):
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    columns = tl.arange(0, 16)[None, :]
    inside = (rows < count)[:, None] & (columns < width)
    wanted = tl.load(ids + rows, mask=rows < count)
    values = tl.load(table + wanted[:, None] * width + columns, mask=inside)
    tl.store(out + rows[:, None] * width + columns, values, mask=inside)
)",
           {team.programs()}, team.data(BF16, table), team.data(I64, ids), out, count, width, rows);
  checkEqual(out, tabulate((count + 1) * width, [&](int i) {
               return i < count * width ? table[int(ids[i / width]) * width + i % width]
                                        : kUnwritten;
             }));
}

TEST_CASE("negative indices are divided toward zero before they become addresses", "[numerics]") {
  Team team = GENERATE(teams({32, 128, 2048}));
  CAPTURE(team);
  Data out = team.unwritten(F32, 1024);
  team.run(R"(
@triton.jit
def halves(table, out):
    a = tl.arange(0, 1024) - 512
    tl.store(out + tl.arange(0, 1024), tl.load(table + 32 + a // 16) + 100 * tl.load(table + 16 + a % 16))
)",
           {1}, team.data(F32, tabulate(64, [](int i) { return i; })), out);
  checkEqual(out, tabulate(1024, [](int i) {
               int a = i - 512, quotient = a / 16;
               return 32 + quotient + 100 * (16 + a % 16);
             }));
}

TEST_CASE("a promise need only hold within each wide access", "[numerics]") {
  Team team = GENERATE(teams({1, 4, 32}));
  CAPTURE(team);
  Data out = team.unwritten(F32, 256);
  // A common idiom, although the indices wrap around in the middle of a block.
  team.run(R"(
@triton.jit
def wrap(x, out, n):
    i = tl.program_id(0) * 128 + tl.arange(0, 128)
    tl.store(out + i, tl.load(x + tl.max_contiguous(tl.multiple_of(i % n, 128), 128)))
)",
           {2}, team.data(F32, tabulate(256, [](int i) { return i; })), out, 132);
  checkEqual(out, tabulate(256, [](int i) { return i % 132; }));
}

TEST_CASE("a program reads what its other threads wrote", "[numerics][teams]") {
  Team team = GENERATE(teams());
  CAPTURE(team);
  int block = team.block(32, 2), count = block * team.programs();
  Reals x = randomIntegers(count, 0, 99), expected = x;
  for (auto row = expected.begin(); row != expected.end(); row += block)
    for (int turn = 0; turn < 3; ++turn)
      std::rotate(row, row + (block / 2 + turn), row + block);
  Data data = team.data(I32, x);
  team.run(R"(
@triton.jit
def rotate(x, turns, BLOCK: tl.constexpr):
    row, i = x + tl.program_id(0) * BLOCK, tl.arange(0, BLOCK)
    for turn in range(turns):
        tl.store(row + i, tl.load(row + (i + BLOCK // 2 + turn) % BLOCK))
)",
           {team.programs()}, data, 3, block);
  checkEqual(data, expected);
}

TEST_CASE("arguments that overlap count as one", "[numerics]") {
  Team team = GENERATE(teams());
  int shift = GENERATE(1, 4);
  CAPTURE(team, shift);
  int block = team.block(32);
  Reals x = randomIntegers(block + shift, 0, 99), expected = x;
  for (int turn = 0; turn < 2; ++turn)
    std::copy_backward(expected.begin(), expected.begin() + block, expected.end());
  Data data = team.data(F32, x);
  team.run(R"(
@triton.jit
def shift(source, target, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    tl.store(target + i, tl.load(source + i))
    tl.store(target + i, tl.load(source + i))
)",
           {1}, data, data.from(shift), block);
  checkEqual(data, expected);
}

TEST_CASE("a scalar that all threads hold is incremented once", "[numerics]") {
  Team team = GENERATE(teams());
  CAPTURE(team);
  int block = team.block(32, 1);
  Data counter = team.data(I32, {5}), seen = team.unwritten(I32, block);
  team.run(R"(
@triton.jit
def increment(counter, seen, turns, BLOCK: tl.constexpr):
    for _ in range(turns):
        tl.store(counter, tl.load(counter) + 1)
    tl.store(seen + tl.arange(0, BLOCK), tl.load(counter))
)",
           {1}, counter, seen, 3, block);
  checkEqual(counter, {8});
  checkEqual(seen, Reals(block, 8));
}

static void checkTranspose(const Team &team, DType type, int each) {
  int count = team.block(128, each), rows = 16, columns = count / rows, tiles = team.programs();
  CAPTURE(team, nameOf(type), rows, columns);
  Reals x = randomIntegers(tiles * count, 0, 99);
  Data out = team.unwritten(type, tiles * count);
  team.run(R"(
@triton.jit
def transpose(x, out, R: tl.constexpr, C: tl.constexpr):
    r, c, tile = tl.arange(0, R), tl.arange(0, C), tl.program_id(0) * R * C
    values = tl.load(x + tile + r[:, None] * C + c[None, :])
    tl.store(out + tile + c[:, None] * R + r[None, :], tl.trans(values))
)",
           {tiles}, team.data(type, x), out, rows, columns);
  checkEqual(out, tabulate(tiles * count, [&](int i) {
               int within = i % count;
               return x[i - within + within % rows * columns + within / rows];
             }));
}

TEST_CASE("a tile is transposed", "[numerics][teams]") {
  checkTranspose(GENERATE(teams()), F32, 4);
}

TEST_CASE("a tile is transposed whatever the size of its elements", "[numerics]") {
  Team team = GENERATE(teams({4, 128, 1024, 2048}));
  checkTranspose(team, U8, 16);
  checkTranspose(team, F64, 16); // From 1024 threads on, this is more than the scratch memory.
}

TEST_CASE("a block is gathered, flipped and counted across its threads", "[numerics][teams]") {
  Team team = GENERATE(teams());
  CAPTURE(team);
  int block = team.block(32, 2);
  Reals x = randomIntegers(block, 0, 15), picks = randomIntegers(block, 0, block - 1, 2);
  Data out = team.unwritten(I32, block), counts = team.unwritten(I32, 16);
  team.run(R"(
@triton.jit
def shuffle(x, picks, out, counts, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    row = tl.load(x + i)
    tl.store(out + i, tl.gather(row, tl.load(picks + i), 0) + 16 * tl.flip(row, 0))
    tl.store(counts + tl.arange(0, 16), tl.histogram(row, 16))
)",
           {1}, team.data(I32, x), team.data(I32, picks), out, counts, block);
  checkEqual(out, tabulate(block, [&](int i) { return x[int(picks[i])] + 16 * x[block - 1 - i]; }));
  checkEqual(counts, tabulate(16, [&](int bin) { return double(std::ranges::count(x, bin)); }));
}
