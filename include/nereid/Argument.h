#ifndef NEREID_ARGUMENT_H
#define NEREID_ARGUMENT_H

#include "nereid/Constant.h"
#include "nereid/Tensor.h"

#include <bit>

namespace nereid {

class TensorDescriptor;

// Not a part of the API: see Detail.h.
namespace detail {
/// What an `Argument` holds.
class NEREID_API Payload {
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
    Tuple,      ///< Arguments that the kernel gets as one.
    Descriptor, ///< It has elements like a tuple, which `Descriptor` lists.
  };

  Payload() = default;
  Payload(Kind kind, std::uint64_t bits, DType dtype = DType::Bool, Extent extent = {},
          Device device = Device::cpu(), std::uint32_t count = 0)
      : word(bits), reach(extent), where(device), count(count), what(kind), type(dtype) {}

  Kind kind() const { return what; }
  /// An integer, the bits of a double, or an address.
  std::uint64_t bits() const { return word; }
  DType dtype() const { return type; }
  Device device() const { return where; }
  Extent extent() const { return reach; }
  /// The value, of any kind from `None` to `Constant`.
  Constant constant() const;
  /// The length of a tuple, whose first element is at the address `bits()`. Otherwise 0.
  std::uint32_t tupleSize() const { return count; }
  /// Whether its owner forbids writes to a tensor.
  bool isReadOnly() const { return readOnly; }
  void setReadOnly(bool forbidden) { readOnly = forbidden; }
  /// Whether the kernel reaches other bytes through it than through any argument that it overlaps.
  bool isApart() const { return apart; }
  void setApart(bool promised) { apart = promised; }
  /// Whether a number is a constexpr whatever its parameter says.
  bool isFixed() const { return fixed; }
  void setFixed(bool always) { fixed = always; }

private:
  std::uint64_t word = 0;
  Extent reach;
  Device where = Device::cpu();
  std::uint32_t count = 0;
  Kind what = Kind::Omitted;
  DType type = DType::Bool;
  bool readOnly = false, apart = false, fixed = false;
};
} // namespace detail

/// What a launch passes for one parameter. It is trivially copyable, and refers to nothing but a
/// tensor's memory or a `TensorDescriptor`.
///
/// A number has no type of its own. Unless its parameter is annotated, an integer becomes i32, i64
/// or u64 by its value, and a real number becomes f32.
class NEREID_API Argument : public detail::Payload {
public:
  /// Leaves the parameter to its default, to the autotuner's config or to `@heuristics`.
  Argument() = default;
  Argument(Constant::None) : Payload(Kind::None, 0) {}
  Argument(bool flag) : Payload(Kind::Bool, flag) {}
  template <std::integral Integer>
  Argument(Integer integer)
      : Payload(integer > 0 && static_cast<std::int64_t>(integer) < 0 ? Kind::Unsigned
                                                                      : Kind::Integer,
                static_cast<std::uint64_t>(integer)) {}
  Argument(double real) : Payload(Kind::Real, std::bit_cast<std::uint64_t>(real)) {}
  Argument(DType dtype) : Payload(Kind::Type, 0, dtype) {}
  Argument(const Tensor &tensor)
      : Payload(Kind::Tensor, reinterpret_cast<std::uintptr_t>(tensor.data()), tensor.dtype(),
                tensor.extent(), tensor.device()) {}
  Argument(const Pointer &pointer)
      : Payload(Kind::Pointer, reinterpret_cast<std::uintptr_t>(pointer.data), pointer.dtype,
                pointer.extent) {}
  Argument(const TensorDescriptor &descriptor);
  /// The argument would outlive it. The `launch` that takes its arguments one by one accepts it.
  Argument(const TensorDescriptor &&) = delete;
  /// A string or a tuple is looked up among all that the process has passed, which stay for good.
  /// To keep that off a fast path, make the `Argument` once.
  Argument(const Constant &constant);
  Argument(const char *text) : Argument(Constant(text)) {}
  Argument(const std::string &text) : Argument(Constant(text)) {}
  /// A bare address would turn into a bool or a string. Wrap it in a `Pointer` or a `Tensor`.
  Argument(const void *) = delete;
  Argument(char *) = delete;
  explicit Argument(const Payload &payload) : Payload(payload) {}

  /// Stand-ins for `Kernel::compile` and `warmup`: a scalar of which nothing is known, and a
  /// pointer that is aligned to 16 bytes and overlaps no other.
  static Argument anyScalar(DType dtype) { return Argument(Payload(Kind::AnyScalar, 0, dtype)); }
  static Argument anyPointer(DType dtype) { return Argument(Payload(Kind::AnyPointer, 0, dtype)); }
};

} // namespace nereid

#endif // NEREID_ARGUMENT_H
