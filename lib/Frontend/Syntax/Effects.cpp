#include "Syntax/Effects.h"

using llvm::ArrayRef;
using llvm::is_contained;
using llvm::StringRef;

namespace nereid::frontend {

bool isMutatingMethod(StringRef name) {
  return is_contained({"append", "clear", "extend", "insert", "pop", "popitem", "remove", "reverse",
                       "setdefault", "sort", "update"},
                      name);
}

static bool opens(const Token &token) { return is_contained({"(", "[", "{"}, token.text); }
static bool closes(const Token &token) { return is_contained({")", "]", "}"}, token.text); }

static bool assigns(const Token &token) {
  return token.kind == Token::Kind::Symbol && token.text.ends_with("=") &&
         !is_contained({"==", "!=", "<=", ">="}, token.text);
}

/// Whether `tokens[i]` is a name, and no attribute.
static bool isVariable(ArrayRef<Token> tokens, size_t i) {
  return tokens[i].kind == Token::Kind::Name && (i == 0 || tokens[i - 1].text != ".");
}

Effects::Effects(ArrayRef<Token> tokens) {
  size_t first = 0;
  int depth = 0;
  for (auto [i, token] : llvm::enumerate(tokens)) {
    depth = token.kind == Token::Kind::Newline ? 0 : depth + opens(token) - closes(token);
    bool endsHeader = depth == 0 && token.text == ":" &&
                      is_contained({"async", "case", "class", "def", "elif", "else", "except",
                                    "finally", "for", "if", "match", "try", "while", "with"},
                                   tokens[first].text);
    bool ends = endsHeader || token.kind == Token::Kind::Newline || token.text == ";";
    if (ends || i + 1 == tokens.size()) {
      addStatement(tokens.slice(first, i + !ends - first));
      first = i + 1;
    }
  }
}

void Effects::addStatement(ArrayRef<Token> tokens) {
  if (tokens.size() < 2)
    return;
  StringRef keyword = tokens[0].text;
  if (keyword == "def" || keyword == "class") {
    bound.insert(tokens[1].text);
    return;
  }
  addCalls(tokens);
  if (keyword == "global")
    for (const Token &name : tokens.drop_front())
      global.insert(name.text);
  else if (keyword == "del")
    addTargets(tokens.drop_front());
  else if (keyword == "for")
    addTargets(tokens.drop_front().take_until([](const Token &t) { return t.text == "in"; }));

  size_t first = 0, end = tokens.size();
  int depth = 0;
  for (auto [i, token] : llvm::enumerate(tokens)) {
    depth += opens(token) - closes(token);
    bool isImported = (keyword == "import" || keyword == "from") && i > 0 &&
                      is_contained({"import", ",", "("}, tokens[i - 1].text);
    if (token.kind == Token::Kind::Name && (isImported || (i > 0 && tokens[i - 1].text == "as")))
      bound.insert(token.text);
    // An annotation or a lambda's parameters follow.
    if (depth == 0 && (token.text == ":" || token.text == "lambda"))
      end = std::min(end, token.text == ":" ? i : first);
    if (depth == 0 && assigns(token) && first < end) {
      addTargets(tokens.slice(first, std::min(i, end) - first));
      first = i + 1;
    }
  }
}

void Effects::addTargets(ArrayRef<Token> tokens) {
  llvm::SmallVector<bool> brackets; // Whether each is a subscript or a call, or within one.
  for (auto [i, token] : llvm::enumerate(tokens)) {
    bool isInside = !brackets.empty() && brackets.back();
    StringRef next = i + 1 < tokens.size() ? tokens[i + 1].text : "";
    if (opens(token))
      brackets.push_back(isInside || (i > 0 && (tokens[i - 1].kind == Token::Kind::Name ||
                                                closes(tokens[i - 1]))));
    else if (closes(token) && !brackets.empty())
      brackets.pop_back();
    else if (!isInside && isVariable(tokens, i) && next != "." && next != "(")
      (next == "[" ? changed : bound).insert(token.text);
  }
}

void Effects::addCalls(ArrayRef<Token> tokens) {
  StringRef root; // Of the chain of subscripts that has just ended.
  llvm::SmallVector<std::pair<size_t, StringRef>> brackets;
  for (auto [i, token] : llvm::enumerate(tokens)) {
    if (opens(token)) {
      brackets.emplace_back(i, std::exchange(root, ""));
    } else if (closes(token) && !brackets.empty()) {
      auto [start, before] = brackets.pop_back_val();
      if (token.text == ")" && start > 0 && isVariable(tokens, start - 1))
        calls.push_back({before, tokens.slice(start, i - start)});
      root = token.text == "]" ? before : "";
    } else if (token.text != ".") {
      if (!root.empty() && !isVariable(tokens, i) && isMutatingMethod(token.text))
        changed.insert(root);
      root = isVariable(tokens, i) ? token.text : "";
    }
  }
}

Names namesInHeader(const FunctionSyntax &function) {
  Names names;
  int depth = 0;
  for (const Token *token = function.afterName; token && token != function.tokens.end(); ++token) {
    depth += int(token->text == "(") - int(token->text == ")");
    if (depth <= 0)
      break;
    if (token->kind == Token::Kind::Name)
      names.insert(token->text);
  }
  return names;
}

} // namespace nereid::frontend
