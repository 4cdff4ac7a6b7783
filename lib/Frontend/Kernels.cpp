#include "Kernels.h"

#include "nereid/Dialect/Dialect.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"

namespace nereid::frontend {

void loadDialects(mlir::MLIRContext &context) {
  constexpr std::array kNames = {"nereid", "arith", "func", "math", "scf", "ub"};
  if (llvm::all_of(kNames, [&](const char *name) { return context.getLoadedDialect(name); }))
    return;
  mlir::DialectRegistry registry;
  registry.insert<ir::NereidDialect>();
  ir::registerUpstreamDialects(registry);
  context.appendDialectRegistry(registry);
  for (const char *name : kNames)
    context.getOrLoadDialect(name);
}

std::string digest(std::string_view text) {
  return llvm::toHex(llvm::BLAKE3::hash<16>(llvm::arrayRefFromStringRef(text)));
}

} // namespace nereid::frontend
