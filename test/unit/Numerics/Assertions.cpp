// A failed assertion ends its program, whatever the team.

#include "../Runtime/Fixtures.h"
#include "Teams.h"

namespace nereid::test {

using enum DType;

static void checkFails(const Team &team, const std::function<void()> &launch,
                       std::string_view message) {
  checkError(
      [&] {
        launch();
        team.stream.synchronize();
      },
      Error::Kind::Assertion, {message});
}

TEST_CASE("a failed assertion ends its program before what it guards", "[numerics][teams]") {
  Team team = GENERATE(teams());
  bool isScalar = GENERATE(false, true);
  CAPTURE(team, isScalar);
  int block = team.block(64, 2), programs = team.threads > 32 ? 3 : 35;
  Data out = team.unwritten(I32, programs * block), before = team.unwritten(I32, programs);
  checkFails(
      team,
      [&] {
        team.run(R"(
@triton.jit
def guarded(out, before, SCALAR: tl.constexpr, BLOCK: tl.constexpr):
    id, i = tl.program_id(0), tl.arange(0, BLOCK)
    tl.store(before + id, 1)
    wild = (id == 1) if SCALAR else (id == 1) & (i == BLOCK - 3)
    far = wild.to(tl.int64) << 40
    for turn in range(2):
        tl.device_assert(far == 0, "too far")
        tl.store(out + id * BLOCK + i + far, tl.max(i) + turn)
    while id == 1:
        tl.store(before + id, 2)
)",
                 {programs}, out, before, isScalar, block);
      },
      "too far");
  checkEqual(before, Reals(programs, 1));
  checkEqual(
      out, tabulate(programs * block, [&](int i) { return i / block == 1 ? kUnwritten : block; }));
}

TEST_CASE("an assertion in a combiner holds for the values that are combined", "[numerics]") {
  Team team = GENERATE(teams({0, 1, 4, 32, 128, 2048}));
  bool scans = GENERATE(false, true);
  CAPTURE(team, scans);
  int block = team.block(16, 2);
  Data out = team.unwritten(I32, block);
  auto run = [&](const Reals &values) {
    team.run(R"(
@triton.jit
def add(a, b):
    if a != 0:
        tl.device_assert(b >= 0, "negative")
    tl.device_assert(a >= 0, "negative")
    left = b
    while left != 0:
        left = left // 2 if left > 0 else left
    tl.device_assert(a + b <= LIMIT, "too large")
    return a + b + left

LIMIT = tl.constexpr()" +
                 std::to_string(block) + R"()

@triton.jit
def total(x, out, SCANS: tl.constexpr, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    values = tl.load(x + i)
    tl.store(out + i, tl.associative_scan(values, 0, add) if SCANS else tl.reduce(values, 0, add))
)",
             {1}, team.data(I32, values), out, scans, block);
  };
  Reals values(block, 1);
  values[block - 3] = -block;
  checkFails(team, [&] { run(values); }, "negative");
  values[block - 3] = 2;
  checkFails(team, [&] { run(values); }, "too large");
  checkEqual(out, Reals(block, kUnwritten));
  // The total is just at the limit, so nothing may be counted twice.
  run(Reals(block, 1));
  checkEqual(out, tabulate(block, [&](int i) { return scans ? i + 1 : block; }));
}

TEST_CASE("programs don't wait for one that an assertion has ended", "[numerics]") {
  Team team = GENERATE(teams({1, 32, 128}));
  CAPTURE(team);
  Data out = team.unwritten(I32, 1);
  checkFails(
      team,
      [&] {
        team.run(R"(
@triton.jit
def meet(gate, out):
    tl.device_assert(tl.program_id(0) != 5, "absent")
    tl.atomic_add(gate, 1)
    while tl.load(gate, volatile=True) < tl.num_programs(0):
        pass
    tl.store(out, 1)
)",
                 {8}, team.data(I32, {0}), out);
      },
      "absent");
  checkEqual(out, {kUnwritten});
}

TEST_CASE("each kernel's failed assertion is raised, among many that hold", "[numerics]") {
  if (!haveGpu())
    return;
  Stream stream(Device::cuda());
  Kernel kernel = kernelFrom(R"(
@triton.jit
def late(n, ID: tl.constexpr):
    for _ in range(n):
        tl.debug_barrier()
    tl.device_assert(n == 0, f"number {ID}")
)");
  for (int id = 0; id < 8; ++id)
    kernel.launch(stream, {1}, 0, id);
  for (int id : {2, 5})
    kernel.launch(stream, {1}, 1 << 24, id);
  std::string both = errorOf([&] { stream.synchronize(); }).what();
  both += errorOf([&] { stream.synchronize(); }).what();
  CHECK_THAT(both, Catch::Contains("number 2") && Catch::Contains("number 5"));
  CHECK_NOTHROW(stream.synchronize());
}

} // namespace nereid::test
