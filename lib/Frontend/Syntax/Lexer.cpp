#include "Syntax/Lexer.h"

#include "Limits.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace nereid::frontend {
namespace {

constexpr size_t kNone = StringRef::npos;

bool isQuote(char c) { return c == '"' || c == '\''; }

/// The size of the prefix (r, b, f, rb, ...) if `text` starts with a string, or else `kNone`.
size_t stringPrefix(StringRef text) {
  size_t size =
      text.take_front(3).find_if([](char c) { return !StringRef("rRbBuUfFtT").contains(c); });
  return size != kNone && isQuote(text[size]) ? size : kNone;
}

size_t fieldEnd(StringRef text, size_t depth);

/// The size of the string that `text` starts with, or `kNone` if it never ends.
size_t stringSize(StringRef text, size_t depth) {
  size_t prefix = stringPrefix(text);
  bool hasFields = text.take_front(prefix).find_first_of("fFtT") != kNone;
  StringRef quote = text.substr(prefix, 3);
  if (quote.count(quote[0]) != 3)
    quote = quote.take_front();
  for (size_t i = prefix + quote.size(); i < text.size(); ++i) {
    StringRef rest = text.substr(i);
    if (rest.starts_with(quote))
      return i + quote.size();
    if (rest[0] == '\n' && quote.size() == 1)
      break;
    if ((rest[0] == '\\' && !rest.starts_with("\\{")) || rest.starts_with("{{")) {
      ++i;
    } else if (hasFields && rest[0] == '{') {
      // A field may hold any string, even one with the same quotes.
      size_t size = fieldEnd(rest.drop_front(), depth + 1);
      if (size == kNone)
        break;
      i += size;
    }
  }
  return kNone;
}

size_t fieldEnd(StringRef text, size_t depth) {
  // A bound on the search keeps a file full of broken f-strings from taking quadratic time.
  constexpr size_t kLongestField = 2048;
  text = text.take_front(kLongestField);
  int brackets = 0;
  for (size_t i = 0; i < text.size() && depth < kNesting.most; ++i) {
    char c = text[i];
    if (brackets == 0 && StringRef("}:!").contains(c) && !text.substr(i).starts_with("!="))
      return i;
    brackets += int(StringRef("([{").contains(c)) - int(StringRef(")]}").contains(c));
    if (stringPrefix(text.substr(i)) != kNone) {
      size_t size = stringSize(text.substr(i), depth);
      if (size == kNone)
        break;
      i += size - 1;
    }
  }
  return kNone;
}

size_t numberSize(StringRef text) {
  bool isHex = text.starts_with_insensitive("0x");
  size_t size = 1;
  for (; size < text.size(); ++size) {
    char c = text[size];
    bool isExponentSign = (c == '+' || c == '-') && !isHex && llvm::toLower(text[size - 1]) == 'e';
    if (!llvm::isAlnum(c) && c != '_' && c != '.' && !isExponentSign)
      break;
  }
  return size;
}

size_t symbolSize(StringRef text) {
  if (text.starts_with("..."))
    return 3;
  if (text.starts_with("->"))
    return 2;
  size_t size =
      text.size() > 1 && text[0] == text[1] && StringRef("*/<>").contains(text[0]) ? 2 : 1;
  bool takesEquals = StringRef("+-*/%&|^@<>=!:").contains(text[0]);
  return size + size_t(takesEquals && text.substr(size).starts_with("="));
}

class Lexer {
public:
  Lexer(StringRef text, Position start) : rest(text), here(start) {}

  std::vector<Token> run() {
    while (!rest.empty())
      lexLine();
    tokens.push_back({Token::Kind::End, "", here.line, here.column, -1});
    return std::move(tokens);
  }

private:
  void advance(size_t size) {
    for (unsigned char c : rest.take_front(size)) {
      here.line += unsigned(c == '\n');
      here.column = c == '\n' ? 1 : here.column + unsigned(startsCharacter(c));
    }
    rest = rest.substr(size);
  }

  void add(Token::Kind kind, StringRef text) {
    locateErrors(here, [&] { kTokens.check(tokens.size() + 1); });
    tokens.push_back({kind, text, here.line, here.column, indent});
  }

