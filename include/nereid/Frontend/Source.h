#ifndef NEREID_FRONTEND_SOURCE_H
#define NEREID_FRONTEND_SOURCE_H

#include "nereid/Support/Signature.h"

#include <optional>

namespace mlir {
class MLIRContext;
class ModuleOp;
template <typename>
class OwningOpRef;
} // namespace mlir

namespace nereid::frontend {

struct Parameter {
  std::string name;
  bool isConstexpr = false;
  bool specializeValue = true;     ///< False if listed in `do_not_specialize`.
  bool specializeAlignment = true; ///< False if listed there or in `..._on_alignment`.
  std::optional<DType> scalarType; ///< From an annotation such as `n: tl.int64`.
  std::optional<Constant> defaultValue;
};

/// One `triton.Config`.
struct TuningConfig {
  std::map<std::string, Constant> constants;
  int numWarps = 4;
};

/// What `@triton.autotune` says.
struct Tuning {
  std::vector<TuningConfig> configs;
  std::vector<std::string> key;
  std::vector<std::string> resetToZero;
};

/// A kernel as written, before any argument is known. It is immutable and shared among threads.
class KernelSource {
public:
  virtual ~KernelSource() = default;

  std::string name;
  std::vector<Parameter> parameters;
  std::optional<Tuning> tuning;
  /// Changes whenever the kernel, a helper or a captured value does.
  std::string fingerprint;

  /// Builds the block IR for one signature: a module that holds one `func.func`, with an argument
  /// for each one that isn't a constant. Throws `Error`.
  virtual mlir::OwningOpRef<mlir::ModuleOp> emit(mlir::MLIRContext &context,
                                                 const Signature &signature) const = 0;

  /// The text of a line that a location in the IR refers to, for messages. Empty if unknown.
  virtual std::string lineText(std::string_view file, unsigned line) const = 0;
};

/// The kernels of one file.
class SourceFile {
public:
  virtual ~SourceFile() = default;

  virtual std::vector<std::string> kernelNames() const = 0;
  /// Throws an `Error` that lists the kernels if there is none of this name.
  virtual std::shared_ptr<const KernelSource> kernel(std::string_view name) const = 0;
};

/// Reads a Python file: its `@jit` functions, their decorators and the constants they use.
std::shared_ptr<const SourceFile> readPython(std::string text, std::string fileName);

/// Reads one function from a language binding. Its decorators are the binding's business.
std::shared_ptr<const KernelSource> readFunction(std::shared_ptr<const Function> function);

/// Reads block IR. Each `func.func` is a kernel, and `nereid.name` attributes name its parameters.
std::shared_ptr<const SourceFile> readMlir(std::string text, std::string fileName);

} // namespace nereid::frontend

#endif // NEREID_FRONTEND_SOURCE_H
