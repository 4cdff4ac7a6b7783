// A program that was written against release 0.1, and uses all of its API. It must keep compiling
// without a warning, and keep running, so it may never be adapted to a later release.
//
// Options are filled both by name and by position, and functions are taken by their addresses.

#include <nereid/Nereid.h>

#include <atomic>
#include <cmath>
#include <cstdlib>
#include <iostream>

using namespace nereid;

static int failures = 0;

static void expect(bool holds, int line) {
  if (!holds) {
    std::cerr << "the check in line " << line << " failed\n";
    ++failures;
  }
}
#define EXPECT(...) expect(static_cast<bool>(__VA_ARGS__), __LINE__)

constexpr const char *kSource = R"(
import triton
import triton.language as tl

@triton.jit
def fill(x, value, n, BLOCK: tl.constexpr = 8, TAG: tl.constexpr = None):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x + i, value, i < n)
)";

namespace {
struct CountingAllocator : Allocator {
  void *allocate(std::size_t bytes, const Stream &) override {
    ++live;
    return std::malloc(bytes);
  }
  void deallocate(void *data, std::size_t, const Stream &) noexcept override {
    --live;
    std::free(data);
  }
  int live = 0;
};
} // namespace

static Tensor view(const void *data, DType dtype, Sizes shape) {
  return {data, dtype, Device::cpu(), shape};
}

static void useValues() {
  static_assert(isFloat(DType::BF16) && isSignedInteger(DType::I8) &&
                isUnsignedInteger(DType::U64));
  static_assert(sizeOf(DType::F8E4M3) == 1 && static_cast<int>(DType::F64) == 14);
  static_assert(std::is_trivially_copyable_v<Argument> && Tensor::kMaxRank >= 16);
  EXPECT(parseDType(nameOf(DType::F16)) == DType::F16);

  Constant tuple = Constant::Tuple{1, 2.5, true, "text", DType::I32, Constant::None()};
  EXPECT(tuple.getIf<Constant::Tuple>()->size() == 6 && Constant(3).str() == "3");

  float values[6] = {};
  Tensor transposed(values, DType::F32, Device::cpu(), {3, 2}, {1, 3});
  EXPECT(transposed.data() == values && transposed.dtype() == DType::F32);
  EXPECT(transposed.rank() == 2 && transposed.shape()[0] == 3 && transposed.strides()[1] == 3);
  EXPECT(transposed.elements() == 6 && !transposed.isContiguous());
  EXPECT(transposed.extent().bytes() == sizeof values && !Extent::unknown().isKnown());
}

static void useDevices() {
  static_assert(Device::cuda(1).isCuda() && Device::cpuEmulating(90).emulatedSm() == 90);
  EXPECT(Device::parse("cuda:1").index() == 1 &&
         Device::parse(Device::cpu().str()) == Device::cpu());
  EXPECT(Device::preferred().isCuda() == (Device::cudaCount() > 0));
  DeviceInfo info = Device::cpu().info();
  EXPECT(!info.name.empty() && !info.target.empty() && info.driver.empty());
  EXPECT(info.multiprocessors > 0 && info.memoryBytes > info.cacheBytes && info.sharedBytes > 0);

  CountingAllocator allocator;
  Stream stream(Device::cpu(), nullptr, &allocator);
  EXPECT(stream.allocator() == &allocator && !stream.handle() && !stream.isCapturing());
  {
    Buffer buffer(stream, 4);
    std::uint32_t word = 0;
    stream.fill(buffer.data(), 1, buffer.bytes());
    stream.copy(&word, buffer.view(DType::U8, {4}).data(), sizeof word);
    stream.synchronize();
    EXPECT(word == 0x01010101 && allocator.live == 1 && buffer.device() == stream.device());
  }
  int calls = 0;
  Timing timing = stream.time([&] { ++calls; }, TimingOptions{1, 2, false});
  EXPECT(allocator.live == 0 && calls == 3);
  EXPECT(timing.minimum <= timing.median && timing.median <= timing.maximum);
}

