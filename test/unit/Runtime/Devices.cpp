#include "Fixtures.h"
#include "nereid/Detail.h"

#include <numeric>

namespace nereid::test {

TEST_CASE("devices are named as on the command line", "[runtime]") {
  CHECK(Device::parse("cpu") == Device::cpuEmulating(90));
  CHECK(Device::parse("cuda") == Device::cuda(0));
  CHECK(Device::parse("cuda:12").str() == "cuda:12");
  for (const char *name : {"", "gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999", "cpu:0"})
    checkError([&] { Device::parse(name); }, Error::Kind::Value, {name, "cuda:N"});
  CHECK(Device::preferred().isCuda() == (Device::cudaCount() > 0));
  checkError([] { Device::cuda(999).info(); }, Error::Kind::Device, {"there is no"});
}

TEST_CASE("NEREID_EMULATE gives the CPU a GPU's mappings", "[runtime]") {
  CHECK(Device::cpu().info().target == "host");
  Setting emulate("NEREID_EMULATE", "sm_90");
  CHECK(Device::cpu().info().target == "host-sm_90");
  CHECK(Device::cpu().info().multiprocessors == 132);
  CHECK(Device::cpuEmulating(120).info().sharedBytes == 99 << 10);
  CHECK(Device::cpuEmulating(80).info().target == "host-sm_80");
  Setting nonsense("NEREID_EMULATE", "hopper");
  checkError([] { Device::cpu().info(); }, Error::Kind::Value, {"NEREID_EMULATE", "hopper"});
}

TEST_CASE("a tensor's extent covers its strides", "[runtime]") {
  float data[64];
  auto extent = [&](Sizes shape, Sizes strides) {
    Extent bytes = Tensor(data + 32, DType::F32, Device::cpu(), shape, strides).extent();
    auto origin = reinterpret_cast<std::intptr_t>(data + 32);
    return std::pair(static_cast<int>(bytes.begin - origin), static_cast<int>(bytes.end - origin));
  };
  CHECK(extent({}, {}) == std::pair(0, 4));
  CHECK(extent({2, 3}, {}) == std::pair(0, 24));
  CHECK(extent({2, 3}, {10, 0}) == std::pair(0, 44));
  CHECK(extent({2, 3}, {-10, 2}) == std::pair(-40, 20));
  CHECK(extent({0, 3}, {10, 2}) == std::pair(0, 0));
  checkError([&] { extent({2, -3}, {}); }, Error::Kind::Value, {"negative"});
  checkError([&] { extent({2, 3}, {1}); }, Error::Kind::Value, {"2 dimensions", "1 strides"});
  checkError([&] { extent({INT64_MAX, 2}, {}); }, Error::Kind::Value, {"too large"});
  checkError([&] { extent(std::vector<std::int64_t>(17, 1), {}); }, Error::Kind::Value,
             {"at most 16"});
}

TEST_CASE("a failed allocation is an error, and the device stays usable", "[runtime]") {
  Stream stream(GENERATE(devices()));
  checkError([&] { Buffer huge(stream, SIZE_MAX); }, Error::Kind::Resources,
             {"no room", stream.device().str()});
  Array<std::uint8_t> bytes(stream, {1, 2, 3, 4});
  stream.fill(bytes.data() + 1, 9, 2);
  CHECK(bytes.read() == std::vector<std::uint8_t>{1, 9, 9, 4});
  checkError([&] { bytes.tensor({5}); }, Error::Kind::Value, {"doesn't fit"});
}

TEST_CASE("timing runs the work as often as it is told to", "[runtime]") {
  Stream stream(GENERATE(devices()));
  Array<int> x(stream, filled(64, 0));
  Kernel add = kernelFrom(addSource(1));
  Timing timing =
      stream.time([&] { add.launch(stream, {1}, x.tensor(), 64, 64); }, {.warmups = 2, .runs = 5});
  CHECK(x.read() == filled(64, 7));
  CHECK(0 < timing.minimum);
  CHECK(timing.minimum <= timing.median);
  CHECK(timing.median <= timing.maximum);
}

TEST_CASE("each program runs once, under every kind of team", "[runtime]") {
  Stream stream(GENERATE(devices()));
  int threads = GENERATE(1, 4, 32, 128, 2048);
  INFO(stream.device().info().target << ", threads=" << threads);
  Kernel count = kernelFrom(R"(
@triton.jit
def count(out, x):
    row = tl.program_id(2) * tl.num_programs(1) + tl.program_id(1)
    program = row * tl.num_programs(0) + tl.program_id(0)
    tl.atomic_add(out + program, program + tl.sum(tl.load(x + tl.arange(0, 64)), 0))
)");
  constexpr int kPrograms = 37 * 3 * 2;
  Array<int> out(stream, filled(kPrograms + 64, 0)), ones(stream, filled(64, 1));
  auto launch = [&] {
    count.launch(stream, {37, 3, 2}, LaunchOptions{.threads = threads}, out.tensor(),
                 ones.tensor());
  };
  if (threads > detail::architectureOf(stream.device()).largestTeam())
    return checkError(launch, Error::Kind::Resources, {"cluster"});
  launch();
  std::vector<int> expected = filled(kPrograms + 64, 0);
  std::iota(expected.begin(), expected.begin() + kPrograms, 64);
  CHECK(out.read() == expected);
}

TEST_CASE("programs that wait for each other finish", "[runtime]") {
  Stream stream(GENERATE(devices()));
  // Each program waits for the next, so all of them must be alive at once.
  Kernel relay = kernelFrom(R"(
@triton.jit
def relay(baton):
    me = tl.program_id(0)
    while tl.atomic_add(baton + me + 1, 0) == 0:
        pass
    tl.atomic_add(baton + me, tl.atomic_add(baton + me + 1, 0) + 1)
)");
  constexpr int kPrograms = 16;
  std::vector<int> values = filled(kPrograms, 0);
  values.push_back(1);
  Array<int> baton(stream, values);
  relay.launch(stream, {kPrograms}, baton.tensor());
  std::iota(values.rbegin(), values.rend(), 1);
  CHECK(baton.read() == values);
}

TEST_CASE("a failed assertion is raised once, and the device stays usable", "[runtime]") {
  Stream stream(GENERATE(devices()));
  Kernel kernel = kernelFrom(R"(
@triton.jit
def guarded(out, bad):
    tl.device_assert(tl.program_id(0) != bad, "not this one")
    tl.store(out + tl.program_id(0), bad)
)");
  Array<int> out(stream, filled(8, 0));
  checkError(
      [&] {
        kernel.launch(stream, {8}, out.tensor(), 5);
        stream.synchronize();
      },
      Error::Kind::Assertion, {"test.py:6", "not this one", "program (5, 0, 0)"});
  kernel.launch(stream, {8}, out.tensor(), 9);
  CHECK(out.read() == filled(8, 9));
}

TEST_CASE("NEREID_CHECK reports an access out of bounds, and doesn't make it", "[runtime]") {
  Stream stream(GENERATE(devices()));
  Setting check("NEREID_CHECK", "1");
  Kernel add = kernelFrom(addSource(1));
  Array<int> x(stream, filled(128, 0));
  checkError(
      [&] {
        add.launch(stream, {2}, x.slice(0, 64), 128, 64);
        stream.synchronize();
      },
      Error::Kind::Index, {"test.py:7", "'x'", "program (1, 0, 0)"});
  CHECK(x.read().back() == 0);
}

TEST_CASE("NEREID_CHECK allows the gaps of a strided view, and nothing past its ends",
          "[runtime]") {
  Stream stream(GENERATE(devices()));
  Setting check("NEREID_CHECK", "1");
  Kernel add = kernelFrom(addSource(1));
  Array<int> x(stream, filled(128, 0));
  auto launch = [&](int n) {
    add.launch(stream, {1}, Tensor(x.data(), DType::I32, stream.device(), {32}, {2}), n, 64);
    stream.synchronize();
  };
  launch(63);
  CHECK(x.read()[61] == 1);
  checkError([&] { launch(64); }, Error::Kind::Index, {"'x'"});
  CHECK(x.read()[63] == 0);
}

} // namespace nereid::test
