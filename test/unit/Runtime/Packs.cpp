// Packs of kernels. test/packs has those of operators, and the library without the compiler.

#include "Axpy.h"

#include <zlib.h>

using namespace nereid;
using namespace nereid::test;

namespace {

struct Packed {
  std::string path() const { return folder.path / "test.pack"; }
  Kernel load(const std::string &name) const {
    writer.save(path());
    return Module::fromPack(path()).kernel(name);
  }

  TemporaryFolder folder;
  PackWriter writer;
};

std::string resealed(std::string pack) {
  std::uint32_t checksum = crc32_z(0, reinterpret_cast<const Bytef *>(&pack[24]), pack.size() - 24);
  return pack.replace(12, 4, reinterpret_cast<const char *>(&checksum), 4);
}

} // namespace

TEST_CASE("a pack of one launch serves other sizes, alignments and overlaps", "[runtime][packs]") {
  Stream stream(GENERATE(devices()));
  bool isRun = GENERATE(true, false);
  Packed pack;
  Kernel source = kernelFrom(axpySource());
  Argument floats = Argument::anyPointer(DType::F32);
  if (isRun)
    checkAxpy(source, pack.writer.recording(stream), 4096);
  else
    source.launch(pack.writer.streamFor(stream.device().info().target), {64}, floats, floats,
                  floats, 2.0, 4096, 1);

  Kernel kernel = pack.load("axpy");
  Counted counted;
  for (int n : {4096, 1, 100, 5001})
    checkAxpy(kernel, stream, n);
  checkAxpy(kernel, stream, 100, /*stride=*/3);
  checkAxpy(kernel, stream, 4096, 1, /*first=*/1);
  checkAxpy(kernel, stream, 4096, 1, 0, /*isInPlace=*/true);
  // The pack comes before the compiler for its source too.
  checkAxpy(source, stream, 77, 2);
  CHECK(counted(&Counters::compiles) + counted(&Counters::analyses) == 0);
  checkError([&] { checkAxpy(kernel, stream, 100000); }, Error::Kind::Assertion, {"too long"});
}

TEST_CASE("a launch takes the most specific stored variant", "[runtime][packs]") {
  Stream stream(GENERATE(devices()));
  Packed pack;
  Kernel source = kernelFrom(axpySource());
  Array x(stream, filled(4097, 0.F)), y(stream, filled(4097, 0.F)), out(stream, filled(4097, 0.F));
  auto codeOf = [&](const Kernel &kernel, const Stream &where, int n, int stride) {
    const Argument arguments[] = {x.tensor(), y.tensor(), out.tensor(), 2.0, n, stride};
    CompiledKernel compiled = kernel.warmup(where, {64}, arguments);
    return stream.device().isCuda() ? compiled.text(CompiledKernel::Level::PTX) : compiled.binary();
  };
  std::string exact = codeOf(source, pack.writer.recording(stream), 4096, 1);
  std::string anyLength = codeOf(source, stream, 100, 1);
  Kernel kernel = pack.load("axpy");
  CHECK((exact != anyLength));
  CHECK((codeOf(kernel, stream, 2048, 1) == exact));
  CHECK((codeOf(kernel, stream, 100, 1) == anyLength));
  CHECK((codeOf(kernel, stream, 1, 1) == anyLength));
  CHECK((codeOf(kernel, stream, 2048, 2) != anyLength));
}

TEST_CASE("a true miss names the fact that differs", "[runtime][packs]") {
  Stream stream(Device::cpu());
  Packed pack;
  checkAxpy(kernelFrom(axpySource()), pack.writer.recording(stream), 4096);
  Kernel kernel = pack.load("axpy");
  Array x(stream, filled(64, 0.F)), y(stream, filled(64, 0.F));
  Array wide(stream, filled(64, 0.0));
  auto checkMiss = [&](const Stream &where, const Tensor &input, int block, LaunchOptions options,
                       std::string_view cause) {
    checkError(
        [&] {
          kernel.launch(where, {1}, options, input, y.tensor(), y.tensor(), 2.0, 64, 1, block);
        },
        Error::Kind::File, {"axpy: no stored variant", cause});
  };
  checkMiss(stream, x.tensor(), 128, {}, "one, 'BLOCK' is 128, not 64");
  checkMiss(stream, wide.tensor(), 64, {}, "one, 'x' is a pointer to f64, not a pointer to f32");
  checkMiss(stream, x.tensor(), 64, {.threads = 32}, "one, the team has 32 threads");
  checkMiss(stream, x.tensor(), 64, {.fpFusion = false}, "forbids fused");
  checkMiss(Stream(Device::cpuEmulating(90)), x.tensor(), 64, {}, "the target is");
  setReproducible(true);
  checkMiss(stream, x.tensor(), 64, {}, "reproducible");
  setReproducible(false);
  checkError([&] { kernel.compile("sm_90", std::vector<Argument>(6, 1)); }, Error::Kind::Value,
             {"comes from a pack"});
}

