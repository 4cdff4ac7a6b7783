#ifndef NEREID_TARGET_CODEGEN_H
#define NEREID_TARGET_CODEGEN_H

#include "nereid/Support/Mapping.h"
#include "nereid/Support/Target.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace nereid::target {

enum class Output {
  LLVM,     ///< Optimized LLVM IR, as text.
  Assembly, ///< PTX, or the host's assembly.
  Loadable, ///< What a device loads: PTX, or an object file.
};

struct Code {
  std::string bytes;
  std::string entry;
  std::int64_t frameBytes = 0;
};

/// The name that a kernel must have before it is lowered: its own, as far as the target allows, so
/// that profilers show it.
std::string entryName(llvm::StringRef name, Target target);

/// Generates code for the one kernel of a module in the LLVM dialect. `maxRegisters` limits a GPU
/// thread's, unless it is 0. `isLooped` says that the kernel comes from `nereid-to-loops`.
llvm::Expected<Code> generate(mlir::ModuleOp module, Target target, Mapping mapping, Output output,
                              int maxRegisters, bool isLooped);

/// Adds the translations from MLIR that `generate` needs.
void registerTranslations(mlir::DialectRegistry &registry);

} // namespace nereid::target

#endif // NEREID_TARGET_CODEGEN_H
