#include "Limits.h"
#include "Syntax/Parser.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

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

/// Moves the escape sequence that follows a backslash from `text` to `value`.
static void takeEscape(StringRef &text, std::string &value) {
  constexpr llvm::StringLiteral kLetters = "abfnrtv\\'\"";
  constexpr llvm::StringLiteral kMeanings = "\a\b\f\n\r\t\v\\'\"";
  if (text.consume_front("\n"))
    return;
  if (size_t letter = kLetters.find(text.front()); letter != StringRef::npos) {
    value += kMeanings[letter];
    text = text.drop_front();
    return;
  }
  size_t hexDigits = text[0] == 'x' ? 2 : text[0] == 'u' ? 4 : text[0] == 'U' ? 8 : 0;
  StringRef digits =
      hexDigits ? text.substr(1, hexDigits)
                : text.take_front(3).take_while([](char c) { return c >= '0' && c < '8'; });
  unsigned code = 0;
  std::array<char, UNI_MAX_UTF8_BYTES_PER_CODE_POINT> bytes{};
  char *end = bytes.data();
  if (digits.getAsInteger(hexDigits ? 16 : 8, code) || !llvm::ConvertCodePointToUTF8(code, end)) {
    value += '\\';
    return;
  }
  value.append(bytes.data(), end);
  text = text.drop_front(digits.size() + size_t(hexDigits > 0));
}

/// Parses what follows the '{' of a field. Conversions and formats are accepted and not applied.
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
  for (int open = 1; open > 0 && !text.empty(); text = text.drop_front())
    open += int(text[0] == '{') - int(text[0] == '}');
}

const Expression *Parser::parseStrings() {
  Expression *format = make(Kind::Format, position());
  std::string value;
  auto endPiece = [&] {
    Expression *piece = make(Kind::Literal, format->position);
    piece->literal = std::make_shared<const std::string>(std::exchange(value, {}));
    format->operands.push_back(piece);
  };
  for (; at(Token::Kind::String); ++token) {
    StringRef prefix = token->text.take_while(llvm::isAlpha);
    StringRef text = token->text.drop_front(prefix.size());
    size_t quotes = text.take_front(3).count(text[0]) == 3 ? 3 : 1;
    text = text.drop_front(quotes).drop_back(quotes);
    bool hasFields = prefix.contains_insensitive('f');
    while (!text.empty()) {
      char c = text.front();
      text = text.drop_front();
      if (c == '\\' && !text.empty() && !prefix.contains_insensitive('r')) {
        takeEscape(text, value);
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
  endPiece();
  return format->operands.size() == 1 ? format->operands[0] : format;
}

} // namespace nereid::frontend
