#ifndef NEREID_FRONTEND_SYNTAX_PARSER_H
#define NEREID_FRONTEND_SYNTAX_PARSER_H

#include "Syntax/Tree.h"

namespace nereid::frontend {

/// Recursive descent over tokens that end with an `End`. Throws `SourceError`.
class Parser {
public:
  Parser(const SourceText &source, const Token *first, Arena &arena)
      : source(source), token(first), arena(arena) {}

  /// Parses a whole file, going on after syntax errors, of which it keeps the first.
  Suite parseFile(std::optional<SourceError> &firstError);
  /// Parses what follows the name of a `def`.
  void parseFunction(FunctionSyntax::Parsed &function);

private:
  using Kind = Expression::Kind;

  Position position() const { return {&source, token->line, token->column}; }
  bool at(Token::Kind kind) const { return token->kind == kind; }
  bool at(llvm::StringRef text) const { return token->text == text; }
  bool accept(llvm::StringRef text);
  void expect(llvm::StringRef text);
  llvm::StringRef expectName();
  [[noreturn]] void unexpected(const llvm::Twine &wanted) const;

  // ParseExpressions.cpp
  Expression *make(Kind kind, Position position, llvm::ArrayRef<const Expression *> operands = {});
  const Expression *unsupported(llvm::StringRef what, Position position);
  bool atExpression() const;
  std::optional<Operator> peekOperator() const;
  const Expression *parseList(const Expression *(Parser::*parseElement)());
  const Expression *parseExpressions() { return parseList(&Parser::parseElement); }
  const Expression *parseElement();
  const Expression *parseTarget();
  const Expression *parseExpression();
  const Expression *parseOperation(int lowest);
  const Expression *parseOperand();
  const Expression *parsePostfix();
  const Expression *parseArgument();
  const Expression *parseIndex();
  const Expression *parseEntry(bool &isDict);
  const Expression *parseAtom();
  const Expression *parseBrackets(llvm::StringRef closer);
  const Expression *parseClauses(const Expression *element);

  // ParseLiterals.cpp
  const Expression *parseNumber();
  const Expression *parseStrings();
  void parseField(llvm::StringRef &text, Expression &format);

  // ParseStatements.cpp
  Statement *make(Statement::Kind kind, Position position);
  Statement *skipStatement(const Token *first, std::string problem);
  void skipLines(int indent);
  void expectNewline();
  bool acceptClause(llvm::StringRef keyword, int indent);
  Suite parseSuite();
  void parseLine(Suite &suite);
  void parseLineOrSkip(Suite &suite);
  void parseSimpleStatements(Suite &suite);
  Statement *parseSimple();
  Statement *parseAssignment();
  Statement *parseImport();
  Statement *parseIf(Position start, int indent);
  Statement *parseLoop();
  Statement *parseTry();
  Statement *parseDefinition();
  Statement *parseClass(std::vector<const Expression *> decorators);
  const Expression *parseLambda();
  std::vector<ParameterSyntax> parseParameters(llvm::StringRef closer);

  const SourceText &source;
  const Token *token;
  Arena &arena;
  std::size_t depth = 0;
  std::size_t syntaxErrors = 0;
  /// Where to keep the first syntax error, if parsing is to go on after it.
  std::optional<SourceError> *recovered = nullptr;
};

} // namespace nereid::frontend

#endif // NEREID_FRONTEND_SYNTAX_PARSER_H
