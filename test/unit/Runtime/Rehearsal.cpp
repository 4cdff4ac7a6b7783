// Trials keep off the caller's memory, or there are none.

#include "Fixtures.h"

#include <sys/mman.h>
#include <sys/resource.h>

namespace nereid::test {
namespace {

Kernel tunedFrom(const std::string &parameters, const std::string &body) {
  return kernelFrom("@triton.autotune([triton.Config({'BLOCK': b}) for b in (32, 64)], key=[])\n"
                    "@triton.jit\ndef kernel" +
                    std::to_string(freshNumber()) + "(" + parameters + ", BLOCK: tl.constexpr):\n" +
                    "    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)\n" + body);
}

std::vector<int> read(const Stream &stream, const int *data, std::size_t count) {
  std::vector<int> values(count);
  stream.copy(values.data(), data, count * sizeof(int));
  stream.synchronize();
  return values;
}

/// 4 GiB of integers. On the host they take no memory until they are touched.
class Huge {
public:
  static constexpr std::int64_t kCount = 1 << 30;

  explicit Huge(const Stream &stream) : device(stream.device()) {
    if (device.isCuda())
      buffer = Buffer(stream, kBytes);
    data = static_cast<int *>(device.isCuda()
                                  ? buffer.data()
                                  : mmap(nullptr, kBytes, PROT_READ | PROT_WRITE,
                                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    stream.fill(buffer.data(), 0, buffer.bytes());
  }
  Huge(const Huge &) = delete;
  Huge &operator=(const Huge &) = delete;
  ~Huge() {
    if (!device.isCuda())
      munmap(data, kBytes);
  }

  Tensor tensor() const { return {data, DType::I32, device, {kCount}}; }

  int *data;

private:
  static constexpr std::size_t kBytes = kCount * sizeof(int);
  Device device;
  Buffer buffer;
};

long peakMegabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss >> 10;
}

} // namespace

TEST_CASE("a tuning keeps what others write meanwhile, even where the kernel adds", "[runtime]") {
  struct Meddler : detail::LaunchHooks {
    void afterTrial(int) override { meddle(); }
    std::function<void()> meddle;
  } hooks;
  Stream stream(GENERATE(devices()));
  Array<int> x(stream, filled(256, 0));
  int meddlings = 0;
  Kernel add = kernelFrom(addSource(1));
  hooks.meddle = [&] { ++meddlings, add.launch(stream, {1}, x.tensor(), 256, 256); };
  tunedFrom("x", "    tl.atomic_add(x + 2 * i, 1000)")
      .launch(stream, blocksOf(64), {.hooks = &hooks}, x.tensor());
  std::vector<int> expected = filled(256, meddlings);
  for (int i = 0; i < 128; i += 2)
    expected[i] += 1000;
  CHECK(meddlings > 2);
  CHECK(x.read() == expected);
}

TEST_CASE("tuning a small update of a huge tensor copies none of it", "[runtime]") {
  Stream stream(GENERATE(devices()));
  Huge cache(stream);
  Array<std::int64_t> slots(stream, {Huge::kCount - 64, 0, Huge::kCount / 3});
  Kernel append = tunedFrom("cache, slots", R"(
    places = cache + tl.load(slots + i // 64) + i % 64
    tl.store(places, tl.load(places) + 1)
)");
  long before = peakMegabytes();
  append.launch(stream, blocksOf(192), cache.tensor(), slots.tensor());
  CHECK(append.lastTuning()->whyUntuned.empty());
  CHECK(peakMegabytes() - before < 1024);
  for (std::int64_t slot : slots.read())
    CHECK(read(stream, cache.data + slot, 64) == filled(64, 1));
  CHECK(read(stream, cache.data + 64, 64) == filled(64, 0));
}

TEST_CASE("a kernel that takes addresses from what it writes is tuned on a copy", "[runtime]") {
  Stream stream(GENERATE(devices()));
  Kernel push = tunedFrom("queue", "    tl.store(queue + 1 + tl.atomic_add(queue + 0 * i, 1), 7)");
  std::vector<int> expected = filled(129, 7);
  expected[0] = 128;
  SECTION("a small one") {
    Array<int> queue(stream, filled(129, 0));
    push.launch(stream, blocksOf(128), queue.tensor());
    CHECK(push.lastTuning()->whyUntuned.empty());
    CHECK(queue.read() == expected);
  }
  SECTION("or not at all") {
    Huge queue(stream);
    push.launch(stream, blocksOf(128), queue.tensor());
    CHECK_THAT(push.lastTuning()->whyUntuned, Catch::Contains("'queue' is too large to copy"));
    CHECK(read(stream, queue.data, 129) == expected);
  }
}

TEST_CASE("a kernel that writes past a view isn't tuned, and a config that does is skipped",
          "[runtime]") {
  Stream stream(GENERATE(devices()));
  Array<int> x(stream, filled(128, 0));
  int length = GENERATE(16, 96);
  Kernel add = tunedFrom("x", "    tl.store(x + i, tl.load(x + i) + 1)");
  add.launch(stream, blocksOf(96), x.slice(0, length));
  const TuningResult &result = *add.lastTuning();
  CHECK_THAT(length == 16 ? result.whyUntuned : result.trials.back().failure,
             Catch::Contains("out of the bounds of 'x'"));
  CHECK(result.whyUntuned.empty() == (length == 96));
  CHECK(read(stream, x.data(), 96) == filled(96, 1));
  CHECK(x.read()[96] == 0);
}

TEST_CASE("a kernel that waits for something outside its launch isn't tuned", "[runtime]") {
  struct Peer : detail::LaunchHooks {
    void decided(int, const CompiledKernel &) override { answer(); }
    std::function<void()> answer;
  } hooks;
  Stream stream(GENERATE(filter([](Device any) { return any.emulatedSm() == 0; }, devices())));
  Array<int> flag(stream, {0});
  hooks.answer = [&] { stream.fill(flag.data(), 1, 1); };
  Kernel take = tunedFrom("flag", "    while tl.atomic_cas(flag, 1, 2) != 1:\n        pass");
  take.launch(stream, {1}, {.hooks = &hooks}, flag.tensor());
  CHECK_THAT(take.lastTuning()->whyUntuned, Catch::Contains("still polling"));
  CHECK(flag.read() == std::vector{2});
}

TEST_CASE("a trial doesn't wait for a lock that somebody held when it was copied", "[runtime]") {
  struct Rival : detail::LaunchHooks {
    void beforeTrial(int) override { setLock(++trials == 3); }
    void decided(int, const CompiledKernel &) override { setLock(false); }
    std::function<void(bool)> setLock;
    int trials = 0;
  } hooks;
  Stream stream(GENERATE(filter([](Device any) { return any.emulatedSm() == 0; }, devices())));
  Array<int> lock(stream, {0});
  hooks.setLock = [&](bool isHeld) { stream.fill(lock.data(), isHeld, 1); };
  Kernel take = tunedFrom("lock", "    while tl.atomic_cas(lock, 0, 2) != 0:\n        pass");
  take.launch(stream, {1}, {.hooks = &hooks}, lock.tensor());
  CHECK(take.lastTuning()->whyUntuned.empty());
  CHECK_THAT(take.lastTuning()->trials.front().failure, Catch::Contains("still polling"));
  CHECK(lock.read() == std::vector{2});
}

} // namespace nereid::test