TEST_CASE("a pack keeps each key's tuning, and a new key takes the nearest", "[runtime][packs]") {
  Stream stream(GENERATE(devices()));
  Packed pack;
  // While `out` is 0, only one config can run for each key.
  Kernel source = kernelFrom(freshLines() + R"(
@triton.autotune([triton.Config({"BLOCK": 32}), triton.Config({"BLOCK": 128})], key=["n"])
@triton.jit
def tell(out, n, BLOCK: tl.constexpr):
    tl.device_assert((n > 1000) == (BLOCK > 32) or tl.load(out) != 0)
    tl.store(out, BLOCK)
)");
  auto blockFor = [&](const Kernel &kernel, const Stream &where, int n, int start) {
    Array out(stream, filled(1, start));
    kernel.launch(where, {1}, out.tensor(), n);
    return out.read()[0];
  };
  REQUIRE(blockFor(source, pack.writer.recording(stream), 100, 0) == 32);
  REQUIRE(blockFor(source, pack.writer.recording(stream), 5000, 0) == 128);
  Kernel kernel = pack.load("tell");
  CHECK(kernel.autotune()->configs.size() == 2);
  for (auto [n, block] : {std::pair(100, 32), {5000, 128}, {1, 32}, {300, 32}, {3001, 128}})
    CHECK(blockFor(kernel, stream, n, 1) == block);
}

TEST_CASE("a pack works out heuristics as Python does", "[runtime][packs]") {
  std::string rule = GENERATE(
      as<std::string>(), "a['n'] % STEP == 0", "triton.next_power_of_2(a['n'])",
      "a['x'] is not None", "min(triton.cdiv(a['n'], 8), 4, a['m'] * -1)",
      "-a['n'] // 3 + (a['m'] % -5 << 2) - ~a['n']", "0 < a['n'] <= 16 and a['m']",
      "a['n'] in (1, 48) or abs(a['m']) & 6", "7 if not a['n'] ^ 1 else max(a['n'] >> 1, 2)",
      "a['m'] ** 2 + 2 ** (a['n'] & 7)", "(a['n'] > 1.5) | (a['m'] != 3)");
  CAPTURE(rule);
  Stream stream(Device::cpu());
  Packed pack;
  Kernel source = kernelFrom("STEP = 16\n@triton.heuristics({'V': lambda a: " + rule + R"(})
@triton.jit
def tell(x, n, m, V: tl.constexpr):
    tl.store(x, V)
)");
  auto valuesOf = [&](const Kernel &kernel, const Stream &where) {
    std::vector<int> values;
    Array out(stream, filled(1, 0));
    for (auto [n, m] : {std::pair(1, 3), {16, -7}, {48, 0}, {5, 12}}) {
      kernel.launch(where, {1}, out.tensor(), n, m);
      values.push_back(out.read()[0]);
    }
    return values;
  };
  std::vector<int> expected = valuesOf(source, pack.writer.recording(stream));
  CHECK(valuesOf(pack.load("tell"), stream) == expected);
}

TEST_CASE("a heuristic without a formula must be passed to a pack", "[runtime][packs]") {
  Stream stream(Device::cpu());
  Packed pack;
  Array out(stream, filled(1, 0));
  kernelFrom(R"(
@triton.heuristics({"V": lambda a: len(str(a["n"]))})
@triton.jit
def tell(x, n, V: tl.constexpr):
    tl.store(x, V + n)
)")
      .launch(pack.writer.recording(stream), {1}, out.tensor(), 100);
  Log log;
  Kernel kernel = pack.load("tell");
  CHECK(log.warnings.size() == 1);
  checkError([&] { kernel.launch(stream, {1}, out.tensor(), 200); }, Error::Kind::Type,
             {"'V'; pass it as an argument"});
  kernel.launch(stream, {1}, out.tensor(), 200, 3);
  CHECK(out.read()[0] == 203);
}

