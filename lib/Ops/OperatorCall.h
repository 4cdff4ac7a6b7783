// What the host side of every operator is made of. docs/extending.md has a whole example.

#ifndef NEREID_LIB_OPS_OPERATORCALL_H
#define NEREID_LIB_OPS_OPERATORCALL_H

#include "Forms.h"
#include "nereid/Detail.h"
#include "nereid/Error.h"
#include "nereid/Launch/BuiltinKernels.h"
#include "nereid/Support/InlineVector.h"
#include "nereid/Support/Shapes.h"
#include "nereid/Support/Target.h"

namespace nereid::ops {

using runtime::builtinKernel;

constexpr std::int64_t divideUp(std::int64_t n, std::int64_t divisor) {
  return (n + divisor - 1) / divisor;
}

/// The smallest power of two that is at least `n`.
constexpr std::int64_t ceilPowerOfTwo(std::int64_t n) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(n)));
}

constexpr std::int64_t bytesOf(DType dtype) { return static_cast<std::int64_t>(sizeOf(dtype)); }

/// The type of the arithmetic on data of this type.
constexpr DType realOf(DType data) { return data == DType::F64 ? DType::F64 : DType::F32; }

inline Pointer pointerTo(const Tensor &tensor) {
  return {tensor.data(), tensor.dtype(), tensor.extent()};
}

/// It keeps its extent.
inline Pointer advance(Pointer pointer, std::int64_t elements) {
  pointer.data = static_cast<const std::byte *>(pointer.data) + elements * bytesOf(pointer.dtype);
  return pointer;
}

inline const Argument kNone = Constant::None();

template <typename Value>
Argument orNone(const std::optional<Value> &value) {
  return value ? Argument(*value) : kNone;
}

/// Arguments that a kernel gets as one tuple, or as None if there are none.
class Tuple {
public:
  Tuple(std::initializer_list<Argument> elements = {}) : elements(elements) {}

  operator Argument() const { return elements.empty() ? kNone : detail::tupleArgument(elements); }

private:
  InlineVector<Argument, 8> elements;
};

template <typename Value>
const Value *orNull(const std::optional<Value> &value) {
  return value ? &*value : nullptr;
}

/// Whether the stream is the CPU as itself, where one thread runs a program as loops.
bool isPlainCpu(const Stream &stream);

/// The most columns for one program there. Their sums stay in the L1.
inline constexpr std::int64_t kCpuColumns = 2048;

/// A `builtinKernel` whose launches name a team. That is for a GPU, so the plain CPU drops it.
class TeamKernel {
public:
  TeamKernel(const std::string &file, std::string_view name) : kernel(builtinKernel(file, name)) {}

  template <typename... Arguments>
  void launch(const Stream &stream, GridSize grid, const LaunchOptions &team,
              const Arguments &...arguments) const {
    kernel.launch(stream, grid,
                  isPlainCpu(stream) ? LaunchOptions{.fpFusion = team.fpFusion} : team,
                  arguments...);
  }

private:
  Kernel kernel;
};

/// One call of an operator. It begins by throwing the faults that earlier work has reported. Those
/// of its own kernels are held back, so that a launch never throws with the output half written.
class OperatorCall {
public:
  /// `name` begins every message.
  OperatorCall(const char *name, const Stream &stream);
  OperatorCall(const OperatorCall &) = delete;
  OperatorCall &operator=(const OperatorCall &) = delete;
  ~OperatorCall();

  /// Follows the last launch. On the CPU, whose work is done by then, it throws what was held back.
  void finish();

  [[noreturn]] void refuse(Error::Kind kind, const std::string &cause) const;

  // Each of these also checks that the tensor is on the stream's device.
  /// It is f16, bf16, f32 or f64.
  void requireData(const char *role, const Tensor &tensor) const;
  /// It is i32 or i64.
  void requireIds(const Tensor &ids, const char *role = "ids") const;
  void requireDType(const char *role, const Tensor &tensor, DType dtype) const;
  void requireShape(const char *role, const Tensor &tensor, Sizes shape) const;
  /// It has this shape, is row-major, and overlaps none of `others`.
  void requireOutput(const char *role, const Tensor &tensor, Sizes shape,
                     std::initializer_list<const Tensor *> others) const;

  // These take a tensor on any device.
  /// It is on the stream's, or in pinned host memory.
  void requireReachable(const char *role, const Tensor &tensor) const;
  void requireFloat(const char *role, const Tensor &tensor) const;
  void requireMatrix(const char *role, const Tensor &tensor) const;
  /// It overlaps none of `others`, which may be null.
  void requireApart(const char *role, const Tensor &tensor,
                    std::initializer_list<const Tensor *> others) const;
  /// No two of its elements share an address, as far as a simple test can tell.
  void requireDistinct(const char *role, const Tensor &tensor) const;

  const Stream &stream;
  Target target;
  int multiprocessors;
  /// Whether the batch, and where its rows lie, may decide how each row is added up.
  bool mayAdapt;

private:
  void requireDevice(const char *role, const Tensor &tensor) const;

  const char *name;
  bool holding = true;
};

} // namespace nereid::ops

#endif // NEREID_LIB_OPS_OPERATORCALL_H
