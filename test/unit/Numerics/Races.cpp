// Programs that change memory under each other, and that wait for each other.

#include "../Runtime/Fixtures.h"
#include "Teams.h"

namespace nereid::test {

using enum DType;

TEST_CASE("a team takes one branch on a value that other programs update", "[numerics][teams]") {
  Setting interleave("NEREID_INTERLEAVE", "1");
  Team team = GENERATE(teams({0, 4, 32, 128, 2048}));
  std::string hint = GENERATE("", ".cg");
  CAPTURE(team, hint);
  int block = team.block(64, 2), rows = team.stream.device().isCuda() ? 2000 : 24;
  Data peaks = team.unwritten(I32, rows), best = team.data(I32, {0});
  team.run(R"(
@triton.jit
def rising(peaks, best, rows, HINT: tl.constexpr, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    for row in range(tl.program_id(0), rows, tl.num_programs(0)):
        peak = tl.max((i * 7 + row) % BLOCK + row)
        if peak > tl.load(best, cache_modifier=HINT):
            tl.atomic_max(best, peak + tl.min(i))
        tl.store(peaks + row, peak)
)",
           {rows / 6}, peaks, best, rows, hint, block);
  checkEqual(peaks, tabulate(rows, [&](int row) { return block - 1 + row; }));
  checkEqual(best, {block - 2.0 + rows});
}

TEST_CASE("a value that other programs update is one value in a whole block", "[numerics]") {
  Setting interleave("NEREID_INTERLEAVE", "1");
  Team team = GENERATE(teams({4, 32, 128, 2048}));
  CAPTURE(team);
  int block = team.block(64, 2), programs = team.stream.device().isCuda() ? 500 : 12;
  Data seen = team.unwritten(I32, programs * block);
  team.run(R"(
@triton.jit
def witness(seen, ticks, BLOCK: tl.constexpr):
    tl.atomic_add(ticks, 1)
    tl.store(seen + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK), tl.load(ticks))
    tl.atomic_add(ticks, 1)
)",
           {programs}, seen, team.data(I32, {0}), block);
  Reals values = seen.read();
  checkClose(values, tabulate(programs * block, [&](int i) { return values[i - i % block]; }), 0);
  CHECK(values.front() > 0);
}

/// Each program holds its block across a barrier for the whole grid.
static const char *const kBarrier = R"(
@triton.jit
def rotate(x, sums, gate, HOW: tl.constexpr, BLOCK: tl.constexpr):
    id, count = tl.program_id(0), tl.num_programs(0)
    row = x + id * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(row)
    tl.store(sums + id, tl.sum(values))
    tl.atomic_add(gate, 1)
    if HOW == "atomic":
        while tl.atomic_add(gate, 0) < count:
            pass
    else:
        while tl.load(gate, cache_modifier=HOW) < count:
            pass
    tl.store(row, values + tl.load(sums + (id + 1) % count))
)";

struct Barrier {
  Barrier(Device device, int eachMultiprocessor, int block)
      : team{Stream(device), 0}, block(block),
        programs(eachMultiprocessor * device.info().multiprocessors) {}

  void check(const Kernel &kernel, const std::string &how,
             const LaunchOptions &options = {}) const {
    Data x = team.data(I32, Reals(std::size_t(programs) * block, 1));
    kernel.launch(team.stream, {programs}, options, x, team.unwritten(I32, programs),
                  team.data(I32, {0}), how, block);
    checkEqual(x, Reals(std::size_t(programs) * block, 1 + block));
  }

  Team team;
  int block, programs;
};

TEST_CASE("a grid barrier that is sized for Triton's teams is met", "[numerics]") {
  Device device = GENERATE(devices());
  std::string how = GENERATE("atomic", ".cg", ".cv", "");
  // On a GPU, twelve of these fit only with fewer registers than they would like.
  Barrier barrier(device, device.isCuda() ? 12 : 1, device.isCuda() ? 8192 : 2048);
  CAPTURE(device.str(), how);
  Kernel kernel = kernelFrom(kBarrier);
  barrier.check(kernel, how);
  if (how != "atomic")
    return;
  kernel = kernel.withAutotune(Autotune{{{.numWarps = 2}, {.numWarps = 4}}});
  barrier.check(kernel, how, {.wishes = {.maySpill = true}});
  CHECK(kernel.lastTuning()->whyUntuned.empty());
  for (const Trial &trial : kernel.lastTuning()->trials)
    CHECK(trial.threads <= 128);
}

TEST_CASE("a kernel that polls gets no larger team than `numWarps`", "[numerics]") {
  int numWarps = GENERATE(0, 1, 16);
  Argument pointer = Argument::anyPointer(I32);
  std::vector<Argument> arguments{pointer, pointer, pointer, GENERATE("atomic", ".cg"), 16384};
  CHECK(kernelFrom(kBarrier).compile("sm_90", arguments, {.numWarps = numWarps}, {64}).threads() ==
        32 * (numWarps ? numWarps : 4));
}

TEST_CASE("a cooperative launch runs all programs at once, or is refused", "[numerics]") {
  Device device = GENERATE(devices());
  Barrier(device, 2, 256).check(kernelFrom(kBarrier), "atomic", {.cooperative = true});
  if (device.isCuda() || device.emulatedSm())
    checkError(
        [&] {
          Barrier(device, 33, 256).check(kernelFrom(kBarrier), "atomic", {.cooperative = true});
        },
        Error::Kind::Resources, {"cooperative", "the grid has"});
}

} // namespace nereid::test