TEST_CASE("numbers take the types that a pack was made for", "[runtime][packs]") {
  Stream stream(GENERATE(devices()));
  Packed pack;
  kernelFrom(freshLines() + R"(
@triton.jit
def tell(x, real, wide, narrow):
    tl.store(x, real)
    tl.store(x + 1, wide << 32)
    tl.store(x + 2, narrow)
)")
      .launch(pack.writer.streamFor(stream.device().info().target), {1},
              Argument::anyPointer(DType::F64), Argument::anyScalar(DType::F64),
              Argument::anyScalar(DType::I64), Argument::anyScalar(DType::U8));
  Kernel kernel = pack.load("tell");
  Array out(stream, filled(3, 0.0));
  kernel.launch(stream, {1}, out.tensor(), 0.1, -3, 255);
  CHECK(out.read() == std::vector<double>{0.1, -3 * 0x1p32, 255});
  kernel.launch(stream, {1}, out.tensor(), 2, 1, 0);
  CHECK(out.read() == std::vector<double>{2, 0x1p32, 0});
  checkError([&] { kernel.launch(stream, {1}, out.tensor(), 0.1, -3, 257); }, Error::Kind::File,
             {"'narrow' is a run-time i32, not a run-time u8"});
}

TEST_CASE("a number keeps its own type where a pack has only met a wider one", "[runtime][packs]") {
  Stream stream(Device::cpu());
  Packed pack;
  Kernel source = kernelFrom(freshLines() + R"(
@triton.jit
def mix(x, seed):
    tl.store(x, (seed * 1103515245) >> 16)
)");
  Array out(stream, filled(1, 0));
  source.launch(pack.writer.recording(stream), {1}, out.tensor(), (1LL << 40) + 1);
  source.launch(pack.writer.streamFor("x86-64"), {1}, Argument::anyPointer(DType::I32),
                Argument::anyScalar(DType::U64));
  Kernel kernel = pack.load("mix");
  checkError([&] { kernel.launch(stream, {1}, out.tensor(), -1); }, Error::Kind::File,
             {"'seed' is a run-time i32"});
  source.launch(stream, {1}, out.tensor(), 12345);
  CHECK(out.read()[0] == -11301);
}

TEST_CASE("a pack gives no launch a config that pruning may forbid", "[runtime][packs]") {
  struct Pruning : detail::LaunchHooks {
    bool prunes() override { return true; }
    void prune(std::vector<int> &configs) override { configs = {n > 64}; }
    int n = 0;
  } pruning;
  Stream stream(Device::cpu());
  Packed pack;
  Kernel source = kernelFrom(freshLines() + R"(
@triton.autotune([triton.Config({"BLOCK": 64}), triton.Config({"BLOCK": 1024})], key=["key"])
@triton.jit
def count(out, n, key, BLOCK: tl.constexpr):
    tl.store(out, tl.sum(tl.where(tl.arange(0, BLOCK) < n, 1, 0)))
)");
  Array out(stream, filled(1, 0));
  auto count = [&](const Kernel &kernel, const Stream &where, int n, int key, bool hasHooks) {
    pruning.n = n;
    kernel.launch(where, {1}, {.hooks = hasHooks ? &pruning : nullptr}, out.tensor(), n, key);
    return out.read()[0];
  };
  for (int n : {50, 1000})
    REQUIRE(count(source, pack.writer.recording(stream), n, n, true) == n);
  Kernel kernel = pack.load("count");
  CHECK(count(kernel, stream, 1000, 1000, false) == 1000);
  checkError([&] { count(kernel, stream, 100, 100, false); }, Error::Kind::File, {"pruning"});
  CHECK(count(kernel, stream, 100, 100, true) == 100);
  CHECK(count(kernel, stream, 1000, 50, true) == 1000);
}

