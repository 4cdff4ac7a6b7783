// Looks up rows and takes their softmax, on a stream and in memory that are this program's own.
//
// An engine has those from the CUDA runtime. So that this builds with no toolkit, it asks the
// driver for them, and uses the host's memory where there is no GPU.

#include <nereid/Nereid.h>

#include <dlfcn.h>

#include <algorithm>
#include <cmath>
#include <iostream>

/// What an engine has before it meets Nereid.
class Engine {
public:
  explicit Engine(bool onGpu) : driver(onGpu ? dlopen("libcuda.so.1", RTLD_NOW) : nullptr) {
    if (!driver)
      return;
    int gpu = 0;
    void *context = nullptr;
    call("cuInit", 0U);
    call("cuDeviceGet", &gpu, 0);
    call("cuDevicePrimaryCtxRetain", &context, gpu);
    call("cuCtxSetCurrent", context);
    call("cuStreamCreate", &stream, 0U);
  }

  /// Memory that both the host and the device can reach, for as long as the program runs.
  template <typename T>
  T *allocate(std::size_t count) {
    void *data = nullptr;
    if (driver)
      call("cuMemAllocManaged", &data, count * sizeof(T), /*CU_MEM_ATTACH_GLOBAL*/ 1U);
    else
      data = hostMemory.emplace_back(count * sizeof(T)).data();
    return static_cast<T *>(data);
  }

  void *stream = nullptr; ///< A `cudaStream_t`.

private:
  template <typename... Arguments>
  void call(const std::string &name, Arguments... arguments) {
    auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(driver, name.c_str()));
    if (!function || function(arguments...) != 0)
      throw std::runtime_error(name + " failed");
  }

  void *driver;
  std::vector<std::vector<std::byte>> hostMemory;
};

int main() try {
  using nereid::DType, nereid::Tensor;
  constexpr std::int64_t rows = 1000, width = 4, count = 3;
  nereid::Device device = nereid::Device::preferred();

  Engine engine(device.isCuda());
  auto *table = engine.allocate<float>(rows * width);
  auto *ids = engine.allocate<std::int64_t>(count);
  auto *vectors = engine.allocate<float>(count * width);
  auto *weights = engine.allocate<float>(count * width);
  // Row r is the logarithms of r + 1 to r + 4, so its softmax is those numbers over their sum.
  for (std::int64_t row = 0; row < rows; ++row)
    for (std::int64_t j = 0; j < width; ++j)
      table[row * width + j] = std::log(static_cast<float>(row + j + 1));
  std::ranges::copy(std::array{0, 999, 1}, ids);

  // Streams and tensors are views. Nereid owns nothing here, and copies nothing.
  nereid::Stream stream(device, engine.stream);
  Tensor found(vectors, DType::F32, device, {count, width});
  nereid::ops::embedding(stream, Tensor(table, DType::F32, device, {rows, width}),
                         Tensor(ids, DType::I64, device, {count}), found);
  nereid::ops::softmax(stream, found, Tensor(weights, DType::F32, device, {count, width}));
  stream.synchronize(); // This would throw if an id were outside the table.

  bool isRight = true;
  for (std::int64_t i = 0; i < count; ++i) {
    std::cout << "id " << ids[i] << " on " << device.str() << ":";
    for (std::int64_t j = 0; j < width; ++j) {
      double expected = static_cast<double>(ids[i] + j + 1) / static_cast<double>(4 * ids[i] + 10);
      isRight &= std::abs(weights[i * width + j] - expected) < 1e-5;
      std::cout << " " << weights[i * width + j];
    }
    std::cout << "\n";
  }
  return isRight ? 0 : 1;
} catch (const std::exception &error) {
  std::cerr << error.what() << "\n";
  return 1;
}
