#ifndef NEREID_FRONTEND_SYNTAX_SOURCETEXT_H
#define NEREID_FRONTEND_SYNTAX_SOURCETEXT_H

#include "nereid/Error.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/Twine.h"

#include <optional>
#include <string>
#include <vector>

namespace nereid::frontend {

/// The file name of the prelude and of the built-ins' signatures.
inline constexpr llvm::StringLiteral kBuiltInFile = "<built-in>";

/// A file, or the part of one from `firstLine` on, without a BOM and with every line ended by '\n'.
class SourceText {
public:
  /// Throws `Error` if the text is too long. Only a whole Python file may declare a coding.
  SourceText(llvm::StringRef raw, std::string file, unsigned firstLine = 1,
             bool isPythonFile = false);
  SourceText(const SourceText &) = delete;
  SourceText &operator=(const SourceText &) = delete;

  /// Empty if the line isn't part of this text.
  llvm::StringRef line(unsigned number) const;
  /// Why the characters of a part of the text aren't known, if they aren't.
  std::optional<std::string> whyUnreadable(llvm::StringRef part) const;

  std::string text;
  /// A coding that the file declares and that couldn't be decoded. `text` has the bytes as they
  /// are.
  std::string unreadCoding;
  std::string file;
  unsigned firstLine;
  /// Users never see such a text: its ops and its errors take the position of their call.
  bool isBuiltIn;
};

struct Position {
  const SourceText *source = nullptr;
  unsigned line = 0;
  unsigned column = 0;

  explicit operator bool() const { return source != nullptr; }
  bool operator==(const Position &) const = default;
};

/// A mistake in a source, on its way to becoming an `Error`. Code that knows no position throws it
/// without one, and the interpreter adds that of the innermost expression or statement.
struct SourceError : std::exception {
  struct Note {
    Position position;
    std::string message;
  };

  explicit SourceError(std::string message, Position position = {}, bool needsHost = false)
      : message(std::move(message)), position(position), needsHost(needsHost) {}

  const char *what() const noexcept override { return message.c_str(); }
  void locate(Position fallback) { position = position ? position : fallback; }
  /// The sources that it refers to must still be alive.
  Error toError() const;

  std::string message;
  Position position;
  std::vector<Note> notes;
  /// The source may well be right, but only Python could evaluate it.
  bool needsHost;
  /// It is about how the text is written, and so says more than that some global is unknown.
  bool isAboutText = false;
  /// `Assertion` for a `static_assert`, which makes the autotuner skip a config.
  Error::Kind kind = Error::Kind::Source;
};

[[noreturn]] void fail(const llvm::Twine &message, Position position = {});
/// Fails with `needsHost` set.
[[noreturn]] void failWithoutHost(const llvm::Twine &message);

/// Runs `body`, and gives `position` to any error that has none.
template <typename Body>
decltype(auto) locateErrors(Position position, Body body) {
  try {
    return body();
  } catch (SourceError &error) {
    error.locate(position);
    throw;
  }
}

/// Runs `body` at the front end's boundary, where errors take their public form.
template <typename Body>
decltype(auto) publishErrors(Body body) {
  try {
    return body();
  } catch (const SourceError &error) {
    throw error.toError();
  }
}

} // namespace nereid::frontend

#endif // NEREID_FRONTEND_SYNTAX_SOURCETEXT_H
