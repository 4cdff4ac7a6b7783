#include "Limits.h"
#include "Syntax/Parser.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Unicode.h"

using llvm::StringRef;

namespace nereid::frontend {

const Expression *Parser::parseNumber() {
  Expression *number = make(Kind::Literal, position());
  std::string spelling = token->text.lower();
  std::erase(spelling, '_');
  StringRef digits = spelling;
  unsigned radix = digits.consume_front("0x")   ? 16
                   : digits.consume_front("0o") ? 8
                   : digits.consume_front("0b") ? 2
                                                : 10;
  auto isDigit = [&](char c) { return llvm::hexDigitValue(c) < radix; };
  double real = 0;
  if (!digits.empty() && llvm::all_of(digits, isDigit)) {
    Integer integer = 0;
    bool overflows = llvm::any_of(digits, [&](char c) {
      return __builtin_mul_overflow(integer, radix, &integer) ||
             __builtin_add_overflow(integer, llvm::hexDigitValue(c), &integer);
    });
    number->literal = integer;
    if (overflows) {
      ++token;
      return unsupported("an integer past the limit of 128 bits", number->position);
    }
  } else if (radix == 10 && digits.ends_with("j")) {
    ++token;
    return unsupported("a complex number", number->position);
  } else if (radix == 10 && !digits.getAsDouble(real)) {
    number->literal = real;
  } else {
    unexpected("a number");
  }
  ++token;
  return number;
}

/// Python's strings may hold half of a surrogate pair, which LLVM doesn't encode.
static void appendCharacter(unsigned code, std::string &value) {
  std::array<char, UNI_MAX_UTF8_BYTES_PER_CODE_POINT> bytes{};
  char *end = bytes.data();
  if (llvm::ConvertCodePointToUTF8(code, end))
    value.append(bytes.data(), end);
  else
    value += {'\xED', char(0x80 | (code >> 6 & 0x3F)), char(0x80 | (code & 0x3F))};
}

/// Moves the escape sequence that follows a backslash from `text` to `value`. Returns what is wrong
/// with it, if anything is.
static std::optional<std::string> takeEscape(StringRef &text, bool isBytes, std::string &value) {
  constexpr llvm::StringLiteral kLetters = "abfnrtv\\'\"";
  constexpr llvm::StringLiteral kMeanings = "\a\b\f\n\r\t\v\\'\"";
  char letter = text.front();
  if (text.consume_front("\n"))
    return std::nullopt;
  if (size_t place = kLetters.find(letter); place != StringRef::npos) {
    value += kMeanings[place];
    text = text.drop_front();
    return std::nullopt;
  }

  unsigned code = 0;
  StringRef octal = text.take_front(3).take_while([](char c) { return c >= '0' && c < '8'; });
  if (!octal.getAsInteger(8, code)) {
    text = text.drop_front(octal.size());
  } else if (letter == 'x' || (!isBytes && llvm::toLower(letter) == 'u')) {
    size_t count = letter == 'x' ? 2 : letter == 'u' ? 4 : 8;
    StringRef digits = text.substr(1, count).take_while(llvm::isHexDigit);
    std::string escape = "the escape '\\" + text.take_front(1 + digits.size()).str() + "'";
    if (digits.size() < count || digits.getAsInteger(16, code))
      return escape + " needs " + std::to_string(count) + " hexadecimal digits";
    if (constexpr unsigned kLast = 0x10FFFF; code > kLast)
      return escape + " is past the last character of Unicode";
    text = text.drop_front(1 + count);
  } else if (letter == 'N' && !isBytes) {
    constexpr size_t kLongestName = 128;
    size_t end = text.take_front(kLongestName).find('}');
    if (!text.starts_with("N{") || end == StringRef::npos)
      return "the escape '\\N' needs a character's name in braces";
    StringRef name = text.slice(2, end);
    text = text.drop_front(end + 1);
    std::optional<char32_t> named = llvm::sys::unicode::nameToCodepointStrict(name.upper());
    if (!named)
      return "the escape '\\N{" + name.str() + "}' isn't the full name of a character";
    code = *named;
  } else {
    value += '\\';
    return std::nullopt;
  }
  if (isBytes)
    value += char(code);
  else
    appendCharacter(code, value);
  return std::nullopt;
}

/// Parses what follows the '{' of a field. Formats, and conversions but `!r`, aren't applied.
void Parser::parseField(StringRef &text, Expression &format) {
  size_t end = findFieldEnd(text);
  StringRef field = text.take_front(end).rtrim();
  if (field.consume_back("=")) {
    Expression *label = make(Kind::Literal, position());
    label->literal = std::make_shared<const std::string>(text.take_front(end));
    format.operands.push_back(label);
  }
  std::vector<Token> tokens = tokenizeField(field, position());
  Parser inner(source, tokens.data(), arena);
  inner.depth = depth + 1;
  format.operands.push_back(inner.parseExpressions());
  if (!inner.at(Token::Kind::End))
    inner.unexpected("'}'");

  text = text.substr(end);
  if (text.starts_with("!r")) {
    Expression *converted = make(Expression::Kind::Repr, position());
    converted->operands.push_back(std::exchange(format.operands.back(), converted));
  }
  for (int open = 1; open > 0 && !text.empty(); text = text.drop_front())
    open += int(text[0] == '{') - int(text[0] == '}');
}

const Expression *Parser::parseStrings() {
  Expression *format = make(Kind::Format, position());
  auto prefixOf = [](const Token &string) { return string.text.take_while(llvm::isAlpha); };
  bool isBytes = prefixOf(*token).contains_insensitive('b');
  std::string value;
  std::optional<std::string> problem;
  auto makeText = [&](Kind kind, std::string text) {
    Expression *piece = make(kind, format->position);
    piece->literal = std::make_shared<const std::string>(std::move(text));
    return piece;
  };
  auto endPiece = [&] {
    format->operands.push_back(
        makeText(isBytes ? Kind::Bytes : Kind::Literal, std::exchange(value, {})));
  };
  for (; at(Token::Kind::String); ++token) {
    StringRef prefix = prefixOf(*token);
    StringRef text = token->text.drop_front(prefix.size());
    size_t quotes = text.take_front(3).count(text[0]) == 3 ? 3 : 1;
    text = text.drop_front(quotes).drop_back(quotes);
    if (std::optional<std::string> why = source.whyUnreadable(text))
      problem = why;
    else if (prefix.contains_insensitive('b') != isBytes)
      problem = "bytes and a string can't be joined";
    else if (prefix.contains_insensitive('t'))
      problem = "template strings aren't supported";
    else if (isBytes && !llvm::isASCII(text))
      problem = "in bytes, a character beyond ASCII must be written as an escape";
    bool hasFields = prefix.contains_insensitive('f');
    while (!text.empty() && !problem) {
      char c = text.front();
      text = text.drop_front();
      if (c == '\\' && !text.empty() && !prefix.contains_insensitive('r')) {
        problem = takeEscape(text, isBytes, value);
      } else if (hasFields && c == '{' && !text.consume_front("{")) {
        endPiece();
        parseField(text, *format);
      } else {
        if (hasFields && c == '}')
          text.consume_front("}");
        value += c;
      }
    }
  }
  if (problem)
    return makeText(Kind::Unreadable, *problem);
  endPiece();
  return format->operands.size() == 1 ? format->operands[0] : format;
}

} // namespace nereid::frontend
