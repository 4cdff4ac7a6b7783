// Tensors that show another's memory in a new way.

#include "nereid/Error.h"
#include "nereid/Support/InlineVector.h"
#include "nereid/Support/Shapes.h"

namespace nereid {

using AxisNumbers = InlineVector<std::int64_t, Tensor::kMaxRank>;

static AxisNumbers numbersFrom(Sizes sizes) {
  AxisNumbers numbers;
  numbers.append(sizes);
  return numbers;
}

static int findAxis(const Tensor &tensor, int axis) {
  if (axis < -tensor.rank() || axis >= tensor.rank())
    throw Error(Error::Kind::Index, "a tensor of the shape " + describe(tensor.shape()) +
                                        " has no axis " + std::to_string(axis));
  return axis < 0 ? axis + tensor.rank() : axis;
}

/// The view that starts at `index` on `axis`. An empty tensor's address and strides may be
/// anything.
static Tensor viewFrom(const Tensor &tensor, int axis, std::int64_t index, Sizes shape,
                       Sizes strides) {
  auto *first = static_cast<std::byte *>(tensor.data());
  if (tensor.elements() > 0 && index < tensor.shape()[axis])
    first += index * tensor.strides()[axis] * static_cast<std::int64_t>(sizeOf(tensor.dtype()));
  return {first, tensor.dtype(), tensor.device(), shape, strides};
}

Tensor Tensor::slice(int axis, std::int64_t begin, std::int64_t end, std::int64_t step) const {
  axis = findAxis(*this, axis);
  if (step < 1)
    throw Error(Error::Kind::Value, "a slice's step must be positive, not " + std::to_string(step));
  std::int64_t size = sizes[axis];
  std::int64_t first = begin < 0 ? begin + size : begin, last = end < 0 ? end + size : end;
  if (first < 0 || first > last || last > size)
    throw Error(Error::Kind::Index, "there is no slice from " + std::to_string(begin) + " to " +
                                        std::to_string(end) + " on axis " + std::to_string(axis) +
                                        " of the shape " + describe(shape()));
  AxisNumbers newShape = numbersFrom(shape()), newStrides = numbersFrom(strides());
  newShape[axis] = first == last ? 0 : (last - first - 1) / step + 1;
  if (newShape[axis] > 1 && elements() > 0)
    newStrides[axis] *= step;
  return viewFrom(*this, axis, first, newShape, newStrides);
}

Tensor Tensor::select(int axis, std::int64_t index) const {
  axis = findAxis(*this, axis);
  if (index < -sizes[axis] || index >= sizes[axis])
    throw Error(Error::Kind::Index, "there is no index " + std::to_string(index) + " on axis " +
                                        std::to_string(axis) + " of the shape " +
                                        describe(shape()));
  AxisNumbers newShape, newStrides;
  for (int other = 0; other < dimensions; ++other) {
    if (other != axis) {
      newShape.push_back(sizes[other]);
      newStrides.push_back(steps[other]);
    }
  }
  return viewFrom(*this, axis, index < 0 ? index + sizes[axis] : index, newShape, newStrides);
}

Tensor Tensor::transpose(int first, int second) const {
  first = findAxis(*this, first);
  second = findAxis(*this, second);
  AxisNumbers newShape = numbersFrom(shape()), newStrides = numbersFrom(strides());
  std::swap(newShape[first], newShape[second]);
  std::swap(newStrides[first], newStrides[second]);
  return {address, type, where, newShape, newStrides};
}

Tensor Tensor::reshape(Sizes wanted) const {
  auto refusal = [&](const std::string &cause) {
    return Error(Error::Kind::Value, "a tensor of the shape " + describe(shape()) +
                                         " can't be viewed as " + describe(wanted) + ": " + cause);
  };
  AxisNumbers newShape = numbersFrom(wanted);
  std::int64_t known = 1, *rest = nullptr;
  for (std::int64_t &size : newShape) {
    if (size == -1 && !rest)
      rest = &size;
    else if (size < 0)
      throw refusal("one size may be -1, and no other negative");
    else if (__builtin_mul_overflow(known, size, &known))
      throw refusal("that size overflows 64 bits");
  }
  if (rest && known == 0)
    throw refusal("beside a 0, the -1 could be any size");
  if (rest ? elements() % known != 0 : elements() != known)
    throw refusal("it has " + std::to_string(elements()) + " elements");
  if (rest)
    *rest = elements() / known;
  if (isContiguous())
    return {address, type, where, newShape};

  // From the last axis on, each new one is cut from a run of evenly spaced elements, to which old
  // axes are added as they are needed. [4, 6] with the strides [12, 2] is one run of 24.
  AxisNumbers newStrides(newShape.size());
  std::int64_t left = 1, stride = 1;
  int old = dimensions;
  for (std::size_t axis = newShape.size(); axis-- > 0;) {
    while (left % newShape[axis] != 0) {
      if (sizes[--old] == 1)
        continue;
      if (left == 1)
        stride = steps[old];
      else if (steps[old] != __int128_t{stride} * left)
        throw refusal("its strides are " + describe(strides()) + ", so that needs a copy");
      left *= sizes[old];
    }
    newStrides[axis] = stride;
    left /= newShape[axis];
    if (left > 1)
      stride *= newShape[axis];
  }
  return {address, type, where, newShape, newStrides};
}

} // namespace nereid
