#include "Fixtures.h"

namespace nereid::test {

TEST_CASE("an event orders the work of two streams", "[streams]") {
  Device device = GENERATE(devices());
  OwnedStream first(device), second(device);
  CHECK(first.handle() != second.handle());
  Array<int> x(first, filled(64, 0)), y(second, filled(64, 0));
  Kernel add = kernelFrom(addSource(1));
  Event began(device), ended(device);
  began.record(first);
  for (int i = 0; i < 200; ++i)
    add.launch(first, {1}, x.tensor(), 64, 64);
  Event(ended).record(first);
  ended.precede(second);
  second.copy(y.data(), x.data(), 64 * sizeof(int));
  CHECK(y.read() == filled(64, 200));
  CHECK(ended.isDone());
  CHECK(ended.microsecondsSince(began) > 0);
  CHECK(began.microsecondsSince(began) == 0);
}

TEST_CASE("an event that was never recorded is done, and has no time", "[streams]") {
  Stream stream(GENERATE(devices()));
  Event never(stream.device()), recorded(stream.device());
  recorded.record(stream);
  never.precede(stream);
  never.synchronize();
  CHECK(never.isDone());
  checkError([&] { recorded.microsecondsSince(never); }, Error::Kind::Value,
             {"earlier", "recorded"});
  checkError([&] { never.microsecondsSince(recorded); }, Error::Kind::Value, {"later", "recorded"});
}

TEST_CASE("an event belongs to its device", "[streams]") {
  Stream stream(Device::cpu());
  Event other(Device::cuda()), own(Device::cpu());
  checkError([&] { other.record(stream); }, Error::Kind::Value, {"cuda:0", "cpu"});
  checkError([&] { other.precede(stream); }, Error::Kind::Value, {"cuda:0", "cpu"});
  checkError([&] { own.microsecondsSince(other); }, Error::Kind::Value, {"cuda:0", "cpu"});
}

TEST_CASE("a stream that has been moved from refuses work", "[streams]") {
  Device device = GENERATE(devices());
  OwnedStream first(device), third(device);
  const Stream &moved = first;
  void *handle = first.handle();
  OwnedStream second(std::move(first));
  third = std::move(second);
  CHECK(third.handle() == handle);
  Array<int> x(third, filled(64, 0));
  Kernel add = kernelFrom(addSource(1));
  for (const std::function<void()> &work : std::initializer_list<std::function<void()>>{
           [&] { moved.synchronize(); }, [&] { moved.fill(x.data(), 1, 4); },
           [&] { Buffer buffer(moved, 16); }, [&] { Event(device).record(moved); },
           [&] { add.launch(moved, {1}, x.tensor(), 64, 64); },
           [&] { Graph::capture(moved, [] {}); }})
    checkError(work, Error::Kind::Value, {"moved from"});
  add.launch(third, {1}, x.tensor(), 64, 64);
  CHECK(x.read() == filled(64, 1));
}

} // namespace nereid::test
