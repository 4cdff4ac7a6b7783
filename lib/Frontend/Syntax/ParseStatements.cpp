#include "Limits.h"
#include "Syntax/Effects.h"
#include "Syntax/Parser.h"

#include "llvm/Support/SaveAndRestore.h"

using llvm::StringRef;

namespace nereid::frontend {

static std::optional<Operator> augmentedOperator(StringRef symbol) {
  if (!symbol.consume_back("="))
    return std::nullopt;
  for (auto op = Operator::Add; !isComparison(op); op = Operator(int(op) + 1))
    if (spellingOf(op) == symbol)
      return op;
  return std::nullopt;
}

static void collectTargets(const Expression &target, Names &names) {
  using enum Expression::Kind;
  if (target.kind == Name)
    names.insert(target.name);
  else if (target.kind == Subscript ||
           (target.kind == Attribute && target[0].kind == Name && target[0].name == "self"))
    collectTargets(target[0], names);
  else if (target.kind == Tuple || target.kind == Starred)
    for (const Expression *element : target.operands)
      collectTargets(*element, names);
}

/// The `xs` of `xs.append(1)` and the like.
static void collectMutated(const Expression &call, Names &names) {
  if (call.kind == Expression::Kind::Call && call[0].kind == Expression::Kind::Attribute &&
      isMutatingMethod(call[0].name))
    collectTargets(call[0][0], names);
}

/// Fills in what a statement knows of its parts.
static Statement *summarize(Statement *statement) {
  using Kind = Statement::Kind;
  if (statement->kind == Kind::Class)
    return statement;
  Names names(llvm::from_range, statement->assigned);
  for (const Expression *target : statement->targets)
    collectTargets(*target, names);
  if (statement->kind == Kind::Evaluate)
    collectMutated(*statement->value, names);
  for (const Import &import : statement->imports)
    names.insert(import.name);
  statement->hasBreak = statement->kind == Kind::Break;
  statement->hasContinue = statement->kind == Kind::Continue;
  bool isLoop = statement->kind == Kind::For || statement->kind == Kind::While;
  for (const Suite *suite : {&statement->body, &statement->otherwise}) {
    for (const Statement *inner : *suite) {
      names.insert_range(inner->assigned);
      if (!isLoop || suite == &statement->otherwise) {
        statement->hasBreak |= inner->hasBreak;
        statement->hasContinue |= inner->hasContinue;
      }
    }
  }
  statement->assigned.assign(names.begin(), names.end());
  return statement;
}

Statement *Parser::make(Statement::Kind kind, Position position) {
  Statement &statement = arena.statements.emplace_back();
  statement.kind = kind;
  statement.position = position;
  return &statement;
}

/// Skips the rest of this line and the lines that are indented further than `indent`.
void Parser::skipLines(int indent) {
  do {
    while (!at(Token::Kind::End) && token++->kind != Token::Kind::Newline) {
    }
  } while (token->indent > indent);
}

Statement *Parser::skipStatement(const Token *first, std::string problem) {
  token = first;
  Statement *statement = make(Statement::Kind::Unsupported, position());
  statement->problem = std::move(problem);
  skipLines(first->indent);
  if (first->text == "class")
    statement->assigned.push_back(first[1].text);
  else
    llvm::append_range(statement->assigned, Effects({first, token}).bound);
  return statement;
}

void Parser::expectNewline() {
  if (!at(Token::Kind::Newline))
    unexpected("the end of the line");
  ++token;
}

bool Parser::acceptClause(StringRef keyword, int indent) {
  return token->indent == indent && accept(keyword);
}

Suite Parser::parseSuite() {
  Nested nested(depth, kNesting);
  int outer = token->indent;
  expect(":");
  Suite suite;
  if (!at(Token::Kind::Newline)) {
    parseSimpleStatements(suite);
    return suite;
  }
  Position colon = position();
  int indent = (++token)->indent;
  if (indent <= outer)
    fail("invalid syntax: expected an indented block", colon);
  while (token->indent == indent)
    parseLineOrSkip(suite);
  if (token->indent > outer)
    fail("invalid syntax: this line's indentation matches no enclosing block", position());
  return suite;
}

void Parser::parseLineOrSkip(Suite &suite) {
  const Token *first = token;
  try {
    parseLine(suite);
  } catch (SourceError &error) {
    error.locate(position());
    if (!recovered)
      throw;
    if (!*recovered)
      *recovered = error;
    locateErrors(error.position, [&] { kSyntaxErrors.check(++syntaxErrors); });
    Statement *skipped = skipStatement(first, error.message);
    skipped->position = error.position;
    suite.push_back(summarize(skipped));
  }
}

void Parser::parseLine(Suite &suite) {
  const Token *first = token;
  const Token *last = token;
  while (last[1].kind != Token::Kind::Newline)
    ++last;
  Position start = position();
  Statement *statement = nullptr;
  if (accept("if"))
    statement = parseIf(start, first->indent);
  else if (at("for") || at("while"))
    statement = parseLoop();
  else if (at("try"))
    statement = parseTry();
  else if (at("def") || at("class") || at("@"))
    statement = parseDefinition();
  else if (at("with") || at("async") || (at("match") && last->text == ":"))
    statement = skipStatement(first, ("'" + first->text + "' isn't supported").str());
  else
    return parseSimpleStatements(suite);
  statement->tokens = {first, token};
  suite.push_back(summarize(statement));
}

void Parser::parseSimpleStatements(Suite &suite) {
  do {
    bool isEllipsis = at("...") && token[1].kind == Token::Kind::Newline;
    if (at("pass") || isEllipsis) {
      ++token;
      continue;
    }
    const Token *first = token;
    Statement *statement = parseSimple();
    statement->tokens = {first, token};
    suite.push_back(summarize(statement));
  } while (accept(";") && !at(Token::Kind::Newline));
  expectNewline();
}

Statement *Parser::parseSimple() {
  using enum Statement::Kind;
  Position start = position();
  if (at("import") || at("from"))
    return parseImport();
  if (at("break") || at("continue"))
    return make(token++->text == "break" ? Break : Continue, start);
  if (accept("return")) {
    Statement *statement = make(Return, start);
    statement->value = atExpression() ? parseExpressions() : make(Kind::Literal, start);
    return statement;
  }
  if (accept("assert")) {
    Statement *statement = make(Assert, start);
    statement->value = parseExpression();
    statement->message = accept(",") ? parseExpression() : nullptr;
    return statement;
  }
  if (at("raise") || at("del") || at("global") || at("nonlocal")) {
    Statement *statement = make(Unsupported, start);
    statement->problem = at("raise") ? "compilation reached this 'raise'"
                                     : ("'" + token->text + "' isn't supported").str();
    const Token *first = token;
    while (!at(";") && !at(Token::Kind::Newline))
      ++token;
    llvm::append_range(statement->assigned, Effects({first, token}).bound);
    return statement;
  }
  return parseAssignment();
}

Statement *Parser::parseAssignment() {
  Statement *statement = make(Statement::Kind::Assign, position());
  const Expression *value = parseExpressions();
  if (std::optional<Operator> op = augmentedOperator(token->text)) {
    Expression *link = make(Kind::Link, position());
    ++token;
    link->op = *op;
    link->operands.push_back(parseExpressions());
    statement->targets.push_back(value);
    value = make(Kind::Chain, value->position, {value, link});
  } else if (accept(":")) {
    statement->annotation = parseExpression();
    if (!at("="))
      value = make(Kind::Literal, value->position);
  }
  while (accept("=")) {
    statement->targets.push_back(value);
    value = parseExpressions();
  }
  statement->value = value;
  if (statement->targets.empty())
    statement->kind = Statement::Kind::Evaluate;
  return statement;
}

Statement *Parser::parseImport() {
  Statement *statement = make(Statement::Kind::Import, position());
  auto parsePath = [&] {
    std::string path;
    while (at(".") || at("...") || (at(Token::Kind::Name) && !at("import") && !at("as")))
      path += token++->text;
    return path;
  };
  std::string from = accept("from") ? parsePath() : "";
  expect("import");
  bool isBracketed = accept("(");
  do {
    if (at(")"))
      break;
    StringRef first = token->text;
    std::string path = accept("*") ? "*" : parsePath();
    if (path.empty())
      unexpected("a name");
    bool isRenamed = accept("as");
    StringRef name = isRenamed ? expectName() : first;
    statement->imports.push_back(from.empty() ? Import{isRenamed ? path : first.str(), "", name}
                                              : Import{from, first, name});
  } while (accept(","));
  if (isBracketed)
    expect(")");
  return statement;
}

Statement *Parser::parseIf(Position start, int indent) {
  Statement *statement = make(Statement::Kind::If, start);
  statement->value = parseExpression();
  statement->body = parseSuite();
  Position next = position();
  if (acceptClause("elif", indent)) {
    Nested nested(depth, kNesting);
    statement->otherwise.push_back(summarize(parseIf(next, indent)));
  } else if (acceptClause("else", indent)) {
    statement->otherwise = parseSuite();
  }
  return statement;
}

Statement *Parser::parseLoop() {
  int indent = token->indent;
  Statement *statement =
      make(at("for") ? Statement::Kind::For : Statement::Kind::While, position());
  if (token++->text == "for") {
    statement->targets.push_back(parseList(&Parser::parseTarget));
    expect("in");
  }
  statement->value = parseExpressions();
  statement->body = parseSuite();
  if (acceptClause("else", indent))
    statement->otherwise = parseSuite();
  return statement;
}

Statement *Parser::parseTry() {
  int indent = token->indent;
  Statement *statement = make(Statement::Kind::Try, position());
  ++token;
  statement->body = parseSuite();
  for (bool isFirst = true; acceptClause("except", indent); isFirst = false) {
    while (!at(":") && !at(Token::Kind::Newline))
      ++token;
    Suite handler = parseSuite();
    if (isFirst)
      statement->otherwise = std::move(handler);
  }
  if (acceptClause("else", indent))
    llvm::append_range(statement->body, parseSuite());
  if (acceptClause("finally", indent)) {
    Suite last = parseSuite();
    llvm::append_range(statement->body, last);
    llvm::append_range(statement->otherwise, last);
  }
  return statement;
}

Statement *Parser::parseDefinition() {
  const Token *first = token;
  auto function = std::make_unique<FunctionSyntax>();
  while (accept("@")) {
    function->decorators.push_back(parseExpression());
    expectNewline();
  }
  if (at("class"))
    return parseClass(std::move(function->decorators));
  if (at("async"))
    return skipStatement(token, "'async' isn't supported");

  int indent = token->indent;
  function->position = position();
  expect("def");
  function->name = expectName();
  function->afterName = token;
  skipLines(indent);
  function->tokens = llvm::ArrayRef(first, token);

  Statement *statement = make(Statement::Kind::Define, function->position);
  statement->assigned.push_back(function->name);
  statement->function = std::move(function);
  return statement;
}

/// Most classes are none of a kernel's business, so one that can't be parsed is only skipped.
Statement *Parser::parseClass(std::vector<const Expression *> decorators) {
  const Token *first = token;
  Statement *statement = make(Statement::Kind::Class, position());
  statement->decorators = std::move(decorators);
  llvm::SaveAndRestore<std::optional<SourceError> *> strict(recovered, nullptr);
  try {
    ++token;
    statement->assigned.push_back(expectName());
    if (accept("(")) {
      while (!at(")") && (statement->bases.empty() || (accept(",") && !at(")"))))
        statement->bases.push_back(parseArgument());
      expect(")");
    }
    statement->body = parseSuite();
  } catch (const SourceError &error) {
    return skipStatement(first, error.message);
  }
  return statement;
}

const Expression *Parser::parseLambda() {
  Nested nested(depth, kNesting);
  Expression *lambda = make(Kind::Lambda, position());
  const Token *first = token++;
  auto parsed = std::make_unique<FunctionSyntax::Parsed>();
  parsed->parameters = parseParameters(":");
  Statement *result = make(Statement::Kind::Return, position());
  result->value = parseExpression();
  parsed->body.push_back(summarize(result));

  FunctionSyntax &function = *arena.lambdas.emplace_back(std::make_unique<FunctionSyntax>());
  function.lambdaName =
      "<lambda at " + std::to_string(first->line) + ":" + std::to_string(first->column) + ">";
  function.name = lambda->name = function.lambdaName;
  lambda->function = &function;
  function.position = lambda->position;
  function.tokens = llvm::ArrayRef(first, token);
  function.cache = std::move(parsed);
  return lambda;
}

std::vector<ParameterSyntax> Parser::parseParameters(StringRef closer) {
  using enum ParameterSyntax::Kind;
  std::vector<ParameterSyntax> parameters;
  Names names;
  ParameterSyntax::Kind plain = Positional;
  do {
    if (at(closer) || accept("/"))
      continue;
    ParameterSyntax parameter{accept("**") ? RestKeywords : accept("*") ? Rest : plain, position()};
    if (parameter.kind == Rest) {
      plain = KeywordOnly;
      if (at(","))
        continue;
    }
    parameter.name = expectName();
    if (!names.insert(parameter.name))
      fail("there are two parameters named '" + parameter.name + "'", parameter.position);
    parameter.annotation = closer != ":" && accept(":") ? parseElement() : nullptr;
    parameter.defaultValue = accept("=") ? parseExpression() : nullptr;
    parameters.push_back(parameter);
  } while (accept(","));
  expect(closer);
  return parameters;
}

void Parser::parseFunction(FunctionSyntax::Parsed &function) {
  try {
    expect("(");
    function.parameters = parseParameters(")");
    if (accept("->"))
      parseExpression();
    function.body = parseSuite();
  } catch (SourceError &error) {
    error.locate(position());
    throw;
  }
}

Suite Parser::parseFile(std::optional<SourceError> &firstError) {
  recovered = &firstError;
  Suite suite;
  while (!at(Token::Kind::End))
    parseLineOrSkip(suite);
  return suite;
}

} // namespace nereid::frontend
