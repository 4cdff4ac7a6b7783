// The coding that a Python file declares in a line such as `# coding: latin-1` (PEP 263).

#ifndef NEREID_FRONTEND_SYNTAX_CODING_H
#define NEREID_FRONTEND_SYNTAX_CODING_H

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace nereid::frontend {

/// Empty for UTF-8, which is also what a text without such a line is in. Lines end with '\n'.
llvm::StringRef declaredCoding(llvm::StringRef text);

/// The text in UTF-8, if the C library can read it in this coding.
std::optional<std::string> decode(llvm::StringRef text, llvm::StringRef coding);

} // namespace nereid::frontend

#endif // NEREID_FRONTEND_SYNTAX_CODING_H
