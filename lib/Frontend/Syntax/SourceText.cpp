#include "Syntax/SourceText.h"

#include "Limits.h"
#include "Syntax/Coding.h"
#include "nereid/Frontend/Diagnostic.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

using llvm::StringRef;

namespace nereid::frontend {

std::string Limit::exceeded() const {
  return "this exceeds the limit of " + std::to_string(most) + " " + what;
}

void Limit::refuse() const { fail(exceeded()); }

void fail(const llvm::Twine &message, Position position) {
  throw SourceError(message.str(), position);
}

void failWithoutHost(const llvm::Twine &message) {
  throw SourceError(message.str(), {}, /*needsHost=*/true);
}

SourceText::SourceText(StringRef raw, std::string file, unsigned firstLine, bool isPythonFile)
    : file(std::move(file)), firstLine(firstLine), isBuiltIn(this->file == kBuiltInFile) {
  if (raw.size() > kSourceSize.most)
    throw Error(Error::Kind::Source,
                formatDiagnostic(this->file, firstLine, 1, kSourceSize.exceeded(), ""));
  if (llvm::hasUTF16ByteOrderMark({raw.data(), raw.size()}))
    throw Error(Error::Kind::Source,
                formatDiagnostic(this->file, firstLine, 1,
                                 "the coding UTF-16 isn't supported; save the file as UTF-8", ""));
  bool isUTF8 = raw.consume_front("\xEF\xBB\xBF") || !isPythonFile;
  text.reserve(raw.size() + 1);
  while (!raw.empty()) {
    StringRef piece = raw.substr(0, raw.find('\r'));
    text += piece;
    raw = raw.drop_front(piece.size());
    if (raw.consume_front("\r\n") || raw.consume_front("\r"))
      text += '\n';
  }
  if (!text.ends_with('\n'))
    text += '\n';
  if (StringRef coding = isUTF8 ? "" : declaredCoding(text); !coding.empty()) {
    if (std::optional<std::string> decoded = decode(text, coding))
      text = std::move(*decoded);
    else
      unreadCoding = coding;
  }
}

std::optional<std::string> SourceText::whyUnreadable(StringRef part) const {
  if (!unreadCoding.empty() && !llvm::isASCII(part))
    return "can't read this string in the coding '" + unreadCoding + "'; save the file as UTF-8";
  const llvm::UTF8 *start = part.bytes_begin();
  if (!llvm::isLegalUTF8String(&start, part.bytes_end()))
    return "this string isn't valid UTF-8, and the file declares no other coding";
  return std::nullopt;
}

StringRef SourceText::line(unsigned number) const {
  if (number < firstLine)
    return {};
  StringRef rest = text;
  for (unsigned i = firstLine; i < number && !rest.empty(); ++i)
    rest = rest.split('\n').second;
  return rest.split('\n').first;
}

/// Splits a line into printable UTF-8 characters, so that a message is valid text whatever the
/// file holds.
static std::vector<StringRef> splitCharacters(StringRef text) {
  std::vector<StringRef> characters;
  while (!text.empty()) {
    bool isControl = text.bytes_begin()[0] < ' ' && text[0] != '\t' && text[0] != '\n';
    bool isValid = !isControl && llvm::isLegalUTF8Sequence(text.bytes_begin(), text.bytes_end());
    size_t size = isValid ? llvm::getNumBytesForUTF8(text[0]) : 1;
    characters.push_back(isValid ? text.take_front(size) : "?");
    text = text.drop_front(size);
  }
  return characters;
}

static std::string formatMessage(StringRef file, unsigned line, unsigned column, StringRef severity,
                                 StringRef message, StringRef lineText) {
  std::string result =
      (file + ":" + llvm::Twine(line) + ":" + llvm::Twine(column) + ": " + severity + ": ").str();
  for (StringRef character : splitCharacters(message))
    result += character;
  if (lineText.empty())
    return result;

  // Of a very long line, show the part around the column.
  constexpr size_t kReach = 160;
  std::vector<StringRef> characters = splitCharacters(lineText);
  size_t target = std::min<size_t>(column > 0 ? column - 1 : 0, characters.size());
  size_t end = std::min(characters.size(), target + kReach);
  std::string caret;
  result += '\n';
  for (size_t i = target > kReach ? target - kReach : 0; i < end; ++i) {
    result += characters[i];
    if (i < target)
      caret += characters[i] == "\t" ? '\t' : ' ';
  }
  return result + '\n' + caret + '^';
}

std::string formatDiagnostic(std::string_view file, unsigned line, unsigned column,
                             std::string_view message, std::string_view lineText) {
  return formatMessage(file, line, column, "error", message, lineText);
}

Error SourceError::toError() const {
  auto at = [](Position place, StringRef severity, StringRef text) {
    if (!place)
      return (severity + ": " + text).str();
    return formatMessage(place.source->file, place.line, place.column, severity, text,
                         place.source->line(place.line));
  };
  constexpr size_t kShownNotes = 8;
  std::string text = at(position, "error", message);
  for (const Note &note : llvm::ArrayRef(notes).take_front(kShownNotes))
    text += '\n' + at(note.position, "note", note.message);
  if (notes.size() > kShownNotes)
    text += "\nnote: and " + std::to_string(notes.size() - kShownNotes) + " more calls";
  return {kind, text};
}

} // namespace nereid::frontend
