// What code may do to names, judged from its tokens. It is for code that isn't run, or can't even
// be parsed, so that no kernel takes an outdated value for the current one.

#ifndef NEREID_FRONTEND_SYNTAX_EFFECTS_H
#define NEREID_FRONTEND_SYNTAX_EFFECTS_H

#include "Syntax/Tree.h"

#include "llvm/ADT/SetVector.h"

namespace nereid::frontend {

using Names = llvm::SmallSetVector<llvm::StringRef, 8>;

struct Effects {
  explicit Effects(llvm::ArrayRef<Token> tokens);

  struct CallSite {
    llvm::StringRef callee;
    llvm::ArrayRef<Token> arguments;
  };

  Names bound;   ///< The `x` of `x, y = 1, 2`, `del x`, `for x in`, `as x`, `import x` and `def x`.
  Names changed; ///< The `x` of `x[i][j] = 1`, `del x[i]` and `x[i].pop()`.
  Names global;  ///< The `x` of `global x`.
  std::vector<CallSite> calls; ///< Of plain names.

private:
  void addStatement(llvm::ArrayRef<Token> tokens);
  void addTargets(llvm::ArrayRef<Token> tokens);
  void addCalls(llvm::ArrayRef<Token> tokens);
};

/// Whether a list or a dict has a method of this name that changes it.
bool isMutatingMethod(llvm::StringRef name);

/// The names between a function's parentheses: its parameters, and those that their defaults use.
Names namesInHeader(const FunctionSyntax &function);

} // namespace nereid::frontend

#endif // NEREID_FRONTEND_SYNTAX_EFFECTS_H
