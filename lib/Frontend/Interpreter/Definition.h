#ifndef NEREID_FRONTEND_INTERPRETER_DEFINITION_H
#define NEREID_FRONTEND_INTERPRETER_DEFINITION_H

#include "Value.h"

namespace nereid::frontend {

/// The names around a function: a file's globals, or what a language binding captured.
class Scope {
public:
  virtual ~Scope() = default;
  virtual std::optional<Value> lookup(StringRef name) const = 0;
};

/// A function that is written in Python.
struct Definition {
  enum class Kind : std::uint8_t {
    Jit,
    Constexpr, ///< Runs at compile time, as plain Python does.
    Host,      ///< Like `Constexpr`, but only other host code may call it.
  };

  bool isBuiltIn() const { return syntax->position.source->isBuiltIn; }

  Kind kind;
  const FunctionSyntax *syntax;
  const Scope *scope;
};

} // namespace nereid::frontend

#endif // NEREID_FRONTEND_INTERPRETER_DEFINITION_H
