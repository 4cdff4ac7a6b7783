#ifndef NEREID_SUPPORT_SIGNATURE_H
#define NEREID_SUPPORT_SIGNATURE_H

#include "nereid/Constant.h"

#include <vector>

namespace nereid {

/// What the compiler knows of one argument.
struct ArgumentType {
  enum class Kind : std::uint8_t {
    Constant, ///< A constexpr, or `None`. It is bound at compile time and isn't passed.
    Scalar,
    Pointer,
  };

  Kind kind = Kind::Constant;
  DType dtype = DType::I32;   ///< Of a scalar, or of what a pointer points to.
  bool divisibleBy16 = false; ///< An integer's value, or a pointer's address.
  bool equalsOne = false;     ///< An integer that is 1. It keeps its type, and is still passed.
  Constant constant;
};

/// Everything that a kernel is specialized on.
struct Signature {
  std::vector<ArgumentType> arguments; ///< One for each parameter of the kernel, in order.
  bool disjoint = false;               ///< No two pointer arguments reach the same byte.
  bool checkBounds = false;            ///< Test each access against its argument's extent.
};

} // namespace nereid

#endif // NEREID_SUPPORT_SIGNATURE_H
