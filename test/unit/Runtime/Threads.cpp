#include "Fixtures.h"

#include <future>

namespace nereid::test {

TEST_CASE("threads that make the same first call at once share one compilation", "[runtime]") {
  // On a GPU, these threads have no CUDA context.
  Stream stream(GENERATE(devices()));
  int amount = freshNumber();
  Array<int> x(stream, filled(8 * 64, 0));
  Counted counted;
  Kernel shared = kernelFrom(addSource(amount));
  atOnce(8, [&](int thread) {
    Kernel add = thread % 2 ? shared : kernelFrom(addSource(amount));
    add.launch(stream, {1}, x.slice(thread * 64L, 64), 64, 64);
  });
  CHECK(x.read() == filled(8 * 64, amount));
  CHECK(counted(&Counters::compiles) == 1);
}

TEST_CASE("threads that make the same first call at once share one tuning", "[runtime]") {
  Stream stream(GENERATE(devices()));
  int amount = freshNumber();
  Array<int> x(stream, filled(8 * 64, 0));
  Counted counted;
  Kernel add = kernelFrom(addSource(amount, kTwoBlocks));
  atOnce(8, [&](int thread) { add.launch(stream, blocksOf(64), x.slice(thread * 64L, 64), 64); });
  CHECK(x.read() == filled(8 * 64, amount));
  CHECK(counted(&Counters::tunings) == 1);
}

TEST_CASE("launches stay right while other threads add to the same kernel's table", "[runtime]") {
  Stream stream(Device::cpu());
  Array<int> x(stream, filled(4 * 64, 0));
  Kernel add = kernelFrom(addSource(1)).withAutotune(Autotune{.key = {"n"}});
  atOnce(4, [&](int thread) {
    for (int n = 1; n <= 64; ++n)
      add.launch(stream, {1}, {.threads = 1}, x.slice(thread * 64L, 64), n, 64);
  });
  std::vector<int> expected(4 * 64UL);
  for (std::size_t i = 0; i < expected.size(); ++i)
    expected[i] = 64 - static_cast<int>(i % 64);
  CHECK(x.read() == expected);
}

TEST_CASE("a compilation in progress holds up no other launch", "[runtime]") {
  Stream stream(GENERATE(devices()));
  int amount = freshNumber();
  Array<int> x(stream, filled(64, 0));
  Kernel add = kernelFrom(addSource(amount));

  // The log is written with the compilation's locks held, so its sink can stall one.
  std::promise<void> stalled, released;
  std::atomic<bool> isFirst = true;
  setLogSink([&](LogLevel, std::string_view) {
    if (!isFirst.exchange(false))
      return;
    stalled.set_value();
    released.get_future().wait();
  });
  auto slow = std::async(std::launch::async, [&] { add.launch(stream, {1}, x.tensor(), 64, 64); });
  stalled.get_future().wait();
  add.launch(stream, {2}, x.tensor(), 64, 32);
  CHECK(x.read() == filled(64, amount));
  released.set_value();
  slow.get();
  setLogSink(nullptr);
  CHECK(x.read() == filled(64, 2 * amount));
}

TEST_CASE("threads record, load and launch from a pack at once", "[runtime]") {
  Stream stream(GENERATE(devices()));
  TemporaryFolder folder;
  int amount = freshNumber();
  auto add = [&](const Kernel &kernel, const Stream &where, int n) {
    Array x(stream, filled(n, 0));
    kernel.launch(where, {(n + 31) / 32}, x.tensor(), n, 32);
    return x.read() == filled(n, amount);
  };
  PackWriter writer;
  Kernel source = kernelFrom(addSource(amount));
  std::atomic<int> right = 0;
  atOnce(4, [&](int thread) { right += add(source, writer.recording(stream), 16 << thread); });
  writer.save(folder.path / "add.pack");

  Kernel shared = Module::fromPack(folder.path / "add.pack").kernel("add");
  atOnce(4, [&](int thread) {
    right += add(shared, stream, 1 + 50 * thread);
    right += add(Module::fromPack(folder.path / "add.pack").kernel("add"), stream, 7);
  });
  CHECK(right == 12);
}

} // namespace nereid::test
