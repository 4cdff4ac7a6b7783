#ifndef NEREID_FRONTEND_PYTHON_PYTHONMODULE_H
#define NEREID_FRONTEND_PYTHON_PYTHONMODULE_H

#include "Interpreter/Class.h"
#include "Interpreter/Interpreter.h"

namespace nereid::frontend {

class Importer;

/// The globals of a Python file, as they would be after importing it.
///
/// The top level runs as far as it can without Python. A statement that fails, or that needs a
/// module that isn't at hand, leaves the names that it assigns `Unknown`:
///
///     import torch                        torch is unknown
///     DEVICE = torch.device("cuda")       so DEVICE is, which is an error if a kernel reads it
///     SIZES = [2**i for i in range(4)]    (1, 2, 4, 8)
class PythonModule final : public Scope {
public:
  /// Without an `importer` it can import the language alone. Both throw `Error`.
  PythonModule(StringRef text, std::string file, const Importer *importer);
  void run();

  std::optional<Value> lookup(StringRef name) const override;

  /// The global that holds one of `definitions`: its own name, or else another. Empty if none does.
  StringRef nameOf(const Definition &definition) const;

  const SyntaxTree tree;
  /// For each decorator that calls a built-in: that, and the call's value as of its `def`.
  llvm::DenseMap<const Expression *, std::pair<Value, Value>> decorators;
  std::deque<Definition> definitions;

private:
  /// Some globals as they were, in front of the current ones.
  struct Pinned final : Scope {
    explicit Pinned(const Scope &rest) : rest(rest) {}
    std::optional<Value> lookup(StringRef name) const override;

    const Scope &rest;
    Variables values;
  };

  void execute(const Suite &suite);
  void executeImport(const Import &import, Position position);
  void importAll(const Scope &module, Position position);
  void forgetAttribute(const Expression &target);
  void forget(StringRef name, const SourceError &cause);
  void forgetChanges(const Statement &statement, const SourceError &cause);
  const Scope &pinDefaults(const FunctionSyntax &function);
  void executeIf(const Statement &statement);
  void executeEither(const Statement &statement);
  void define(const FunctionSyntax &function);
  /// What a `def` makes. `ignored` is a decorator that the caller has seen to.
  Value makeFunction(const FunctionSyntax &function, Definition::Kind plain,
                     const Expression *ignored = nullptr);

  // ClassStatements.cpp
  Class readHeader(const Statement &statement, Interpreter &python, bool &membersAreValues);
  Class::Attribute readMethod(const FunctionSyntax &function);
  void readAttribute(const Statement &statement, Class &type, Variables &locals, bool hasFields);
  Value makeClass(const Statement &statement, Interpreter &python);

  /// Runs `task` on a fresh interpreter. Returns its value, or `Unknown` with its error.
  Value attempt(Position position, llvm::function_ref<Value(Interpreter &)> task);

  const Importer *importer;
  Variables globals;
  std::deque<Pinned> pinned;
  SmallVector<LanguageModule> starImports;
  std::size_t steps = 0;
  std::size_t undecided = 0; ///< The statements in progress of which only Python knows the arm.
};

} // namespace nereid::frontend

#endif // NEREID_FRONTEND_PYTHON_PYTHONMODULE_H
