#include "nereid/TensorDescriptor.h"

#include "nereid/Detail.h"
#include "nereid/Error.h"

#include <algorithm>

namespace nereid {

[[noreturn]] static void refuseDescriptor(const std::string &cause,
                                          Error::Kind kind = Error::Kind::Value) {
  throw Error(kind, "a tensor descriptor " + cause);
}

static void checkGeometry(Sizes shape, Sizes strides, const Constant::Tuple &blockShape) {
  std::size_t rank = shape.size();
  if (rank < 1 || rank > detail::Descriptor::kMaxRank)
    refuseDescriptor("has 1 to " + std::to_string(detail::Descriptor::kMaxRank) + " axes, not " +
                     std::to_string(rank));
  if (strides.size() != rank || blockShape.size() != rank)
    refuseDescriptor("of rank " + std::to_string(rank) + " has " +
                     (strides.size() != rank ? std::to_string(strides.size()) + " strides"
                                             : "the block shape " + Constant(blockShape).str()));
  std::int64_t smallest = std::ranges::min(shape);
  if (smallest < 0)
    refuseDescriptor("has the negative size " + std::to_string(smallest));
  // Frameworks give any stride to an axis that is never stepped along.
  if (strides.back() != 1 && shape.back() > 1 && smallest > 0)
    refuseDescriptor("must have a last stride of 1, not " + std::to_string(strides.back()));
}

detail::Descriptor::Descriptor(const Argument &base, Sizes shape, Sizes strides,
                               const Constant::Tuple &blockShape, bool padsWithNaN) {
  using enum Payload::Kind;
  if (base.kind() != Tensor && base.kind() != Pointer)
    refuseDescriptor("needs a tensor as its base", Error::Kind::Type);
  checkGeometry(shape, strides, blockShape);
  if (padsWithNaN && !isFloat(base.dtype()))
    refuseDescriptor("of " + std::string(nameOf(base.dtype())) + " can't pad with NaN");

  static const Argument kFlags[] = {constexprArgument(false), constexprArgument(true)};
  elements[kBase] = base;
  elements[kBlockShape] = constexprArgument(blockShape);
  elements[kPadsWithNaN] = kFlags[padsWithNaN ? 1 : 0];
  for (std::int64_t size : shape)
    elements[count++] = size;
  for (std::int64_t stride : strides.first(strides.size() - 1)) {
    std::int64_t bytes = 0;
    if (__builtin_mul_overflow(stride, static_cast<std::int64_t>(sizeOf(base.dtype())), &bytes))
      refuseDescriptor("has the stride " + std::to_string(stride) +
                       ", whose bytes overflow 64 bits");
    elements[count++] = bytes;
  }
}

detail::Payload detail::Descriptor::payload() const {
  return {Payload::Kind::Descriptor,
          reinterpret_cast<std::uintptr_t>(elements.data()),
          elements[kBase].dtype(),
          {},
          Device::cpu(),
          count};
}

Argument::Argument(const TensorDescriptor &descriptor) : Payload(descriptor.payload()) {}

} // namespace nereid
