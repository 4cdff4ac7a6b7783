#include "Fixtures.h"

namespace nereid::test {

TEST_CASE("the CPU runs the code of its own level and of each lower one", "[levels]") {
  // Below some level, each of these is a call to libm or needs other instructions.
  Kernel kernel = kernelFrom(R"(
@triton.jit
def rounds(x):
    i = tl.arange(0, 4)
    v = tl.load(x + i)
    half = (v.to(tl.float16) + 1).to(tl.bfloat16).to(tl.float32)
    tl.store(x + i, tl.fma(tl.floor(v), tl.ceil(v), half) + tl.exp2(v - v))
)");
  bool isPastOwn = false;
  for (const char *level : {"x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"}) {
    INFO(level);
    std::vector<float> x{0.5, 1.5, -2.5, 3};
    Tensor tensor(x.data(), DType::F32, Device::cpu(), {4});
    std::vector<Argument> arguments{tensor};
    CHECK(kernel.compile(level, arguments).text(CompiledKernel::Level::LLVM).find("x86_64") !=
          std::string::npos);

    Setting emulate("NEREID_EMULATE", level);
    if (isPastOwn) {
      checkError([] { Device::cpu().info(); }, Error::Kind::Value, {"this CPU has only x86-64"});
      continue;
    }
    isPastOwn = Device::cpu().info().target == "host";
    CHECK((isPastOwn || Device::cpu().info().target == level));
    kernel.launch(Stream(Device::cpu()), {1}, tensor);
    CHECK(x == std::vector<float>{2.5, 5.5, 5.5, 14});
  }
  CHECK(isPastOwn);
}

} // namespace nereid::test
