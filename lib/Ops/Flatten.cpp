#include "Flatten.h"

#include "OperatorCall.h"
#include "nereid/Launch/Packs.h"

#include <numeric>

namespace nereid::ops {

Dimensions merge(const Tensor &tensor, int begin, int end) {
  Dimensions merged;
  for (int axis = begin; axis < end; ++axis) {
    Dimension next{tensor.shape()[axis], tensor.strides()[axis]};
    if (next.size == 1)
      continue;
    if (!merged.empty() && merged.back().stride == next.size * next.stride)
      merged.back() = {merged.back().size * next.size, next.stride};
    else
      merged.push_back(next);
  }
  return merged;
}

static Staged copyAs(const Stream &stream, const Tensor &tensor, Sizes shape) {
  Buffer copy(stream, tensor.elements() * sizeOf(tensor.dtype()));
  Tensor packed = copy.view(tensor.dtype(), shape);
  pack(stream, tensor, packed);
  return {packed, std::move(copy)};
}

/// What is a view in this call may need a copy in the next, so a pack gets that kernel too.
static void prepareCopy(const Stream &stream, DType dtype) {
  if (!isGeneral(stream) || !detail::errandOf(stream).dryRun ||
      !detail::errandOf(stream).dryRun->compiles())
    return;
  Buffer memory(stream, 4 * sizeOf(dtype));
  copyAs(stream, memory.view(dtype, {2, 2}).transpose(0, 1), {4});
}

Staged regroup(const Stream &stream, const Tensor &tensor, std::initializer_list<int> cuts) {
  prepareCopy(stream, tensor.dtype());
  InlineVector<std::int64_t, 4> shape(cuts.size() + 1), strides(cuts.size() + 1);
  bool isView = true;
  std::int64_t inner = 1;
  for (int group = static_cast<int>(cuts.size()), end = tensor.rank(); group >= 0; --group) {
    int begin = group > 0 ? cuts.begin()[group - 1] : 0;
    Dimensions merged = merge(tensor, begin, end);
    isView &= merged.size() <= 1;
    shape[group] = 1;
    for (Dimension dimension : merged)
      shape[group] *= dimension.size;
    strides[group] = merged.empty() ? inner : merged.back().stride;
    inner *= shape[group];
    end = begin;
  }
  if (isView || inner == 0)
    return {Tensor(tensor.data(), tensor.dtype(), tensor.device(), shape, strides)};
  return copyAs(stream, tensor, shape);
}

Staged flattenDense(const Stream &stream, const Tensor &tensor) {
  prepareCopy(stream, tensor.dtype());
  if (tensor.isContiguous() || tensor.elements() == 0)
    return {Tensor(tensor.data(), tensor.dtype(), tensor.device(), {tensor.elements()})};
  return copyAs(stream, tensor, {tensor.elements()});
}

std::int64_t rowAlignment(const Stream &stream, const Tensor &matrix) {
  std::int64_t common = std::gcd(matrix.shape()[1], matrix.strides()[0]);
  std::int64_t aligned = std::gcd(common, 16 / bytesOf(matrix.dtype()));
  return matrix.strides()[1] == 1 ? alignmentFor(stream, aligned) : 1;
}

/// The kernel takes four dimensions. Any further ones, which are rare, take a launch for each
/// index.
static void packDimensions(const Stream &stream, Pointer from, Pointer to,
                           std::span<const Dimension> dimensions) {
  static const TeamKernel kernel("pack.py", "pack");
  constexpr std::int64_t kBlock = 1024;

  std::int64_t count = 1;
  for (Dimension dimension : dimensions)
    count *= dimension.size;
  if (dimensions.size() > 4) {
    auto [size, stride] = dimensions.front();
    for (std::int64_t i = 0; i < size; ++i)
      packDimensions(stream, advance(from, i * stride), advance(to, i * (count / size)),
                     dimensions.subspan(1));
    return;
  }

  std::array<Dimension, 4> d;
  std::ranges::copy(dimensions, d.end() - dimensions.size());
  std::int64_t columns = isExact(stream) ? std::min(ceilPowerOfTwo(d[3].size), kBlock) : kWarpSize;
  std::int64_t rows = kBlock / columns;
  kernel.launch(stream, {divideUp(count / d[3].size, rows) * divideUp(d[3].size, columns)},
                {.threads = 256}, from, to, d[0].size, d[1].size, d[2].size, d[3].size, d[0].stride,
                d[1].stride, d[2].stride, d[3].stride, rows, columns);
}

void pack(const Stream &stream, const Tensor &from, const Tensor &to) {
  if (from.isContiguous())
    stream.copy(to.data(), from.data(), from.extent().bytes());
  else
    packDimensions(stream, pointerTo(from), pointerTo(to), merge(from, 0, from.rank()));
}

} // namespace nereid::ops
