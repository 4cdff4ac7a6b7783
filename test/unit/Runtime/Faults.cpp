// Which stream throws a fault.

#include "Application.h"

#include <future>

namespace nereid::test {
namespace {

/// Work that faults if its id isn't 0, in an operator or at an assertion.
class Request {
public:
  Request(Device device, bool asserts)
      : home(device), asserts(asserts), table(home, {5}), out(home, {0}), id(home, {1}) {}

  void operator()(const Stream &stream) const {
    if (asserts)
      kernel.launch(stream, {1}, id.tensor());
    else
      ops::embedding(stream, table.tensor({1, 1}), id.tensor(), out.tensor({1, 1}));
  }

  void setId(const Stream &stream, bool isBad) const { stream.fill(id.data(), isBad, 1); }

  /// Checks that `work` throws its fault.
  void checkThrownBy(const std::function<void()> &work) const {
    checkError(work, asserts ? Error::Kind::Assertion : Error::Kind::Index,
               {asserts ? "not zero" : "id 1"});
  }
  void checkThrownOnceIn(const Stream &stream) const {
    checkThrownBy([&] { stream.synchronize(); });
    CHECK_NOTHROW(stream.synchronize());
  }

private:
  Stream home;
  bool asserts;
  Array<float> table, out;
  Array<int> id;
  Kernel kernel =
      kernelFrom("@triton.jit\ndef zero(x):\n    tl.device_assert(tl.load(x) == 0, 'not zero')\n");
};

/// Holds up a stream's later work until it is opened or dropped. It needs a current context.
class Gate {
public:
  explicit Gate(const Stream &stream) {
    void (*wait)(void *) = [](void *future) {
      std::unique_ptr<std::future<void>>(static_cast<std::future<void> *>(future))->wait();
    };
    cuda("cuLaunchHostFunc", stream.handle(), wait, new std::future<void>(opening.get_future()));
  }
  void open() { opening.set_value(); }

private:
  std::promise<void> opening;
};

void waitWithoutFaults(const Stream &stream) {
  Event event(stream.device());
  event.record(stream);
  event.synchronize();
}

} // namespace

TEST_CASE("a fault is thrown by its own stream alone", "[faults]") {
  Device device = GENERATE(devices());
  bool asserts = GENERATE(false, true);
  OwnedStream guilty(device), innocent(device);
  Request bad(device, asserts), good(device, asserts);
  good.setId(innocent, false);
  Graph graph = Graph::capture(innocent, [&] { bad(innocent); });
  for (bool replays : {false, true}) {
    auto run = [&] { replays ? graph.launch(guilty) : bad(guilty); };
    if (device.isCuda())
      run();
    else
      bad.checkThrownBy(run);
    waitWithoutFaults(guilty);
    CHECK_NOTHROW(good(innocent));
    CHECK_NOTHROW(innocent.synchronize());
    CHECK_NOTHROW(Stream(device).synchronize());
    if (device.isCuda())
      bad.checkThrownBy([&] { good(guilty); });
    CHECK_NOTHROW(guilty.synchronize());
  }
}

TEST_CASE("a graph's fault stays with its launch when another stream runs the graph", "[faults]") {
  if (!haveGpu())
    return;
  Application application;
  Device device = Device::cuda();
  Request request(device, GENERATE(false, true));
  bool firstIsBad = GENERATE(false, true), overlaps = GENERATE(false, true);
  OwnedStream first(device), second(device);
  std::optional graph = Graph::capture(first, [&] { request(first); });
  // The first launch may load code, which waits for the GPU.
  request.setId(first, false);
  graph->launch(first);
  request.setId(first, firstIsBad);
  first.synchronize();

  Gate gate(first);
  graph->launch(first);
  Event ended(device);
  ended.record(first);
  if (!overlaps) {
    gate.open();
    ended.synchronize();
  }
  ended.precede(second);
  request.setId(second, !firstIsBad);
  graph->launch(second);
  if (overlaps)
    gate.open();
  graph.reset();
  CHECK_NOTHROW((firstIsBad ? second : first).synchronize());
  request.checkThrownOnceIn(firstIsBad ? first : second);
}

TEST_CASE("a foreign graph's fault goes to the capturing or the default stream", "[faults]") {
  if (!haveGpu())
    return;
  Application application;
  Stream capturing = application.stream(), standard(Device::cuda());
  OwnedStream replaying(Device::cuda());
  Request bad(Device::cuda(), GENERATE(false, true));
  application.capture([&] { bad(capturing); });
  for (auto [sooner, later] : {std::pair(capturing, standard), std::pair(standard, capturing)}) {
    application.replay(replaying);
    CHECK_NOTHROW(replaying.synchronize());
    bad.checkThrownOnceIn(sooner);
    CHECK_NOTHROW(later.synchronize());
  }
  bad(capturing);
  waitWithoutFaults(capturing);
  CHECK_NOTHROW(standard.synchronize());
  bad.checkThrownOnceIn(capturing);
}

TEST_CASE("the legacy stream is the default one, and each thread has its own", "[faults]") {
  if (!haveGpu())
    return;
  Device device = Device::cuda();
  Stream legacy(device, std::bit_cast<void *>(1L)), perThread(device, std::bit_cast<void *>(2L));
  Request bad(device, GENERATE(false, true));
  bad(legacy);
  bad.checkThrownOnceIn(Stream(device));

  bad(perThread);
  waitWithoutFaults(perThread);
  // Each of these threads also ends with a fault that the next must not inherit.
  for (int thread = 0; thread < 3; ++thread)
    CHECK_NOTHROW(std::async(std::launch::async, [&] {
                    perThread.synchronize();
                    bad(perThread);
                    waitWithoutFaults(perThread);
                  }).get());
  CHECK_NOTHROW(legacy.synchronize());
  bad.checkThrownOnceIn(perThread);
}

TEST_CASE("dropped streams and graphs leave neither faults nor memory behind", "[faults]") {
  Device device = GENERATE(filter([](Device any) { return any.emulatedSm() == 0; }, devices()));
  Request request(device, GENERATE(false, true));
  Stream standard(device);
  request.setId(standard, device.isCuda()); // The CPU would throw at once.
  standard.synchronize();
  auto churn = [&](int rounds) {
    Event ended(device);
    for (int round = 0; round < rounds; ++round) {
      OwnedStream stream(device);
      stream.synchronize();
      ended.precede(stream);
      if (round % 2 == 0)
        request(stream);
      else
        Graph::capture(stream, [&] { request(stream); }).launch(stream);
      ended.record(stream);
    }
    ended.synchronize();
  };
  churn(2000);
  std::int64_t before = bytesInUse();
  churn(10'000);
  CHECK(bytesInUse() - before < 1'000'000);
  CHECK_NOTHROW(standard.synchronize());
}

} // namespace nereid::test