  void take(Token::Kind kind, size_t size) {
    add(kind, rest.take_front(size));
    advance(size);
  }

  /// Whether the next line can't be the inside of brackets. Ending them there keeps a bracket left
  /// open in one function from hiding the others.
  bool startsDefinition() const {
    StringRef next = rest.drop_front();
    return next.starts_with("@") || next.ltrim(" \t").starts_with("def ");
  }

  void lexLine() {
    StringRef space = rest.take_while([](char c) { return c == ' ' || c == '\t' || c == '\f'; });
    indent = 0;
    for (char c : space)
      indent = c == '\t' ? (indent / 8 + 1) * 8 : c == ' ' ? indent + 1 : 0;

    size_t first = tokens.size();
    while (!rest.empty() && (rest[0] != '\n' || (!open.empty() && !startsDefinition())))
      lexToken();
    if (!open.empty()) {
      tokens[open.back()].kind = Token::Kind::Invalid;
      tokens[open.back()].text = "this bracket is never closed";
      open.clear();
    }
    if (tokens.size() > first)
      add(Token::Kind::Newline, "");
    advance(1);
  }

  void lexToken() {
    char c = rest[0];
    if (llvm::isSpace(c))
      advance(1);
    else if (rest.starts_with("\\\n"))
      advance(2);
    else if (c == '#')
      advance(rest.find('\n'));
    else if (stringPrefix(rest) != kNone)
      lexString();
    else if (llvm::isDigit(c) || (c == '.' && rest.size() > 1 && llvm::isDigit(rest[1])))
      take(Token::Kind::Number, numberSize(rest));
    else if (isNameCharacter(c))
      take(Token::Kind::Name, rest.find_if_not(isNameCharacter));
    else
      lexSymbol();
  }

  /// In Shift JIS and its like, a character's second byte may be that of a backslash. Before a
  /// quote it leaves in doubt where the string ends, and so what the rest of the file is.
  void checkEndIsCertain(StringRef string) const {
    if (here.source->unreadCoding.empty())
      return;
    for (StringRef tail = string;
         !(tail = tail.drop_while([](char c) { return llvm::isASCII(c); })).empty();) {
      tail = tail.drop_front();
      if (tail.starts_with("\\") && tail.ltrim('\\').take_front().find_if(isQuote) == 0)
        fail(here.source->whyUnreadable(string).value_or(""), here);
    }
  }

  void lexString() {
    size_t size = stringSize(rest, 0);
    StringRef quotes = rest.substr(stringPrefix(rest), 3);
    bool isLong = quotes.count(quotes[0]) == 3;
    checkEndIsCertain(rest.take_front(size != kNone || isLong ? size : rest.find('\n')));
    if (size != kNone)
      return take(Token::Kind::String, size);
    if (isLong)
      fail("this string is never closed", here);
    add(Token::Kind::Invalid, "this string is never closed");
    advance(rest.find('\n'));
    open.clear();
  }

  void lexSymbol() {
    if (!llvm::isPrint(rest[0])) {
      add(Token::Kind::Invalid, "this character isn't valid in source");
      return advance(1);
    }
    if (StringRef("([{").contains(rest[0]))
      open.push_back(tokens.size());
    else if (StringRef(")]}").contains(rest[0]) && !open.empty())
      open.pop_back();
    take(Token::Kind::Symbol, symbolSize(rest));
  }

  StringRef rest;
  Position here;
  int indent = 0;
  std::vector<Token> tokens;
  std::vector<size_t> open; ///< The brackets that aren't closed yet, as indices of tokens.
};

} // namespace

bool isNameCharacter(char c) { return llvm::isAlnum(c) || c == '_' || !llvm::isASCII(c); }

std::vector<Token> tokenize(const SourceText &source) {
  return Lexer(source.text, {&source, source.firstLine, 1}).run();
}

std::vector<Token> tokenizeField(StringRef field, Position position) {
  std::vector<Token> tokens = Lexer(field, position).run();
  llvm::erase_if(tokens, [](const Token &token) { return token.kind == Token::Kind::Newline; });
  for (Token &token : tokens) {
    token.line = position.line;
    token.column = position.column;
  }
  return tokens;
}

size_t findFieldEnd(StringRef field) { return fieldEnd(field, 0); }

} // namespace nereid::frontend
