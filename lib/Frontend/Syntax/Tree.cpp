#include "Syntax/Tree.h"

#include "Syntax/Parser.h"

namespace nereid::frontend {

const FunctionSyntax::Parsed &FunctionSyntax::parsed() const {
  std::scoped_lock lock(mutex);
  if (!cache) {
    auto result = std::make_unique<Parsed>();
    Parser(*position.source, afterName, result->arena).parseFunction(*result);
    cache = std::move(result);
  }
  return *cache;
}

SyntaxTree::SyntaxTree(llvm::StringRef text, std::string file, unsigned firstLine, bool isFile)
    : source(text, std::move(file), firstLine, isFile) {
  publishErrors([&] {
    tokens = tokenize(source);
    statements = Parser(source, tokens.data(), arena).parseFile(firstSyntaxError);
  });
}

const FunctionSyntax &SyntaxTree::onlyFunction() const {
  for (const Statement *statement : statements)
    if (statement->function)
      return *statement->function;
  throw firstSyntaxError.value_or(SourceError("expected a 'def'", {&source, source.firstLine, 1}))
      .toError();
}

} // namespace nereid::frontend
