#include "Fixtures.h"

#include <map>
#include <set>

namespace nereid::test {
namespace {

/// A fresh `add` that chooses between two block sizes, and 200 zeros for it.
struct TunedAdd {
  explicit TunedAdd(Stream stream) : stream(stream) {}

  void launch(const LaunchOptions &options = {}, int n = 200) const {
    kernel.launch(stream, blocksOf(n), options, x.tensor(), n);
  }

  Stream stream;
  int amount = freshNumber();
  Kernel kernel = kernelFrom(addSource(amount, kTwoBlocks));
  Array<int> x{stream, filled(200, 0)};
};

struct Hooks : detail::LaunchHooks {
  void beginWait() noexcept override { misuses += std::exchange(waiting, true), ++waits; }
  void endWait() noexcept override { misuses += !std::exchange(waiting, false); }
  void derive(int config, std::span<Argument> arguments) override {
    misuses += waiting;
    if (onDerive)
      onDerive(arguments);
  }
  void prune(std::vector<int> &configs) override {
    misuses += waiting;
    std::erase(configs, pruned);
  }
  void beforeTrial(int config) override {
    misuses += waiting, ++trials[config];
    if (onTrial)
      onTrial();
  }
  void afterTrial(int config) override {
    misuses += waiting, ++finishedTrials;
    if (inspect)
      inspect();
  }
  bool inspectsTrials() override { return static_cast<bool>(inspect); }
  void beforeLaunch(int config) override { misuses += waiting, ++launches; }

