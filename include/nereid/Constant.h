#ifndef NEREID_CONSTANT_H
#define NEREID_CONSTANT_H

#include "nereid/DType.h"

#include <concepts>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace nereid {

class Constant;

// Not a part of the API: see Detail.h.
namespace detail {
/// A name of the language itself, by its full path: "triton.language", "triton.language.exp".
struct BuiltinPath {
  std::string path;
  /// If there are any, it stands for the result of a call with them, such as a pointer type.
  std::vector<Constant> arguments;
};
/// A module or another object, of which a kernel reads these attributes.
using Namespace = std::shared_ptr<const std::map<std::string, Constant>>;
struct Function;
struct ConstantAccess;
/// A value that kernels can't use. It is an error only if compilation reaches it.
struct Opaque {
  std::string description;
};
} // namespace detail

/// A value known at compile time, such as a constexpr argument.
class NEREID_API Constant {
public:
  struct None {};
  using Tuple = std::vector<Constant>;

  Constant() = default;
  Constant(None) {}
  Constant(bool flag) : held(flag) {}
  template <std::integral Integer>
  Constant(Integer integer) : held(static_cast<std::int64_t>(integer)) {
    if (integer > 0 && static_cast<std::int64_t>(integer) < 0)
      held = static_cast<std::uint64_t>(integer);
  }
  Constant(double real) : held(real) {}
  Constant(const char *text) : held(std::string(text)) {}
  Constant(const void *) = delete; ///< It would turn into a bool.
  Constant(std::string text) : held(std::move(text)) {}
  Constant(DType type) : held(type) {}
  Constant(Tuple tuple) : held(std::move(tuple)) {}
  Constant(detail::BuiltinPath builtin) : held(std::move(builtin)) {}
  Constant(detail::Namespace names) : held(std::move(names)) {}
  Constant(std::shared_ptr<const detail::Function> function) : held(std::move(function)) {}
  Constant(detail::Opaque opaque) : held(std::move(opaque)) {}

  /// The value if it is a `T`, or else null. `T` is `None`, `bool`, `int64_t`, `double`,
  /// `std::string`, `DType`, `Tuple`, or `uint64_t` for an integer that doesn't fit an `int64_t`.
  template <typename T>
  const T *getIf() const {
    return std::get_if<T>(&held);
  }

  /// The value as Python would print it, for messages and tables.
  std::string str() const;

private:
  friend struct detail::ConstantAccess;

  std::variant<None, bool, std::int64_t, std::uint64_t, double, std::string, DType, Tuple,
               detail::BuiltinPath, detail::Namespace, std::shared_ptr<const detail::Function>,
               detail::Opaque>
      held;
};

} // namespace nereid

#endif // NEREID_CONSTANT_H
