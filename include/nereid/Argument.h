#ifndef NEREID_ARGUMENT_H
#define NEREID_ARGUMENT_H

#include "nereid/Constant.h"
#include "nereid/Tensor.h"

#include <bit>

namespace nereid {

/// What a launch passes for one parameter. It is trivially copyable, and refers to nothing but a
/// tensor's memory.
///
/// A number has no type of its own. Unless its parameter is annotated, an integer becomes i32, i64
/// or u64 by its value, and a real number becomes f32.
class NEREID_API Argument {
public:
  enum class Kind : std::uint8_t {
    Omitted,
    None,
    Bool,
    Integer,
    Unsigned, ///< An integer of 2^63 or more.
    Real,
    Type,     ///< A dtype, for a constexpr.
    Constant, ///< Any other value for a constexpr.
    Tensor,
    Pointer,
    AnyScalar,
    AnyPointer,
  };

  /// Leaves the parameter to its default, or to the autotuner's config.
  Argument() = default;
  Argument(Constant::None) : what(Kind::None) {}
  Argument(bool flag) : payload(flag), what(Kind::Bool) {}
  template <std::integral Integer>
  Argument(Integer integer) : payload(static_cast<std::uint64_t>(integer)), what(Kind::Integer) {
    if (integer > 0 && static_cast<std::int64_t>(payload) < 0)
      what = Kind::Unsigned;
  }
  Argument(double real) : payload(std::bit_cast<std::uint64_t>(real)), what(Kind::Real) {}
  Argument(DType dtype) : what(Kind::Type), type(dtype) {}
  Argument(const Tensor &tensor)
      : payload(reinterpret_cast<std::uintptr_t>(tensor.data())), reach(tensor.extent()),
        where(tensor.device()), what(Kind::Tensor), type(tensor.dtype()) {}
  Argument(const Pointer &pointer)
      : payload(reinterpret_cast<std::uintptr_t>(pointer.data)), reach(pointer.extent),
        what(Kind::Pointer), type(pointer.dtype) {}
  /// A string, tuple or function is looked up among all that the process has passed, which stay
  /// for good. To keep that off a fast path, make the `Argument` once.
  Argument(const Constant &constant);
  Argument(const char *text) : Argument(Constant(text)) {}
  Argument(const std::string &text) : Argument(Constant(text)) {}
  /// A bare address would turn into a bool. Wrap it in a `Pointer` or a `Tensor`.
  Argument(const void *) = delete;

  /// Stand-ins for `Kernel::compile` and `warmup`: a scalar of which nothing is known, and a
  /// pointer that is aligned to 16 bytes and overlaps no other.
  static Argument anyScalar(DType dtype) { return {Kind::AnyScalar, dtype}; }
  static Argument anyPointer(DType dtype) { return {Kind::AnyPointer, dtype}; }

  Kind kind() const { return what; }
  /// An integer, the bits of a double, or an address.
  std::uint64_t bits() const { return payload; }
  DType dtype() const { return type; }
  Device device() const { return where; }
  Extent extent() const { return reach; }
  /// The value, of any kind from `None` to `Constant`.
  Constant constant() const;

private:
  Argument(Kind kind, DType dtype) : what(kind), type(dtype) {}

  std::uint64_t payload = 0;
  Extent reach;
  Device where = Device::cpu();
  Kind what = Kind::Omitted;
  DType type = DType::Bool;
};

} // namespace nereid

#endif // NEREID_ARGUMENT_H
