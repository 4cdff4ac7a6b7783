#ifndef NEREID_FRONTEND_SYNTAX_LEXER_H
#define NEREID_FRONTEND_SYNTAX_LEXER_H

#include "Syntax/SourceText.h"

#include <cstdint>

namespace nereid::frontend {

struct Token {
  enum class Kind : std::uint8_t {
    Name, ///< Keywords too.
    Number,
    String, ///< With its prefix and quotes.
    Symbol,
    Newline, ///< Ends a logical line.
    Invalid, ///< `text` is the complaint, which the parser makes only if it gets here.
    End,
  };

  Kind kind;
  llvm::StringRef text;
  unsigned line;
  unsigned column;
  /// The indentation of the token's logical line; -1 for `End`.
  int indent;
};

bool isNameCharacter(char c);
/// Whether a byte of UTF-8 is the first of its character.
inline bool startsCharacter(char byte) { return (byte & 0xC0) != 0x80; }

/// Splits Python into tokens. There are none for indentation: each token knows that of its line, so
/// the parser can skip a statement that it doesn't understand, with all that is nested in it.
std::vector<Token> tokenize(const SourceText &source);

/// Splits one replacement field of an f-string. Its tokens all get the position of the string.
std::vector<Token> tokenizeField(llvm::StringRef field, Position position);

/// Where the expression of a replacement field ends: at its '}', '!' or ':', or else at npos.
std::size_t findFieldEnd(llvm::StringRef field);

} // namespace nereid::frontend

#endif // NEREID_FRONTEND_SYNTAX_LEXER_H
