// A kernel with all the facts that a stored variant may assume.

#ifndef NEREID_TEST_RUNTIME_AXPY_H
#define NEREID_TEST_RUNTIME_AXPY_H

#include "Fixtures.h"

#include <numeric>

namespace nereid::test {

/// A kernel's position is a part of its fingerprint, so after these no other test's pack serves it.
inline std::string freshLines() {
  static int lines = 0;
  return std::string(++lines, '\n');
}

inline std::string axpySource(const std::string &decorator = "") {
  return freshLines() + decorator + R"(
@triton.jit
def axpy(x, y, out, a, n, stride, BLOCK: tl.constexpr = 64):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.device_assert(n < 100000, "too long")
    value = a * tl.load(x + i * stride, i < n) + tl.load(y + i, i < n)
    tl.store(out + i, value, i < n)
)";
}

/// Launches it on a ramp and on ones, and checks all of the result.
inline void checkAxpy(const Kernel &kernel, const Stream &stream, int n, int stride = 1,
                      int first = 0, bool isInPlace = false) {
  CAPTURE(n, stride, first, isInPlace);
  std::vector<float> ramp(first + n * stride), expected(n + 1, 1);
  std::iota(ramp.begin(), ramp.end(), 0.F);
  Array x(stream, ramp), y(stream, expected), other(stream, expected);
  const Array<float> &out = isInPlace ? y : other;
  auto grid = [&](const Config &config) {
    return GridSize{(n - 1) / (config.constants.empty() ? 64 : config.integer("BLOCK")) + 1};
  };
  kernel.launch(stream, grid, x.slice(first, n * stride), y.tensor(), out.tensor(), 2.0, n, stride);
  for (int i = 0; i < n; ++i)
    expected[i] += 2 * ramp[first + i * stride];
  // A GPU's fault is thrown here, and CHECK would keep it from the caller.
  std::vector<float> result = out.read();
  CHECK(result == expected);
}

} // namespace nereid::test

#endif // NEREID_TEST_RUNTIME_AXPY_H
