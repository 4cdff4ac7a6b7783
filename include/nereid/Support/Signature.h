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
  DType dtype = DType::I32; ///< Of a scalar, or of what a pointer points to.
  std::uint8_t divisor = 1; ///< Of an integer's value or a pointer's address: 1, 4, 8 or 16.
  bool equalsOne = false;   ///< An integer that is 1. It keeps its type, and is still passed.
  /// Two pointers may reach the same byte only if they have one group, other than 0.
  int group = 0;
  Constant constant;
  int tupleSize = 0; ///< If not 0, this constant stands for a tuple of that many more arguments.
  bool isDescriptor = false; ///< Those are the elements of a `detail::Descriptor` instead.
};

/// For messages: the value of an argument that is a constant, or what it stands for.
inline std::string describeConstant(const ArgumentType &argument) {
  if (argument.isDescriptor)
    return "a tensor descriptor";
  return argument.tupleSize > 0 ? "a tuple of " + std::to_string(argument.tupleSize)
                                : argument.constant.str();
}

/// Everything that a kernel is specialized on.
///
/// The elements of tuples follow the parameters, in the order of the tuples. For `((a, (b, c)), n)`
/// the arguments are: a tuple of 2, `n`, `a`, a tuple of 2, `b`, `c`.
struct Signature {
  std::vector<ArgumentType> arguments; ///< One for each parameter, and for each such element.
  bool checkBounds = false;            ///< Test each access against its argument's extent.
  bool fuses = true;           ///< A product and a sum may become one fma, which rounds only once.
  bool isReproducible = false; ///< Floats are reduced in one order under all mappings.
  std::string f32Precision = "tf32"; ///< Of the matrix products that name none.
};

} // namespace nereid

#endif // NEREID_SUPPORT_SIGNATURE_H
