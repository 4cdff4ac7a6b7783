#ifndef NEREID_TENSOR_H
#define NEREID_TENSOR_H

#include "nereid/DType.h"
#include "nereid/Device.h"

#include <array>
#include <initializer_list>
#include <span>
#include <vector>

namespace nereid {

/// A shape or strides, borrowed for one call: `{rows, width}`, a vector or a span.
class Sizes : public std::span<const std::int64_t> {
public:
  using span::span;
  Sizes(std::span<const std::int64_t> sizes) : span(sizes) {}
  Sizes(std::initializer_list<std::int64_t> sizes) : span(sizes.begin(), sizes.size()) {}
};

/// The addresses from `begin` up to, and without, `end`.
struct Extent {
  std::uintptr_t begin = 0, end = 0;

  static constexpr Extent unknown() { return {0, UINTPTR_MAX}; }
  constexpr bool isKnown() const { return end != UINTPTR_MAX; }
  constexpr std::size_t bytes() const { return end - begin; }
};

/// A view of the caller's memory. It owns nothing and never allocates.
class NEREID_API Tensor {
public:
  static constexpr int kMaxRank = 16;

  /// Strides count elements, and may be zero or negative. Without them the tensor is row-major.
  Tensor(const void *data, DType dtype, Device device, Sizes shape, Sizes strides = {});

  void *data() const { return address; }
  DType dtype() const { return type; }
  Device device() const { return where; }
  int rank() const { return dimensions; }
  std::span<const std::int64_t> shape() const { return {sizes.data(), dimensions}; }
  std::span<const std::int64_t> strides() const { return {steps.data(), dimensions}; }

  std::int64_t elements() const;
  /// Whether it is row-major, without gaps.
  bool isContiguous() const;
  /// From its lowest byte to past its highest one.
  Extent extent() const { return reach; }

  // Views of the same memory. A negative axis or index counts from the end, and one that is out of
  // range is an `Error` of kind `Index`.
  /// The indices from `begin` up to, and without, `end`, in positive steps.
  Tensor slice(int axis, std::int64_t begin, std::int64_t end, std::int64_t step = 1) const;
  /// One index, without its axis.
  Tensor select(int axis, std::int64_t index) const;
  Tensor transpose(int first, int second) const;
  /// The same elements in row-major order. One size may be -1, for the rest. Throws if the strides
  /// allow no such view.
  Tensor reshape(Sizes shape) const;

private:
  void *address;
  Extent reach;
  Device where;
  DType type;
  std::uint8_t dimensions = 0;
  std::array<std::int64_t, kMaxRank> sizes{}, steps{};
};

/// An address that the stream's device can reach, with no shape. Without an extent a kernel must
/// assume that it overlaps other arguments, and one that writes through it can't be tuned.
struct Pointer {
  const void *data = nullptr;
  DType dtype = DType::F32;
  Extent extent = Extent::unknown();
};

} // namespace nereid

#endif // NEREID_TENSOR_H
