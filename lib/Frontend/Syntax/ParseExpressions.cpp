#include "Limits.h"
#include "Syntax/Parser.h"

#include "llvm/ADT/STLExtras.h"

#include <array>

using llvm::StringRef;

namespace nereid::frontend {
namespace {

// clang-format off
enum Precedence : std::uint8_t {
  kOr, kAnd, kNot, kComparison, kBitOr, kBitXor, kBitAnd, kShift, kSum, kProduct, kSign, kPower,
};

struct OperatorSyntax {
  llvm::StringLiteral spelling;
  Precedence precedence;
};

/// In the order of `Operator`.
constexpr std::array<OperatorSyntax, 29> kOperators = {{
    {"+", kSum}, {"-", kSum}, {"*", kProduct}, {"/", kProduct}, {"//", kProduct}, {"%", kProduct},
    {"@", kProduct}, {"**", kPower}, {"<<", kShift}, {">>", kShift}, {"&", kBitAnd}, {"|", kBitOr},
    {"^", kBitXor},
    {"==", kComparison}, {"!=", kComparison}, {"<", kComparison}, {"<=", kComparison},
    {">", kComparison}, {">=", kComparison}, {"is", kComparison}, {"is not", kComparison},
    {"in", kComparison}, {"not in", kComparison},
    {"+", kSign}, {"-", kSign}, {"~", kSign}, {"not", kNot}, {"and", kAnd}, {"or", kOr},
}};

constexpr std::array<llvm::StringLiteral, 30> kKeywords = {
    "and", "as", "assert", "async", "break", "class", "continue", "def", "del", "elif", "else",
    "except", "finally", "for", "from", "global", "if", "import", "in", "is", "lambda", "nonlocal",
    "not", "or", "pass", "raise", "return", "try", "while", "with",
};
// clang-format on

Precedence precedenceOf(Operator op) { return kOperators[size_t(op)].precedence; }
bool isKeyword(StringRef name) { return llvm::is_contained(kKeywords, name); }

} // namespace

StringRef spellingOf(Operator op) { return kOperators[size_t(op)].spelling; }

bool Parser::accept(StringRef text) {
  if (!at(text))
    return false;
  ++token;
  return true;
}

void Parser::expect(StringRef text) {
  if (!accept(text))
    unexpected("'" + text + "'");
}

StringRef Parser::expectName() {
  if (!at(Token::Kind::Name) || isKeyword(token->text))
    unexpected("a name");
  return token++->text;
}

void Parser::unexpected(const llvm::Twine &wanted) const {
  if (at(Token::Kind::Invalid))
    fail("invalid syntax: " + token->text, position());
  constexpr size_t kShown = 40;
  std::string found = token->text.empty() ? "the end of the line"
                                          : "'" + token->text.take_front(kShown).str() + "'";
  fail("invalid syntax: expected " + wanted + ", found " + found, position());
}

Expression *Parser::make(Kind kind, Position position,
                         llvm::ArrayRef<const Expression *> operands) {
  Expression &expression = arena.expressions.emplace_back();
  expression.kind = kind;
  expression.position = position;
  expression.operands.assign(operands);
  return &expression;
}

const Expression *Parser::unsupported(StringRef what, Position position) {
  Expression *expression = make(Kind::Unsupported, position);
  expression->name = what;
  return expression;
}

bool Parser::atExpression() const {
  if (at(Token::Kind::Name))
    return !isKeyword(token->text) || at("not") || at("lambda");
  if (at(Token::Kind::Symbol))
    return llvm::is_contained({"(", "[", "{", "+", "-", "~", "*", "**", "...", ":"}, token->text);
  return at(Token::Kind::Number) || at(Token::Kind::String);
}

std::optional<Operator> Parser::peekOperator() const {
  if (at("not"))
    return token[1].text == "in" ? std::optional(Operator::NotIn) : std::nullopt;
  if (at("is") && token[1].text == "not")
    return Operator::IsNot;
  const auto *found = llvm::find_if(kOperators, [&](const auto &op) { return at(op.spelling); });
  if (found == kOperators.end() || at("~"))
    return std::nullopt;
  return Operator(found - kOperators.begin());
}

/// One element, or a tuple if there is a comma.
const Expression *Parser::parseList(const Expression *(Parser::*parseElement)()) {
  const Expression *first = (this->*parseElement)();
  if (!at(","))
    return first;
  Expression *tuple = make(Kind::Tuple, first->position, first);
  while (accept(",") && atExpression())
    tuple->operands.push_back((this->*parseElement)());
  return tuple;
}

const Expression *Parser::parseElement() { return at("*") ? parseTarget() : parseExpression(); }

/// Stops before the `in` of a `for`.
const Expression *Parser::parseTarget() {
  Position start = position();
  if (accept("*"))
    return make(Kind::Starred, start, parseOperation(kBitOr));
  return parseOperation(kBitOr);
}

const Expression *Parser::parseExpression() {
  Position start = position();
  if (at("lambda"))
    return parseLambda();
  const Expression *value = parseOperation(kOr);
  if (!at("if") && !at(":="))
    return value;
  Nested nested(depth, kNesting);
  if (accept(":=")) {
    parseExpression();
    return unsupported("':='", start);
  }
  expect("if");
  const Expression *condition = parseOperation(kOr);
  expect("else");
  return make(Kind::Conditional, start, {condition, value, parseExpression()});
}

/// Precedence climbing. A run of operators becomes one flat node, so that a long sum isn't deep.
const Expression *Parser::parseOperation(int lowest) {
  const Expression *left = parseOperand();
  Expression *run = nullptr;
  while (std::optional<Operator> op = peekOperator()) {
    Precedence precedence = precedenceOf(*op);
    if (precedence < lowest)
      break;
    Position where = position();
    token += *op == Operator::IsNot || *op == Operator::NotIn ? 2 : 1;
    Nested nested(depth, kNesting);
    const Expression *right = parseOperation(*op == Operator::Pow ? kSign : precedence + 1);

    Kind kind = precedence < kNot   ? Kind::Logical
                : isComparison(*op) ? Kind::Comparison
                                    : Kind::Chain;
    if (!run || run->kind != kind || (kind == Kind::Logical && run->op != *op)) {
      left = run = make(kind, left->position, left);
      run->op = *op;
    }
    if (kind != Kind::Logical) {
      Expression *link = make(Kind::Link, where, right);
      link->op = *op;
      right = link;
    }
    run->operands.push_back(right);
  }
  return left;
}

const Expression *Parser::parseOperand() {
  for (Operator op : {Operator::Plus, Operator::Minus, Operator::Invert, Operator::Not}) {
    Position start = position();
    if (!accept(spellingOf(op)))
      continue;
    Nested nested(depth, kNesting);
    Expression *unary = make(Kind::Unary, start, parseOperation(precedenceOf(op)));
    unary->op = op;
    return unary;
  }
  return parsePostfix();
}

const Expression *Parser::parsePostfix() {
  Position start = position();
  const Expression *value = parseAtom();
  while (at(".") || at("(") || at("[")) {
    Nested nested(depth, kNesting);
    Expression *outer = make(Kind::Call, start, value);
    if (accept(".")) {
      outer->kind = Kind::Attribute;
      outer->name = expectName();
    } else if (accept("[")) {
      outer->kind = Kind::Subscript;
      outer->operands.push_back(parseList(&Parser::parseIndex));
      expect("]");
    } else {
      do {
        ++token;
        if (!at(")"))
          outer->operands.push_back(parseArgument());
      } while (at(","));
      expect(")");
    }
    value = outer;
  }
  return value;
}

const Expression *Parser::parseArgument() {
  Position start = position();
  StringRef name;
  if (at(Token::Kind::Name) && token[1].text == "=") {
    name = expectName();
    ++token;
  } else if (!accept("**")) {
    return parseClauses(parseElement());
  }
  Expression *keyword = make(Kind::Keyword, start, parseExpression());
  keyword->name = name;
  return keyword;
}

const Expression *Parser::parseIndex() {
  Position start = position();
  auto parseBound = [&] {
    return at(":") || at(",") || at("]") ? make(Kind::Literal, start) : parseElement();
  };
  const Expression *first = at(":") ? parseBound() : parseElement();
  if (!accept(":"))
    return first;
  const Expression *stop = parseBound();
  return make(Kind::Slice, start,
              {first, stop, accept(":") ? parseBound() : make(Kind::Literal, start)});
}

/// An element of a set, or else of a dict: a pair, or all the pairs of another dict.
const Expression *Parser::parseEntry(bool &isDict) {
  Position start = position();
  if (accept("**")) {
    isDict = true;
    return make(Kind::Starred, start, make(Kind::Keyword, start, parseOperation(kBitOr)));
  }
  const Expression *key = parseElement();
  if (!accept(":"))
    return key;
  isDict = true;
  return make(Kind::Tuple, start, {key, parseExpression()});
}

const Expression *Parser::parseClauses(const Expression *element) {
  if (!at("for"))
    return element;
  Expression *comprehension = make(Kind::Comprehension, element->position, element);
  while (at("for") || at("if")) {
    Position start = position();
    if (token++->text == "if") {
      comprehension->operands.push_back(parseOperation(kOr));
      continue;
    }
    const Expression *target = parseList(&Parser::parseTarget);
    expect("in");
    comprehension->operands.push_back(make(Kind::For, start, {target, parseOperation(kOr)}));
  }
  return comprehension;
}

const Expression *Parser::parseBrackets(StringRef closer) {
  Nested nested(depth, kNesting);
  Expression *tuple = make(Kind::Tuple, position());
  const Expression *result = tuple;
  bool isDict = closer == "}" && token[1].text == "}";
  do {
    ++token;
    if (at(closer))
      break;
    const Expression *element = closer == "}" ? parseEntry(isDict) : parseElement();
    if (tuple->operands.empty() && (at("for") || (closer == ")" && at(")")))) {
      result = parseClauses(element);
      break;
    }
    tuple->operands.push_back(element);
  } while (at(","));
  expect(closer);
  return closer == "}" ? make(isDict ? Kind::Dict : Kind::Set, tuple->position, result) : result;
}

const Expression *Parser::parseAtom() {
  Position start = position();
  if (at(Token::Kind::Number))
    return parseNumber();
  if (at(Token::Kind::String))
    return parseStrings();
  if (at("(") || at("[") || at("{"))
    return parseBrackets(at("(") ? ")" : at("[") ? "]" : "}");
  if (accept("..."))
    return make(Kind::Ellipsis, start);
  if (accept("yield") || accept("await")) {
    Nested nested(depth, kNesting);
    if (accept("from") || atExpression())
      parseExpressions();
    return unsupported("a generator or a coroutine", start);
  }
  if (!at(Token::Kind::Name) || isKeyword(token->text))
    unexpected("an expression");

  Expression *atom = make(Kind::Literal, start);
  if (at("True") || at("False")) {
    atom->literal = at("True");
  } else if (!at("None")) {
    atom->kind = Kind::Name;
    atom->name = token->text;
  }
  ++token;
  return atom;
}

} // namespace nereid::frontend
