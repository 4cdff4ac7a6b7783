#ifndef NEREID_FRONTEND_INTERPRETER_DEFINITION_H
#define NEREID_FRONTEND_INTERPRETER_DEFINITION_H

#include "Interpreter/Value.h"

#include <map>

namespace nereid::frontend {

/// Looks up a `Record` of kind `Import`, and returns any other value as it is.
Value followImport(const Value &value);

/// A function that is written in Python.
struct Definition {
  enum class Kind : std::uint8_t {
    Jit,
    Constexpr, ///< Runs at compile time, as plain Python does.
    Host,      ///< Like `Constexpr`, but only other host code may call it.
  };

  bool isBuiltIn() const { return syntax->position.source->isBuiltIn; }

  /// "relu at utils.py:12", which tells it from the other functions that a file can reach.
  std::string label() const {
    Position where = syntax->position;
    return (syntax->name + " at " + where.source->file + ":" + Twine(where.line)).str();
  }

  Kind kind;
  const FunctionSyntax *syntax;
  const Scope *scope;
  /// For its defaults: `scope` as it was at the `def`.
  const Scope *scopeOfDefaults = scope;
};

/// The names around a function: a file's globals, or what a language binding captured.
class Scope {
public:
  virtual ~Scope() = default;
  virtual std::optional<Value> lookup(StringRef name) const = 0;
  /// Whether it is a file that another one has imported.
  virtual bool isFile() const { return false; }

  /// The function of a lambda that is written in this scope. It may be called from any thread.
  const Definition &defineLambda(const FunctionSyntax &lambda) const;

private:
  mutable std::mutex lambdaMutex;
  mutable std::map<const FunctionSyntax *, Definition> lambdas;
};

} // namespace nereid::frontend

#endif // NEREID_FRONTEND_INTERPRETER_DEFINITION_H