static void useKernels(const Stream &stream) {
  Module (*fromFile)(const std::string &) = &Module::fromFile;
  try {
    fromFile("no such file.py");
    EXPECT(false);
  } catch (const Error &error) {
    EXPECT(error.kind() == Error::Kind::File);
  }
  Module module = Module::fromSource(kSource, "fill.py");
  Kernel fill = module.kernel(module.kernelNames().front());
  const Parameter &block = fill.parameters()[3];
  EXPECT(fill.name() == "fill" && block.name == "BLOCK" && block.isConstexpr && block.defaultValue);

  float x[16] = {};
  Tensor all = view(x, DType::F32, {16});
  fill.launch(stream, {2}, all, 1.0f, 16);
  EXPECT(x[15] == 1);
  fill.launch(stream, {1, 1, 1}, LaunchOptions{.threads = 2}, all, 2.0, 16, 16, "tag");
  EXPECT(x[15] == 2);
  fill.launch(stream, GridSize{2}, LaunchOptions{2, 4, nullptr},
              Pointer{x, DType::F32, all.extent()}, 3.0, 16U, Argument(), DType::F16);
  EXPECT(x[15] == 3);
  std::vector<Argument> arguments{all, 4.0, 16};
  fill.launch(stream, {2}, arguments, {.threads = 1, .numWarps = 2});
  EXPECT(x[15] == 4);

  CompiledKernel loaded = fill.warmup(stream, {2}, arguments, {4});
  EXPECT(loaded.threads() == 4 && !loaded.mapping().empty() && !loaded.binary().empty());
  EXPECT(loaded.registers() + loaded.spilledBytes() == 0 && loaded.sharedBytes() >= 0);
  Argument types[] = {Argument::anyPointer(DType::F32), Argument::anyScalar(DType::F32), 16};
  using enum CompiledKernel::Level;
  for (CompiledKernel::Level level : {Block, Layout, Thread, LLVM, PTX})
    EXPECT(fill.compile("sm_90", types, {}, {64}).text(level).find("fill") != std::string::npos);

  Autotune spec{{Config{{{"BLOCK", 4}}, 1}, {.constants = {{"BLOCK", 16}}}}, {"n"}, {"x"}};
  Kernel tuned = fill.withAutotune(spec);
  Grid grid = [](const Config &config) { return GridSize{16 / config.integer("BLOCK")}; };
  EXPECT(grid.sizeFor(tuned.autotune()->configs[0]).x == 4 && !fill.autotune());
  TuningProgress last;
  TuningResult result = tuned.tune(stream, grid, arguments, {},
                                   {true, [&](const TuningProgress &now) { last = now; }});
  EXPECT(last.phase == TuningProgress::Phase::Timing && last.done == last.total);
  EXPECT(!result.fromCache && result.whyUntuned.empty() && result.milliseconds > 0);
  tuned.launch(stream, grid, all, 5.0, 16);
  const Trial &best = tuned.lastTuning()->trials[result.best];
  EXPECT(x[15] == 5 && best.config < 2 && best.threads > 0 && best.failure.empty());
  EXPECT(!best.mapping.empty() && best.registers + best.sharedBytes + best.microseconds >= 0);
}

static void useOperators(const Stream &stream) {
  float x[2] = {}, y[2] = {}, ones[2] = {1, 1}, gradient[2] = {};
  auto row = [](const float *data) { return view(data, DType::F32, {1, 2}); };
  auto *softmax = &ops::softmax;
  softmax(stream, row(x), row(y), {1, true});
  EXPECT(std::abs(y[0] - std::log(0.5)) < 1e-5);
  ops::softmaxBackward(stream, row(y), row(ones), row(gradient), {.dim = -1, .log = true});
  EXPECT(std::abs(gradient[0]) < 1e-5);

  float table[3][2] = {{}, {}, {3, 4}}, tableGrad[3][2] = {};
  std::int64_t id = 2, listed = 0;
  Tensor rows = view(table, DType::F32, {3, 2}), ids = view(&id, DType::I64, {1});
  ops::EmbeddingOptions options{0, 1.0, 2, false, 0, 3};
  auto *embedding = &ops::embedding;
  embedding(stream, rows, ids, row(y), {});
  ops::embeddingRenorm(stream, rows, ids, options);
  EXPECT(y[1] == 4 && std::abs(table[2][1] - 0.8) < 1e-5);
  ops::embeddingBackward(stream, row(ones), ids, view(tableGrad, DType::F32, {3, 2}), options);
  EXPECT(tableGrad[2][0] == 1);
  EXPECT(ops::embeddingBackwardSparse(stream, row(ones), ids, 3, view(&listed, DType::I64, {1}),
                                      row(y)) == 1);
  EXPECT(listed == 2 && y[0] == 1);
}

static void useSharding() {
  using namespace sharding;
  Mesh mesh({2}, {5, 7});
  TensorSpec table{{4, 1}, Layout{mesh, {Placement::shard(0)}}};
  TensorSpec ids{{2}, Layout{mesh, {Placement::replicate()}}};
  EmbeddingSpecs specs = inferEmbedding(table, ids);
  EXPECT(specs.output.layout->placements[0] == Placement::partial());
  EXPECT(specs.outputGrad.layout->placements[0].kind == Placement::Kind::Replicate);
  EXPECT(specs.tableGrad.layout == table.layout && mesh.shape()[0] == 2);
  Slice slice = sliceOf(table, 7);
  EXPECT(slice.start[0] == 2 && slice.shape[0] == 2 && mesh.coordinatesOf(7)[0] == 1);
  EXPECT(optionsForRank(table, 7).firstRow == 2 && optionsForRank(table, 7, {}).totalRows == 4);
}

int main() {
  cache::configure({"first-release-cache", 1 << 24, false, false});
  EXPECT(cache::options().directory != cache::defaultDirectory() && !version().empty());
  std::atomic<int> messages = 0;
  setLogSink([&](LogLevel level, std::string_view) { messages += level == LogLevel::Info; });

  Stream stream(Device::cpu());
  useValues();
  useDevices();
  useKernels(stream);
  useOperators(stream);
  useSharding();

  Counters totals = counters();
  EXPECT(totals.memoryHits > 0 && totals.diskHits == 0 && totals.tunings == 1 && messages > 0);
  EXPECT(totals.analyses > 0 && totals.compiles > 0 &&
         totals.compileSeconds * totals.tuningSeconds > 0);
  EXPECT(cache::clear() > 0);
  return failures > 0;
}
