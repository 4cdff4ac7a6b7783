#include "Fixtures.h"

namespace nereid::test {

TEST_CASE("memory stays flat over a million launches", "[runtime]") {
  Stream stream(GENERATE(filter([](Device any) { return any.emulatedSm() == 0; }, devices())));
  Array<int> x(stream, filled(32, 0));
  Kernel plain = kernelFrom(addSource(1)), tuned = kernelFrom(addSource(1, kTwoBlocks));
  // The plain kernel's size is new each time, and that alone mustn't be remembered.
  int size = 32;
  auto launch = [&](int pairs) {
    for (int i = 0; i < pairs; ++i) {
      plain.launch(stream, {1}, {.threads = 1}, x.tensor(), size++, 32);
      tuned.launch(stream, blocksOf(32), {.threads = 1}, x.tensor(), 32);
    }
    stream.synchronize();
  };
  launch(10'000);
  std::int64_t before = bytesInUse();
  launch(500'000);
  CHECK(bytesInUse() - before < 100'000);
  CHECK(x.read() == filled(32, 1'020'000));
}

TEST_CASE("memory stays flat when a kernel is read and dropped again and again", "[runtime]") {
  Stream stream(Device::cpu());
  Array<int> x(stream, filled(32, 0));
  auto launch = [&](int times) {
    for (int i = 0; i < times; ++i)
      kernelFrom(addSource(1, kTwoBlocks)).launch(stream, blocksOf(32), x.tensor(), 32);
  };
  launch(100);
  std::int64_t before = bytesInUse();
  launch(1000);
  CHECK(bytesInUse() - before < 20'000);
  CHECK(x.read() == filled(32, 1100));
}

} // namespace nereid::test
