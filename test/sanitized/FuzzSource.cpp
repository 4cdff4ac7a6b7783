// Any text gives kernels whose block IR is valid, or an error that blames the text.

#include "Fuzzer.h"
#include "Kernels.h"
#include "nereid/Error.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Verifier.h"

namespace nereid::test {

/// Guesses types from names as the seeds use them, so that most of them get to their last line.
static Signature guessSignature(const frontend::KernelSource &kernel) {
  using enum ArgumentType::Kind;
  Signature signature;
  for (const SourceParameter &parameter : kernel.parameters) {
    llvm::StringRef name = parameter.name;
    if (parameter.isConstexpr)
      signature.arguments.push_back({.constant = parameter.defaultValue.value_or(16)});
    else if (name.starts_with("n") || name.contains("stride") || name == "width")
      signature.arguments.push_back({Scalar, parameter.scalarType.value_or(DType::I32)});
    else
      signature.arguments.push_back({Pointer, name.contains("id") ? DType::I64 : DType::F32});
  }
  return signature;
}

void fuzz(std::string_view bytes) try {
  auto file = frontend::readPython(std::string(bytes), "fuzz.py");
  std::vector<std::string> names = file->kernelNames();
  if (names.empty())
    return;
  // One kernel for each input keeps a run short. Mutations get to the others.
  auto kernel = file->kernel(names[bytes.size() % names.size()]);
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  mlir::OwningOpRef<mlir::ModuleOp> module =
      kernel->emit(context, guessSignature(*kernel), {.threads = 128});
  require(mlir::succeeded(mlir::verify(*module)), "the front end made invalid IR");
} catch (const Error &error) {
  require(error.kind() != Error::Kind::Internal, error.what());
}

} // namespace nereid::test
