// What needs the compiler. Each tag runs in a process of its own, since a pack stays loaded.

#include "Service.h"
#include "nereid/Detail.h"

using namespace nereid;
using namespace nereid::test;

TEST_CASE("a run is recorded, and the compiler's results for other traffic", "[write]") {
  std::filesystem::create_directories(fileOf(""));
  PackWriter writer;
  Stream stream(Device::preferred());
  Doubles results = serve(writer.recording(stream), kRecorded);
  CHECK((serve(stream, kRecorded) == results));
  writer.save(fileOf("recorded.pack"));

  for (Request request : kTraffic)
    std::ranges::copy(serve(stream, request), std::back_inserter(results));
  detail::replaceFile(fileOf("results"), {{reinterpret_cast<const char *>(results.data()),
                                           results.size() * sizeof(double)}});
}

// A release that changes the format adds what this writes to the folder, beside the older packs.
TEST_CASE("a pack of this version is written, to be kept", "[.keep]") {
  PackWriter writer;
  ops::prepare(writer.streamFor("x86-64"), 127, 128, [](const Stream &stream, std::int64_t width) {
    if (width % 2 == 1)
      serve(stream, {kRecorded.rows, width});
  });
  Kernel kernel = kernelFrom(R"(
@triton.autotune([triton.Config({"BLOCK": 64})], key=["n"])
@triton.heuristics({"EVEN": lambda a: a["n"] % a["BLOCK"] == 0})
@triton.jit
def total(x, out, n, scale=0.5, KIND: tl.constexpr = ("sum", tl.float32), EVEN: tl.constexpr = 0,
          BLOCK: tl.constexpr = 0):
    tl.device_assert(n > 1, "too short")
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.atomic_add(out, tl.sum(tl.load(x + at, at < n, 0), 0).to(KIND[1]) * scale)
)");
  for (const char *target : {"x86-64", "sm_80"})
    kernel.launch(writer.streamFor(target), {2}, Argument::anyPointer(DType::F32),
                  Argument::anyPointer(DType::F32), 100);
  writer.save(fileOf("kept.pack"));
  CHECK(Module::fromPack(fileOf("kept.pack")).kernelNames() == std::vector<std::string>{"total"});
}

TEST_CASE("operators that are prepared for a range of widths never miss the cache", "[cache]") {
  Stream stream(GENERATE(devices()));
  TemporaryFolder folder;
  cache::configure({.directory = folder.path});
  auto use = [](const Stream &where, std::int64_t rows, std::int64_t width) {
    RealArray table(where, Doubles(2 * width, 1), DType::BF16);
    RealArray found(where, Doubles(rows * width), DType::BF16), out(where, Doubles(rows * width));
    Array ids(where, Integers(rows, 1));
    ops::embedding(where, table.tensor({2, width}), ids.tensor(), found.tensor({rows, width}));
    ops::softmax(where, found.tensor({rows, width}), out.tensor({rows, width}));
    return out.read();
  };
  ops::prepare(stream, 30, 200,
               [&](const Stream &dry, std::int64_t width) { use(dry, 64, width); });

  cache::configure({.directory = folder.path, .readOnly = true, .missIsError = true});
  for (std::int64_t width = 30; width <= 200; ++width)
    for (double weight : use(stream, width % 3 == 0 ? 1 : width % 19 + 2, width))
      REQUIRE(weight == Approx(1.0 / width));
  checkError([&] { use(stream, 1, 300); }, Error::Kind::File, {"isn't prepared", "' is 512, not "});
  checkError([&] { ops::prepare(stream, 2, 1, {}); }, Error::Kind::Value, {"from 2 to 1"});
}
