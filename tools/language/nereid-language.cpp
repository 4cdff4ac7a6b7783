// Prints the front end's table of built-ins as JSON, for generate.py beside it.

#include "Builtins/Builtin.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace nereid::frontend;

int main() {
  llvm::json::Object table;
  for (const auto &[path, value] : languageTable().members) {
    if (const auto *builtin = value.getIf<const Builtin *>())
      table[path] = llvm::json::Object{{"name", (*builtin)->name},
                                       {"signature", (*builtin)->signature},
                                       {"docstring", (*builtin)->docstring}};
    else if (!value.is<LanguageModule>())
      table[path] = llvm::json::Object{{"repr", value.repr()}};
  }
  llvm::outs() << llvm::formatv("{0:2}\n", llvm::json::Value(std::move(table)));
}