  std::function<void(std::span<Argument>)> onDerive;
  std::function<void()> onTrial, inspect;
  int pruned = -1;
  bool waiting = false;
  int misuses = 0, waits = 0, launches = 0, finishedTrials = 0;
  std::map<int, int> trials;
};

} // namespace

TEST_CASE("the first call of a tuned kernel gives what one launch gives", "[runtime]") {
  TunedAdd add(Stream(GENERATE(devices())));
  Counted counted;
  add.launch();
  CHECK(add.x.read() == filled(200, add.amount));
  add.launch();
  CHECK(add.x.read() == filled(200, 2 * add.amount));
  CHECK(counted(&Counters::tunings) == 1);
  CHECK(counted(&Counters::memoryHits) == 1);

  const TuningResult *result = add.kernel.lastTuning();
  REQUIRE(result);
  CHECK(result->whyUntuned.empty());
  CHECK(result->trials.front().config == 0);
  CHECK(result->trials.back().config == 1);
  for (const Trial &trial : result->trials)
    CHECK(trial.microseconds >= result->trials[result->best].microseconds);
}

TEST_CASE("the tuner picks the config that does far less work", "[runtime]") {
  Stream stream(GENERATE(devices()));
  Kernel spin = kernelFrom(R"(
@triton.autotune([triton.Config({'STEPS': n}) for n in (200000, 2, 100000)], key=[])
@triton.jit
def spin(out, STEPS: tl.constexpr):
    for _ in range(STEPS):
        tl.atomic_add(out + 1, 1)
    tl.store(out, STEPS)
)");
  Array<int> out(stream, {0, 0});
  spin.launch(stream, {1}, LaunchOptions{.threads = 1}, out.tensor());
  CHECK(out.read() == std::vector{2, 2});
}

TEST_CASE("each value of the key is tuned once", "[runtime]") {
  TunedAdd add{Stream(Device::cpu())};
  Counted counted;
  for (int n : {200, 199, 200, 199})
    add.launch({}, n);
  CHECK(counted(&Counters::tunings) == 2);
  CHECK(add.x.read()[198] == 4 * add.amount);
  CHECK(add.x.read()[199] == 2 * add.amount);
}

TEST_CASE("a key chooses its config once, whatever the grid and the other arguments", "[runtime]") {
  Stream stream(GENERATE(devices()));
  Kernel add = kernelFrom(addSource(freshNumber(), kTwoBlocks));
  add = add.withAutotune(Autotune{add.autotune()->configs});
  Array<int> x(stream, filled(1 << 16, 0));
  Counted counted;
  std::set<int> configs;
  for (int n : {250, 1, 256, 300, 5000, 65535}) {
    add.launch(stream, blocksOf(n), x.slice(n % 2, n), n);
    configs.insert(add.lastTuning()->trials[add.lastTuning()->best].config);
  }
  CHECK(configs.size() == 1);
  CHECK(counted(&Counters::tunings) == 1);

  // Asked to, it times the mappings of that config for another grid.
  std::vector<Argument> arguments{x.tensor(), 5000};
  TuningResult result = add.tune(stream, blocksOf(5000), arguments);
  CHECK_FALSE(result.fromCache);
  for (const Trial &trial : result.trials)
    CHECK(configs.contains(trial.config));
  CHECK(add.withAutotune(*add.autotune()).warmup(stream, blocksOf(5000), arguments).mapping() ==
        result.trials[result.best].mapping);
}

TEST_CASE("a key's config gives way only where it can't run", "[runtime]") {
  Stream stream(Device::cpu());
  Kernel kernel = kernelFrom(R"(
@triton.autotune([triton.Config({'N': 1}), triton.Config({'N': 2})], key=[])
@triton.jit
def only(out, ALLOWED: tl.constexpr, N: tl.constexpr):
    tl.static_assert(N & ALLOWED)
    tl.store(out, N)
)");
  Array<int> out(stream, {0});
  for (auto [allowed, expected] : {std::pair{2, 2}, {3, 2}, {1, 1}, {7, 2}}) {
    kernel.launch(stream, {1}, out.tensor(), allowed);
    CHECK(out.read()[0] == expected);
  }
}

TEST_CASE("an error in the middle of a tuning leaves no trace", "[runtime]") {
  TunedAdd add(Stream(GENERATE(devices())));
  Hooks hooks;
  hooks.onTrial = [&] {
    if (hooks.finishedTrials == 2)
      throw std::runtime_error("interrupted");
  };
  CHECK_THROWS_WITH(add.launch({.hooks = &hooks}), "interrupted");
  CHECK(add.x.read() == filled(200, 0));
  add.launch();
  CHECK(add.x.read() == filled(200, add.amount));
}

TEST_CASE("each trial starts from the caller's values, or from zeros if it asks", "[runtime]") {
  TunedAdd add(Stream(GENERATE(devices())));
  bool reset = GENERATE(false, true);
  Autotune autotune = *add.kernel.autotune();
  if (reset)
    autotune.resetToZero = {"x"};
  add.kernel = add.kernel.withAutotune(autotune);
  add.x = Array<int>(add.stream, filled(200, 7));
  Hooks hooks;
  hooks.onTrial = [&] { CHECK(add.x.read() == filled(200, 7)); };
  hooks.inspect = [&] { CHECK(add.x.read() == filled(200, (reset ? 0 : 7) + add.amount)); };
  add.launch({.hooks = &hooks});
  CHECK(hooks.finishedTrials > 2);
  CHECK(add.x.read() == filled(200, 7 + add.amount));
}

TEST_CASE("what can't be restored isn't tuned, and isn't saved as tuned", "[runtime]") {
  struct NoRoom : Allocator {
    void *allocate(std::size_t, const Stream &) override { return nullptr; }
    void deallocate(void *, std::size_t, const Stream &) noexcept override {}
  } noRoom;
  TunedAdd add(Stream(GENERATE(devices())));
  Log log;
  Counted counted;
  std::string reason;
  SECTION("an unknown extent") {
    add.kernel.launch(add.stream, blocksOf(200), Pointer{add.x.data(), DType::I32}, 200);
    reason = "'x', whose extent is unknown";
  }
  SECTION("no room for the copy") {
    add.kernel.launch(Stream(add.stream.device(), nullptr, &noRoom), blocksOf(200), add.x.tensor(),
                      200);
    reason = "no room";
  }
  CHECK(add.x.read() == filled(200, add.amount));
  CHECK(counted(&Counters::tunings) == 0);
  CHECK(add.kernel.lastTuning()->whyUntuned.find(reason) != std::string::npos);
  CHECK(log.notes.back().find(reason) != std::string::npos);

  add.kernel = kernelFrom(addSource(add.amount, kTwoBlocks));
  add.launch();
  CHECK(counted(&Counters::tunings) == 1);
}

TEST_CASE("trials report no failed assertion", "[runtime]") {
  Stream stream(GENERATE(devices()));
  Kernel kernel = kernelFrom(R"(
@triton.jit
def never(x):
    tl.device_assert(tl.load(x) != 0, "zero")
)");
  Array<int> x(stream, {0});
  std::vector<Argument> arguments{x.tensor()};
  TuningResult result = kernel.tune(stream, {1}, arguments);
  CHECK(result.trials[result.best].microseconds > 0);
  CHECK_NOTHROW(stream.synchronize());
}

TEST_CASE("a config doesn't win by failing an assertion early", "[runtime]") {
  Stream stream(GENERATE(devices()));
  Kernel kernel = kernelFrom(R"(
@triton.autotune([triton.Config({'STEP': n}) for n in (4, 3)], key=[])
@triton.jit
def count(out, n, STEP: tl.constexpr):
    tl.device_assert(n % STEP == 0, "ragged")
    for _ in range(0, n, STEP):
        tl.atomic_add(out, STEP)
)");
  Array<int> out(stream, {0});
  auto launch = [&](int n) { kernel.launch(stream, {1}, out.tensor(), n), stream.synchronize(); };
  checkError([&] { launch(30001); }, Error::Kind::Assertion, {"ragged"});
  launch(30003);
  CHECK(out.read()[0] == 30003);
  CHECK(kernel.lastTuning()->trials.front().failure == "it fails an assertion");
}

TEST_CASE("a config that needs too much is skipped, unless all do", "[runtime]") {
  TunedAdd add(Stream(GENERATE(
      filter([](Device device) { return device.isCuda() || device.emulatedSm(); }, devices()))));
  // One thread of a GPU can't hold a million elements.
  Config large{{{"BLOCK", 1 << 20}}}, small{{{"BLOCK", 8}}};
  add.kernel = add.kernel.withAutotune(Autotune{{large}});
  checkError([&] { add.launch({.threads = 1}); }, Error::Kind::Resources,
             {"no config can run", "threads=1"});
  add.kernel = add.kernel.withAutotune(Autotune{{large, small}});
  add.launch({.threads = 1});
  CHECK(add.kernel.lastTuning()->trials[0].failure.find("threads=1") != std::string::npos);
  CHECK(add.x.read() == filled(200, add.amount));
}

TEST_CASE("a config that a static_assert refuses is skipped, unless all are", "[runtime]") {
  Stream stream(Device::cpu());
  Kernel kernel = kernelFrom(R"(
@triton.autotune([triton.Config({'N': 1}), triton.Config({'N': 2})], key=[])
@triton.jit
def put(out, LEAST: tl.constexpr, N: tl.constexpr):
    tl.static_assert(N >= LEAST, "too small")
    tl.store(out, N)
)");
  Array<int> out(stream, {0});
  kernel.launch(stream, {1}, out.tensor(), 2);
  CHECK(out.read()[0] == 2);
  CHECK(kernel.lastTuning()->trials[0].failure.starts_with("test.py:7"));
  checkError([&] { kernel.launch(stream, {1}, out.tensor(), 3); }, Error::Kind::Source,
             {"test.py:7", "too small"});
}

TEST_CASE("a mistake is found once, however many configs have it", "[runtime]") {
  Kernel kernel = kernelFrom(R"(
@triton.autotune([triton.Config({}, num_warps=n) for n in (1, 2, 4, 8)], key=[])
@triton.jit
def mistaken(n):
    return_value = nowhere + n
)");
  Counted counted;
  checkError([&] { kernel.launch(Stream(Device::cpu()), {1}, 2); }, Error::Kind::Source,
             {"test.py:7", "nowhere"});
  CHECK(counted(&Counters::analyses) == 1);
}

TEST_CASE("a binding's hooks prune, derive and surround each wait and trial", "[runtime]") {
  TunedAdd add(Stream(GENERATE(devices())));
  Hooks hooks;
  hooks.pruned = 0;
  hooks.onDerive = [](std::span<Argument> arguments) { arguments[1] = arguments[2].bits() + 2; };
  auto launch = [&] { add.kernel.launch(add.stream, {2}, {.hooks = &hooks}, add.x.tensor()); };
  launch();
  CHECK(hooks.trials[0] == 0);
  CHECK(hooks.trials[1] == hooks.finishedTrials);
  CHECK(hooks.launches == hooks.finishedTrials + 1);
  CHECK(std::ranges::count(add.x.read(), add.amount) == 130);

  CHECK(std::exchange(hooks.waits, 0) > 0);
  launch();
  CHECK(hooks.waits == (add.stream.device().isCuda() ? 0 : 1));
  CHECK(hooks.misuses == 0);
}

TEST_CASE("a config with an empty grid doesn't keep the others from running", "[runtime]") {
  TunedAdd add{Stream(Device::cpu())};
  Autotune autotune = *add.kernel.autotune();
  std::ranges::reverse(autotune.configs);
  add.kernel.withAutotune(autotune).launch(
      add.stream, [](const Config &config) { return GridSize{64 / config.integer("BLOCK")}; },
      add.x.tensor(), 64);
  CHECK(std::ranges::count(add.x.read(), add.amount) == 64);
}

TEST_CASE("tune reports its progress, launches nothing and guides later launches", "[runtime]") {
  Stream stream(GENERATE(devices()));
  Kernel add = kernelFrom(addSource(freshNumber()));
  Array<int> x(stream, filled(256, 0));
  std::vector<Argument> arguments{x.tensor(), 256, 256};
  std::vector<TuningProgress> steps;
  TuningResult result =
      add.tune(stream, {1}, arguments, {}, {.progress = [&](auto step) { steps.push_back(step); }});
  CHECK(x.read() == filled(256, 0));
  CHECK_FALSE(result.fromCache);
  REQUIRE(steps.size() >= 4);
  CHECK(steps.front().total == std::ssize(result.trials));
  CHECK(steps.back().phase == TuningProgress::Phase::Timing);
  CHECK(steps.back().done == steps.back().total);
  CHECK(add.warmup(stream, {1}, arguments).mapping() == result.trials[result.best].mapping);

  Counted counted;
  add.launch(stream, {1}, arguments);
  CHECK(counted(&Counters::memoryHits) == 1);
  CHECK(add.tune(stream, {1}, arguments).fromCache);
  CHECK_FALSE(add.tune(stream, {1}, arguments, {}, {.fresh = true}).fromCache);
  CHECK(counted(&Counters::compiles) == 0);
}

} // namespace nereid::test
