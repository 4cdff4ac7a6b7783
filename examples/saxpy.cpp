// Compiles a kernel from text and runs it on the GPU, or on the CPU if there is none.

#include <nereid/Nereid.h>

#include <iostream>
#include <numeric>

constexpr const char *source = R"(
import triton
import triton.language as tl

@triton.jit
def saxpy(a, x, y, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + i, a * tl.load(x + i, i < n) + tl.load(y + i, i < n), i < n)
)";

int main() try {
  constexpr int n = 10000, block = 1024;
  std::vector<float> values(n);
  std::iota(values.begin(), values.end(), 0.0f);

  nereid::Stream stream(nereid::Device::preferred());
  nereid::Buffer x(stream, n * sizeof(float)), y(stream, n * sizeof(float));
  stream.copy(x.data(), values.data(), x.bytes());
  stream.copy(y.data(), values.data(), y.bytes());

  // The first launch compiles the kernel for these arguments. Later ones find it in the cache.
  nereid::Kernel saxpy = nereid::Module::fromSource(source).kernel("saxpy");
  saxpy.launch(stream, {(n + block - 1) / block}, 2.0f, x.view(nereid::DType::F32, {n}),
               y.view(nereid::DType::F32, {n}), n, block);

  stream.copy(values.data(), y.data(), y.bytes());
  stream.synchronize();
  std::cout << "2 * 9999 + 9999 = " << values.back() << " on " << stream.device().str() << "\n";
  return values.back() == 3 * (n - 1) ? 0 : 1;
} catch (const nereid::Error &error) {
  std::cerr << error.what() << "\n";
  return 1;
}
