// Nereid inside a program that uses CUDA itself. These tests play that program, through the driver.

#include "Application.h"

namespace nereid::test {

TEST_CASE("a first call during a capture doesn't tune, and the graph outlives it", "[runtime]") {
  if (!haveGpu())
    return;
  Application application;
  Stream stream = application.stream();
  Array<int> x(stream, filled(200, 0));
  int amount = freshNumber();
  Counted counted;
  application.capture([&] {
    CHECK(stream.isCapturing());
    Buffer scratch(stream, 1 << 20);
    stream.fill(scratch.data(), 0, scratch.bytes());
    // With checks it needs a fault record, which is one more allocation.
    Setting check("NEREID_CHECK", "1");
    kernelFrom(addSource(amount, kTwoBlocks)).launch(stream, blocksOf(200), x.tensor(), 200);
  });
  CHECK(counted(&Counters::tunings) == 0);
  CHECK(x.read() == filled(200, 0));
  application.replay();
  application.replay();
  CHECK(x.read() == filled(200, 2 * amount));
}

TEST_CASE("a kernel that was first called in a capture is tuned after it", "[runtime]") {
  if (!haveGpu())
    return;
  Application application;
  Stream stream = application.stream();
  Array<int> x(stream, filled(200, 0));
  int amount = freshNumber();
  Kernel add = kernelFrom(addSource(amount, kTwoBlocks));
  auto launch = [&] { add.launch(stream, blocksOf(200), x.tensor(), 200); };
  Counted counted;
  application.capture(launch);
  launch();
  application.replay();
  CHECK(counted(&Counters::tunings) == 1);
  CHECK(x.read() == filled(200, 2 * amount));
}

TEST_CASE("launches that overlap see each other's writes, in a graph too", "[runtime]") {
  if (!haveGpu())
    return;
  Kernel mirror = kernelFrom(R"(
@triton.jit
def mirror(source, target):
    i = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    tl.store(target + i, tl.load(source + (tl.num_programs(0) * 1024 - 1 - i)) + 1)
    tl.extra.cuda.gdc_wait()
)");
  constexpr int kPrograms = 300, kRounds = 200;
  LaunchOptions options{.threads = GENERATE(8, 128)};
  Application application;
  Stream stream = application.stream();
  Array<int> a(stream, filled(kPrograms << 10, 0)), b(stream, filled(kPrograms << 10, 0));
  auto bounce = [&] {
    for (int round = 0; round < kRounds; ++round) {
      mirror.launch(stream, {kPrograms}, options, a.tensor(), b.tensor());
      mirror.launch(stream, {kPrograms}, options, b.tensor(), a.tensor());
    }
  };
  bounce();
  application.capture(bounce);
  application.replay();
  CHECK(a.read() == filled(kPrograms << 10, 4 * kRounds));
}

TEST_CASE("a launch uses the caller's context, and leaves the current one as it was", "[runtime]") {
  if (!haveGpu())
    return;
  int amount = freshNumber();
  Kernel add = kernelFrom(addSource(amount));
  auto launchAndCheck = [&](Device device) {
    void *before = currentContext();
    Stream stream(device);
    Array<int> x(stream, filled(64, 0));
    add.launch(stream, {1}, x.tensor(), 64, 64);
    CHECK(x.read() == filled(64, amount));
    CHECK(currentContext() == before);
  };
  Counted counted;
  launchAndCheck(Device::cuda());
  // The second context often has the address of the first, which is gone by then.
  for (int i = 0; i < 2; ++i) {
    void *own = nullptr;
    cuda("cuCtxCreate_v2", &own, 0U, 0);
    launchAndCheck(Device::cuda());
    cuda("cuCtxDestroy_v2", own);
  }
  CHECK(counted(&Counters::compiles) == 1);

  Application onTheFirstGpu;
  launchAndCheck(Device::cuda(Device::cudaCount() - 1));
}

TEST_CASE("a GPU reaches pinned host memory, and no other", "[runtime]") {
  if (!haveGpu())
    return;
  Application application;
  Stream stream = application.stream();
  int *pinned = nullptr;
  cuda("cuMemHostAlloc", &pinned, 64 * sizeof(int), 0U);
  std::fill_n(pinned, 64, 1);
  std::vector<int> pageable(64);
  int amount = freshNumber();
  Kernel add = kernelFrom(addSource(amount, kTwoBlocks));
  auto launch = [&](int *data, int n) {
    add.launch(stream, {2}, Tensor(data, DType::I32, Device::cpu(), {n}), n);
    stream.synchronize();
  };
  launch(pinned, 64);
  CHECK(std::vector(pinned, pinned + 64) == filled(64, 1 + amount));
  CHECK_NOTHROW(launch(pageable.data(), 0));
  checkError([&] { launch(pageable.data(), 64); }, Error::Kind::Value, {"'x'", "pinned"});
  cuda("cuMemFreeHost", pinned);
}

TEST_CASE("a fault on the GPU is raised by the next launch", "[runtime]") {
  if (!haveGpu())
    return;
  Application application;
  Stream stream = application.stream();
  Array<int> x(stream, filled(64, 0));
  kernelFrom("@triton.jit\ndef never(x):\n    tl.device_assert(tl.load(x) != 0, 'zero')\n")
      .launch(stream, {1}, x.tensor());
  cuda("cuStreamSynchronize", stream.handle());
  auto launch = [&] { kernelFrom(addSource(1)).launch(stream, {1}, x.tensor(), 64, 64); };
  checkError(launch, Error::Kind::Assertion, {"zero"});
  launch();
  CHECK(x.read() == filled(64, 1));
}

} // namespace nereid::test
