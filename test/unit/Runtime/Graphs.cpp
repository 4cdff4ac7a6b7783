#include "Fixtures.h"

namespace nereid::test {
namespace {

class GraphTestAllocator : public Allocator {
public:
  explicit GraphTestAllocator(const Stream &stream) : pool(stream, 1 << 16) {}

  void *allocate(std::size_t bytes, const Stream &) override {
    ++live;
    return static_cast<std::byte *>(pool.data()) + 4096 * made++;
  }
  void deallocate(void *, std::size_t, const Stream &) noexcept override { --live; }

  int live = 0;

private:
  Buffer pool;
  std::size_t made = 0;
};

} // namespace

TEST_CASE("a graph runs launches, copies and fills only when it is launched", "[graphs]") {
  Device device = GENERATE(devices());
  OwnedStream stream(device), other(device);
  Array<int> x(stream, filled(200, 0)), y(stream, filled(200, 0));
  int amount = freshNumber();
  Counted counted;
  Graph graph = Graph::capture(stream, [&] {
    CHECK(stream.isCapturing());
    CHECK(!other.isCapturing());
    Kernel add = kernelFrom(addSource(amount, kTwoBlocks));
    Buffer scratch(stream, 200 * sizeof(int));
    stream.fill(scratch.data(), 0, scratch.bytes());
    add.launch(stream, blocksOf(200), scratch.view(DType::I32, {200}), 200);
    stream.copy(y.data(), scratch.data(), scratch.bytes());
    add.launch(stream, blocksOf(200), x.tensor(), 200);
  });
  CHECK(!stream.isCapturing());
  CHECK(counted(&Counters::tunings) == 0);
  CHECK(x.read() == filled(200, 0));
  CHECK(y.read() == filled(200, 0));

  Array<int> bystander(stream,
                       filled(200, 7)); // It would get the scratch memory, if that were free.
  graph.launch(stream);
  stream.synchronize();
  for (Stream any : {Stream(other), Stream(device)}) {
    Graph(graph).launch(any);
    any.synchronize();
  }
  CHECK(x.read() == filled(200, 3 * amount));
  CHECK(y.read() == filled(200, amount));
  CHECK(bystander.read() == filled(200, 7));
}

TEST_CASE("a graph's operators read their inputs anew, and report bad ids", "[graphs]") {
  OwnedStream stream(GENERATE(devices()));
  Array<float> table(stream, {1, 2, 3}), out(stream, {9, 9}), grad(stream, {9, 9, 9});
  Array<int> ids(stream, {7, 7});
  Graph graph = Graph::capture(stream, [&] {
    ops::embedding(stream, table.tensor({3, 1}), ids.tensor(), out.tensor({2, 1}));
    ops::embeddingBackward(stream, out.tensor({2, 1}), ids.tensor(), grad.tensor({3, 1}));
  });
  auto replay = [&](std::vector<int> wanted) {
    stream.copy(ids.data(), wanted.data(), 2 * sizeof(int));
    graph.launch(stream);
    stream.synchronize();
  };
  CHECK(out.read() == std::vector<float>{9, 9});
  checkError([&] { replay({1, 5}); }, Error::Kind::Index, {"id 5", "3 rows"});
  CHECK(out.read() == std::vector<float>{2, 0});
  CHECK(grad.read() == std::vector<float>{0, 2, 0});
  replay({2, 2});
  CHECK(grad.read() == std::vector<float>{0, 0, 6});
}

TEST_CASE("a graph holds the buffers of its capture until it is dropped", "[graphs]") {
  Stream plain(GENERATE(devices()));
  GraphTestAllocator allocator(plain);
  Array<int> out(plain, filled(4, 0));
  std::optional<Graph> graph;
  {
    OwnedStream stream(plain.device(), &allocator);
    Buffer before(stream, 16), after;
    graph = Graph::capture(stream, [&] {
      Buffer during(stream, 16), dropped = std::move(before);
      after = Buffer(stream, 16);
      stream.fill(dropped.data(), 1, 16);
      stream.copy(during.data(), dropped.data(), 16);
      stream.copy(after.data(), during.data(), 16);
      stream.copy(out.data(), after.data(), 16);
    });
  }
  CHECK(allocator.live == 3);
  graph->launch(plain);
  graph.reset();
  CHECK(allocator.live == 0);
  CHECK(out.read() == filled(4, 0x01010101));
}

TEST_CASE("a buffer from a capture may outlive its graph", "[graphs]") {
  OwnedStream stream(GENERATE(devices()));
  Array<int> out(stream, filled(4, 0));
  Buffer result;
  {
    Graph graph = Graph::capture(stream, [&] {
      result = Buffer(stream, 16);
      stream.fill(result.data(), 2, 16);
    });
    graph.launch(stream);
    graph.launch(stream);
  }
  stream.copy(out.data(), result.data(), 16);
  CHECK(out.read() == filled(4, 0x02020202));
}

TEST_CASE("a stream that waits for an event of a capture joins it", "[graphs]") {
  Device device = GENERATE(devices());
  OwnedStream stream(device);
  Array<int> x(stream, filled(64, 0));
  Kernel add = kernelFrom(addSource(1));
  Event outside(device), forked(device), joined(device);
  outside.record(stream);
  Graph graph = Graph::capture(stream, [&] {
    OwnedStream side(device);
    checkError([&] { outside.precede(stream); }, Error::Kind::Value, {"of that capture"});
    forked.record(stream);
    checkError([&] { forked.precede(Stream(device)); }, Error::Kind::Value, {"default stream"});
    forked.precede(side);
    CHECK(side.isCapturing());
    add.launch(side, {1}, x.tensor(), 64, 64);
    joined.record(side);
    joined.precede(stream);
    add.launch(stream, {1}, x.tensor(), 64, 64);
  });
  CHECK(x.read() == filled(64, 0));
  graph.launch(stream);
  CHECK(x.read() == filled(64, 2));
  checkError([&] { joined.synchronize(); }, Error::Kind::Value, {"during a capture"});
  checkError([&] { joined.precede(stream); }, Error::Kind::Value, {"has ended"});
  joined.record(stream);
  joined.synchronize();
  CHECK(joined.isDone());
}

TEST_CASE("a capture that fails leaves its stream usable", "[graphs]") {
  Device device = GENERATE(devices());
  OwnedStream stream(device);
  Array<int> x(stream, filled(4, 0));
  Graph empty = Graph::capture(stream, [] {});
  auto refuses = [&](const std::function<void()> &work, std::string_view cause) {
    auto fillFirst = [&] {
      stream.fill(x.data(), 1, 16);
      work();
    };
    checkError([&] { Graph::capture(stream, fillFirst); }, Error::Kind::Value, {cause});
    CHECK(!stream.isCapturing());
  };
  refuses([&] { stream.synchronize(); }, "synchronized");
  refuses([&] { stream.time([] {}); }, "timed");
  refuses([&] { Graph::capture(stream, [] {}); }, "already");
  refuses([&] { empty.launch(stream); }, "being captured");
  CHECK_THROWS_AS(Graph::capture(stream, [] { throw std::range_error("mine"); }), std::range_error);
  checkError([&] { Graph::capture(Stream(device), [] {}); }, Error::Kind::Value, {"OwnedStream"});
  checkError([&] { Graph::capture(stream, nullptr); }, Error::Kind::Value, {"function"});
  Stream elsewhere(device.isCuda() ? Device::cpu() : Device::cuda());
  checkError([&] { empty.launch(elsewhere); }, Error::Kind::Value, {"cpu", "cuda:0"});
  empty.launch(stream);
  CHECK(x.read() == filled(4, 0));
}

} // namespace nereid::test
