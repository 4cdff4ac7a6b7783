#include "nereid/Tensor.h"

#include "nereid/Error.h"

namespace nereid {

[[noreturn]] static void refuse(const std::string &cause) {
  throw Error(Error::Kind::Value, "a tensor " + cause);
}

static std::int64_t multiply(std::int64_t left, std::int64_t right) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(left, right, &product))
    refuse("is too large: its size overflows 64 bits");
  return product;
}

Tensor::Tensor(const void *data, DType dtype, Device device, Sizes shape, Sizes strides)
    : address(const_cast<void *>(data)), where(device), type(dtype) {
  if (shape.size() > kMaxRank)
    refuse("has at most " + std::to_string(kMaxRank) + " dimensions, not " +
           std::to_string(shape.size()));
  if (!strides.empty() && strides.size() != shape.size())
    refuse("has " + std::to_string(shape.size()) + " dimensions but " +
           std::to_string(strides.size()) + " strides");
  dimensions = static_cast<std::uint8_t>(shape.size());

  std::int64_t count = 1;
  for (int axis = dimensions - 1; axis >= 0; --axis) {
    if (shape[axis] < 0)
      refuse("has the negative size " + std::to_string(shape[axis]));
    sizes[axis] = shape[axis];
    steps[axis] = strides.empty() ? count : strides[axis];
    count = multiply(count, shape[axis]);
  }

  reach.begin = reach.end = reinterpret_cast<std::uintptr_t>(data);
  if (count == 0)
    return;
  if (!data)
    refuse("of " + std::to_string(count) + " elements has no memory");
  auto elementBytes = static_cast<std::int64_t>(sizeOf(dtype));
  reach.end += elementBytes;
  for (int axis = 0; axis < dimensions; ++axis) {
    std::int64_t span = multiply(multiply(sizes[axis] - 1, steps[axis]), elementBytes);
    std::uintptr_t &edge = span < 0 ? reach.begin : reach.end;
    if (__builtin_add_overflow(edge, span, &edge))
      refuse("has strides that lead out of the address space");
  }
}

std::int64_t Tensor::elements() const {
  std::int64_t count = 1;
  for (int axis = dimensions - 1; axis >= 0; --axis)
    count *= sizes[axis];
  return count;
}

bool Tensor::isContiguous() const {
  std::int64_t count = 1;
  for (int axis = dimensions - 1; axis >= 0; --axis) {
    if (sizes[axis] != 1 && steps[axis] != count)
      return elements() == 0;
    count *= sizes[axis];
  }
  return true;
}

} // namespace nereid
