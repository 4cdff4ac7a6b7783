// What the tests share.
//
//     TEST_CASE("a kernel doubles its input") {
//       Stream stream(GENERATE(devices()));
//       INFO(stream.device().info().target);
//       Array<float> x(stream, {1, 2, 3});
//       kernelFrom(source).launch(stream, {1}, x.tensor(), 3);
//       CHECK(x.read() == std::vector<float>{2, 4, 6});
//     }

#ifndef NEREID_TEST_SUPPORT_H
#define NEREID_TEST_SUPPORT_H

#include "Catch.h"
#include "nereid/Nereid.h"

#include <filesystem>

namespace nereid::test {

/// Whether there is a GPU. If not, says that the current test skips it.
bool haveGpu();

/// For `GENERATE`: the CPU, the CPU emulating sm_90, and the GPU if there is one.
Catch::Generators::GeneratorWrapper<Device> devices();

/// The last kernel in `source`, which may use `triton` and `tl` without importing them.
Kernel kernelFrom(const std::string &source);

/// What `work` throws. The test fails unless that is an `Error`, and not an internal one.
Error errorOf(const std::function<void()> &work);

/// Checks that `work` throws an error of this kind, whose message has each of `parts`.
void checkError(const std::function<void()> &work, Error::Kind kind,
                std::initializer_list<std::string_view> parts);

template <typename T>
constexpr DType dtypeOf() {
  if constexpr (std::is_floating_point_v<T>)
    return sizeof(T) == 4 ? DType::F32 : DType::F64;
  constexpr DType kSigned[] = {DType::I8, DType::I16, DType::I32, DType::I64};
  constexpr DType kUnsigned[] = {DType::U8, DType::U16, DType::U32, DType::U64};
  return (std::is_signed_v<T> ? kSigned : kUnsigned)[std::countr_zero(sizeof(T))];
}

/// Values on a device. For f16 or bf16, give their bits as `uint16_t` and name the dtype.
template <typename T>
class Array {
public:
  Array(const Stream &stream, const std::vector<T> &values, DType dtype = dtypeOf<T>())
      : stream(stream), buffer(stream, values.size() * sizeof(T)), dtype(dtype) {
    stream.copy(buffer.data(), values.data(), buffer.bytes());
    stream.synchronize();
  }

  std::int64_t size() const { return static_cast<std::int64_t>(buffer.bytes() / sizeof(T)); }
  T *data() const { return static_cast<T *>(buffer.data()); }
  Tensor tensor() const { return buffer.view(dtype, {size()}); }
  Tensor tensor(Sizes shape) const { return buffer.view(dtype, shape); }
  /// The `count` elements from `first` on.
  Tensor slice(std::int64_t first, std::int64_t count) const {
    return {data() + first, dtype, stream.device(), {count}};
  }

  std::vector<T> read() const {
    std::vector<T> values(size());
    stream.synchronize(); // A fault is thrown here, while nothing is being copied to `values`.
    stream.copy(values.data(), buffer.data(), buffer.bytes());
    stream.synchronize();
    return values;
  }

private:
  Stream stream;
  Buffer buffer;
  DType dtype;
};

/// A private folder that is removed with all that it holds.
class TemporaryFolder {
public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder &) = delete;
  TemporaryFolder &operator=(const TemporaryFolder &) = delete;
  ~TemporaryFolder();

  std::filesystem::path path;
};

} // namespace nereid::test

#endif // NEREID_TEST_SUPPORT_H
