// The names of arguments, and those of variants.

#include "Fixtures.h"

using namespace nereid;
using namespace nereid::test;

static constexpr const char *kNamedSource = R"(
@triton.jit
def axpy(x, y, out, a, n, stride, BLOCK: tl.constexpr = 64):
    i = tl.arange(0, BLOCK)
    tl.store(out + i, a * tl.load(x + i * stride, i < n) + tl.load(y + i, i < n), i < n)
)";

TEST_CASE("arguments go by name", "[runtime]") {
  Stream stream(GENERATE(devices()));
  Kernel kernel = kernelFrom(kNamedSource);
  Array x(stream, filled(3, 2.F)), y(stream, filled(3, 1.F));
  kernel.launchNamed(stream, {1},
                     {{"stride", 1},
                      {"n", 3},
                      {"a", 4.0},
                      {"out", y.tensor()},
                      {"y", y.tensor()},
                      {"x", x.tensor()}});
  CHECK(y.read() == filled(3, 9.F));
  checkError([&] { kernel.launchNamed(stream, {1}, {{"m", 3}}); }, Error::Kind::Type,
             {"axpy(x, y, out, a, n, stride, BLOCK) has no parameter 'm'"});
  checkError([&] { kernel.launchNamed(stream, {1}, {{"n", 3}, {"n", 4}}); }, Error::Kind::Type,
             {"'n' is given twice"});
  checkError([&] { kernel.launchNamed(stream, {1}, {{"n", 3}}); }, Error::Kind::Type,
             {"'x' is missing"});
}

TEST_CASE("a variant's name tells it apart, and its text keeps the kernel's", "[runtime]") {
  Kernel kernel = kernelFrom(kNamedSource);
  auto compile = [&](DType dtype, int n, int block) {
    Argument data = Argument::anyPointer(dtype);
    return kernel.compile("sm_90", std::vector<Argument>{data, data, data, 2.0, n, 1, block},
                          {.threads = 32});
  };
  CompiledKernel usual = compile(DType::F32, 64, 128);
  CHECK_THAT(usual.name(), Catch::StartsWith("axpy__f32_128_t32_"));
  CHECK_THAT(compile(DType::F16, 64, 256).name(), Catch::StartsWith("axpy__f16_256_t32_"));
  CHECK(compile(DType::F32, 65, 128).name() != usual.name());
  CHECK_THAT(usual.text(CompiledKernel::Level::PTX),
             Catch::Contains(".entry axpy(") && !Catch::Contains("axpy__"));
}
