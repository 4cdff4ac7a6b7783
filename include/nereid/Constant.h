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

struct Function;

/// A value known at compile time: a constexpr argument, or a name that a kernel captures.
class NEREID_API Constant {
public:
  struct None {};
  /// A name of the language itself, by its full path: "triton.language", "triton.language.exp".
  struct Builtin {
    std::string path;
  };
  using Tuple = std::vector<Constant>;
  /// A module or another object, of which a kernel reads these attributes.
  using Namespace = std::shared_ptr<const std::map<std::string, Constant>>;
  /// A value that kernels can't use. It is an error only if compilation reaches it.
  struct Opaque {
    std::string description;
  };
  /// An integer is a `uint64_t` only if it doesn't fit an `int64_t`.
  using Value = std::variant<None, bool, std::int64_t, std::uint64_t, double, std::string, DType,
                             Tuple, Builtin, Namespace, std::shared_ptr<const Function>, Opaque>;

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
  Constant(std::string text) : held(std::move(text)) {}
  Constant(DType type) : held(type) {}
  Constant(Tuple tuple) : held(std::move(tuple)) {}
  Constant(Builtin builtin) : held(std::move(builtin)) {}
  Constant(Namespace names) : held(std::move(names)) {}
  Constant(std::shared_ptr<const Function> function) : held(std::move(function)) {}
  Constant(Opaque opaque) : held(std::move(opaque)) {}

  const Value &value() const { return held; }
  /// The value if it is a `T`, or else null.
  template <typename T>
  const T *getIf() const {
    return std::get_if<T>(&held);
  }

  /// The value as Python would print it, for messages and tables.
  std::string str() const;
  /// A text that two constants share only if they compile alike. It tells 1, 1.0 and True apart,
  /// and covers a function's source and captures.
  std::string fingerprint() const;

private:
  Value held;
};

/// One `def`, cut out of its file by a language binding, with the values of the names it uses.
struct Function {
  std::string source; ///< From the first decorator or the `def`; may be indented.
  std::string file;
  int firstLine = 1;
  /// Within the body, the function's own name means the function unless it is listed here.
  std::map<std::string, Constant> captures;
};

} // namespace nereid

#endif // NEREID_CONSTANT_H
