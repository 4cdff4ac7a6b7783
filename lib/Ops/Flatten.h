// Turns a tensor of any rank into one that a kernel can index with a few strides.
//
// Neighbouring dimensions merge if stepping through the inner one leads to the next element of the
// outer one. For `flattenToRows`:
//
//     shape       strides       becomes    with strides
//     [4, 8, 64]  [512, 64, 1]  [32, 64]   [64, 1]
//     [4, 8, 64]  [0, 0, 0]     [32, 64]   [0, 0]       the gradient of a sum
//     [4, 8, 64]  [64, 256, 1]  [32, 64]   [64, 1]      of a copy, as no one stride spans the rows

#ifndef NEREID_LIB_OPS_FLATTEN_H
#define NEREID_LIB_OPS_FLATTEN_H

#include "nereid/Buffer.h"

#include "nereid/Support/InlineVector.h"

namespace nereid::ops {

/// A view of the caller's memory, or of a row-major copy in scratch memory. Strides may be zero or
/// negative. A dimension of size 1 has a row-major stride.
struct Staged {
  Tensor tensor;
  Buffer copy;

  std::int64_t size(int axis) const { return tensor.shape()[axis]; }
  std::int64_t stride(int axis) const { return tensor.strides()[axis]; }
};

/// Merges the dimensions between the ascending `cuts`: with {1, 2}, [a, b, c, d] is [a, b, c * d].
Staged regroup(const Stream &stream, const Tensor &tensor, std::initializer_list<int> cuts);

/// To a vector.
inline Staged flatten(const Stream &stream, const Tensor &tensor) {
  return regroup(stream, tensor, {});
}

/// To a matrix that keeps the last dimension.
inline Staged flattenToRows(const Stream &stream, const Tensor &tensor) {
  return regroup(stream, tensor, {tensor.rank() - 1});
}

/// To a vector without gaps.
Staged flattenDense(const Stream &stream, const Tensor &tensor);

struct Dimension {
  std::int64_t size = 1, stride = 1;
};
using Dimensions = InlineVector<Dimension, Tensor::kMaxRank>;

/// The fewest dimensions that reach the elements of those from `begin` up to `end`, in order.
Dimensions merge(const Tensor &tensor, int begin, int end);

/// The most elements, up to 16 bytes of them, that divide both the width and the stride of a
/// matrix whose rows are contiguous. Otherwise 1.
std::int64_t rowAlignment(const Stream &stream, const Tensor &matrix);

/// Copies the elements of `from`, in row-major order, to the start of `to`, which has its dtype.
void pack(const Stream &stream, const Tensor &from, const Tensor &to);

} // namespace nereid::ops

#endif // NEREID_LIB_OPS_FLATTEN_H
