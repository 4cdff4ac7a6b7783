#ifndef NEREID_TENSORDESCRIPTOR_H
#define NEREID_TENSORDESCRIPTOR_H

#include "nereid/Argument.h"

namespace nereid {

// Not a part of the API: see Detail.h.
namespace detail {
/// The elements that a descriptor is passed as, like those of a tuple.
class NEREID_API Descriptor {
public:
  static constexpr int kMaxRank = 5;
  /// The order of the elements. The sizes are followed by all strides but the last, in bytes.
  static constexpr int kBase = 0, kBlockShape = 1, kPadsWithNaN = 2, kShape = 3;
  static constexpr int rankOf(int elements) { return (elements - kShape + 1) / 2; }

  /// `base` is a tensor or a pointer, whose own shape doesn't matter.
  Descriptor(const Argument &base, Sizes shape, Sizes strides, const Constant::Tuple &blockShape,
             bool padsWithNaN);

  /// It refers to this object.
  Payload payload() const;

private:
  std::array<Argument, kShape + 2 * kMaxRank - 1> elements;
  std::uint32_t count = kShape;
};
} // namespace detail

/// A tensor that a kernel gets as a `tl.tensor_descriptor`, to load and store in blocks.
///
///     kernel.launch(stream, grid, TensorDescriptor(x, {64, 128}));
///     tuned.launch(stream, grid, TensorDescriptor(x, {"BLOCK_M", 128}));
///
/// It owns none of the tensor's memory. An `Argument` refers to it, and must not outlive it.
class TensorDescriptor : public detail::Descriptor {
public:
  /// What a load gives outside the tensor.
  enum class Padding : std::uint8_t { Zero, NaN };

  /// The tensor has 1 to 5 axes, and its last stride is 1. Each size of the block is a power of
  /// two, or the name of a constexpr parameter that has one, which may come from the autotuner's
  /// config.
  TensorDescriptor(const Tensor &tensor, const Constant::Tuple &blockShape,
                   Padding padding = Padding::Zero)
      : Descriptor(tensor, tensor.shape(), tensor.strides(), blockShape, padding == Padding::NaN) {}
};

} // namespace nereid

#endif // NEREID_TENSORDESCRIPTOR_H