TEST_CASE("a product from a pack takes any shape and stride", "[runtime][packs][products]") {
  Stream stream(GENERATE(devices()));
  Packed pack;
  Kernel source = kernelFrom(freshLines() + R"(
@triton.jit
def product(a, b, c, m, n, k, a_row, b_row):
    i = tl.program_id(0) * 64 + tl.arange(0, 64)[:, None]
    j = tl.program_id(1) * 64 + tl.arange(0, 64)[None, :]
    s = tl.arange(0, 32)
    total = tl.zeros((64, 64), tl.float32)
    for at in range(0, k, 32):
        left = tl.load(a + i * a_row + at + s[None, :], (i < m) & (at + s[None, :] < k), 0)
        right = tl.load(b + (at + s[:, None]) * b_row + j, (at + s[:, None] < k) & (j < n), 0)
        total += tl.dot(left, right)
    tl.store(c + i * n + j, total, (i < m) & (j < n))
)");
  auto check = [&](const Kernel &kernel, const Stream &where, int m, int n, int k) {
    CAPTURE(m, n, k);
    constexpr std::uint16_t kOne = 0x3c00, kTwo = 0x4000;
    Array a(stream, filled(m * k, kOne), DType::F16), b(stream, filled(k * n, kTwo), DType::F16);
    Array c(stream, filled(m * n, 0.F));
    kernel.launch(where, {(m + 63) / 64, (n + 63) / 64}, a.tensor(), b.tensor(), c.tensor(), m, n,
                  k, k, n);
    CHECK((c.read() == filled(m * n, 2.F * k)));
  };
  check(source, pack.writer.recording(stream), 128, 64, 256);
  Kernel kernel = pack.load("product");
  for (auto [m, n, k] : {std::tuple(128, 64, 256), {1, 128, 64}, {77, 64, 32}, {5, 67, 33}})
    check(kernel, stream, m, n, k);
}

TEST_CASE("kernels of one name stay apart in a pack", "[runtime][packs]") {
  Stream stream(Device::cpu());
  Packed pack;
  Array x(stream, filled(1, 0));
  for (int amount : {freshNumber(), freshNumber()})
    kernelFrom(addSource(amount)).launch(pack.writer.recording(stream), {1}, x.tensor(), 1, 32);
  checkError([&] { pack.load("add"); }, Error::Kind::Value, {"no kernel 'add'", "add@"});
  Module module = Module::fromPack(pack.path());
  int once = x.read()[0];
  for (const std::string &name : module.kernelNames())
    module.kernel(name).launch(stream, {1}, x.tensor(), 1, 32);
  CHECK(x.read()[0] == 2 * once);
}

TEST_CASE("a damaged pack is refused with the cause", "[runtime][packs]") {
  Packed pack;
  Argument floats = Argument::anyPointer(DType::F32);
  kernelFrom(axpySource("@triton.autotune([triton.Config({'BLOCK': 32})], key=['n'])"))
      .launch(pack.writer.streamFor("sm_90"), {1}, floats, floats, floats, 2.0, 64, 1);
  pack.writer.save(pack.path());
  std::string whole = detail::readFile(pack.path());
  auto checkRefused = [&](const std::string &bytes, std::string_view cause) {
    checkError([&] { Module::fromPackBytes(bytes); }, Error::Kind::File, {cause});
  };
  auto changed = [&](std::size_t at, char bits) {
    std::string bytes = whole;
    bytes[at] = static_cast<char>(bytes[at] ^ bits);
    return bytes;
  };
  checkRefused("", "is empty");
  checkRefused("import triton", "isn't a kernel pack");
  checkRefused(whole.substr(0, 20), "cut short");
  checkRefused(whole.substr(0, whole.size() - 1), "cut short");
  checkRefused(whole + "\n", "too long");
  checkRefused(changed(8, 3), "version 2");
  checkRefused(changed(whole.size() / 2, 1), "checksum");
  checkError([&] { Module::fromPack("/dev/zero"); }, Error::Kind::File, {"isn't a kernel pack"});
  checkError([&] { Module::fromPack(pack.path() + "s"); }, Error::Kind::File, {"No such file"});

  // With a right checksum, a change gives an error or a pack. The first bytes have the most fields.
  int refused = 0;
  for (std::size_t at = 24; at < 1500; ++at) {
    try {
      Module module = Module::fromPackBytes(resealed(changed(at, at % 2 ? 1 : -128)));
      for (const std::string &name : module.kernelNames())
        module.kernel(name);
    } catch (const Error &error) {
      REQUIRE(error.kind() == Error::Kind::File);
      ++refused;
    }
  }
  CHECK(refused > 100);
}
