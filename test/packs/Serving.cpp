// What runs from a pack. It is linked to each of the two libraries.

#include "Service.h"
#include "nereid/Detail.h"

using namespace nereid;
using namespace nereid::test;

static void checkTraffic(const Stream &stream) {
  std::string bytes = detail::readFile(fileOf("results"));
  const auto *expected = reinterpret_cast<const double *>(bytes.data());
  std::vector<Request> requests{kRecorded};
  std::ranges::copy(kTraffic, std::back_inserter(requests));
  for (Request request : requests) {
    CAPTURE(request.rows, request.width);
    Doubles results = serve(stream, request);
    std::size_t wrong = 0;
    for (double result : results)
      wrong += result != Approx(*expected++).epsilon(1e-4).margin(1e-3);
    CHECK(wrong == 0);
  }
  CHECK(reinterpret_cast<const char *>(expected) == bytes.data() + bytes.size());
  CHECK(counters().compiles + counters().analyses == 0);
}

TEST_CASE("a pack of one request serves other batches, widths and alignments", "[recorded]") {
  CHECK(Module::fromPack(fileOf("recorded.pack")).kernelNames().empty());
  checkTraffic(Stream(Device::preferred()));
}

TEST_CASE("a pack of version 1 still serves all of it", "[version1]") {
  Kernel total = Module::fromPack(fileOf("version1.pack")).kernel("total");
  checkTraffic(Stream(Device::cpu()));

  Stream stream(Device::preferred());
  Array x(stream, std::vector<float>(130, 3)), out(stream, std::vector<float>(1));
  total.launch(stream, {3}, x.slice(1, 129), out.tensor(), 129);
  CHECK(out.read()[0] == 129 * 1.5F);
  checkError(
      [&] {
        total.launch(stream, {1}, x.tensor(), out.tensor(), 1);
        stream.synchronize();
      },
      Error::Kind::Assertion, {"too short"});
}

TEST_CASE("without the compiler, what no pack has is an error that says so", "[.small]") {
  Stream stream(Device::preferred());
  RealArray x(stream, Doubles(200, 1)), out(stream, Doubles(200));
  auto softmax = [&](std::int64_t width) {
    ops::softmax(stream, x.tensor({1, width}), out.tensor({1, width}));
    return out.read()[0];
  };
  checkError([&] { softmax(100); }, Error::Kind::File, {"no pack", "softmax_rows"});
  checkError([&] { kernelFrom(""); }, Error::Kind::File, {"takes the compiler"});
  Module::fromFile(fileOf("recorded.pack"));
  CHECK(softmax(100) == Approx(0.01));
  checkError([&] { softmax(200); }, Error::Kind::File, {"'BLOCK' is 256, not 128"});
}
