#ifndef NEREID_FRONTEND_SOURCE_H
#define NEREID_FRONTEND_SOURCE_H

#include "nereid/Detail.h"
#include "nereid/Support/Interface.h"
#include "nereid/Support/Signature.h"
#include "nereid/Support/Target.h"

#include <optional>

namespace llvm::vfs {
class FileSystem;
} // namespace llvm::vfs

namespace mlir {
class MLIRContext;
class ModuleOp;
template <typename>
class OwningOpRef;
} // namespace mlir

namespace nereid::frontend {

/// What a kernel can ask about where it will run.
struct Machine {
  Target target;
  int threads = 0; ///< The size of its team, or 0 if that isn't chosen yet.
};

/// Ends the emission of a kernel that asks for the size of a team that isn't chosen yet.
struct TeamUnknown : std::exception {};

/// A kernel as written, before any argument is known. It is immutable and shared among threads.
class KernelSource : public KernelInterface {
public:
  /// Builds the block IR for one signature: a module that holds one `func.func`, with an argument
  /// for each one that isn't a constant. Throws `Error`, or `TeamUnknown`.
  virtual mlir::OwningOpRef<mlir::ModuleOp>
  emit(mlir::MLIRContext &context, const Signature &signature, Machine machine) const = 0;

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

/// Sources are read to here and no further. That is well past the limit on their size, so a huge
/// file or an endless stream is refused without filling the memory first.
inline constexpr std::size_t kMostBytesRead = 16 << 20;

/// The contents of a source file. Throws an `Error` of kind `File`.
std::string readFile(const std::string &path);

/// Reads a Python file: its `@jit` functions, their decorators and the constants they use. Those
/// may come from the files around `fileName` in `around`, which must live as long as the process.
std::shared_ptr<const SourceFile> readPython(std::string text, std::string fileName,
                                             llvm::vfs::FileSystem *around = nullptr);

/// Reads one function from a language binding. Its decorators are the binding's business.
std::shared_ptr<const KernelSource> readFunction(std::shared_ptr<const detail::Function> function,
                                                 const detail::JitOptions &options);

/// The first line of block IR that is stored. Text without such a line is of version 1.
inline constexpr std::string_view kBlockIRHeading = "// Nereid block IR, version 1\n";

/// Reads block IR. Each `func.func` is a kernel, and `nereid.name` attributes name its parameters.
std::shared_ptr<const SourceFile> readMlir(std::string text, std::string fileName);

} // namespace nereid::frontend

#endif // NEREID_FRONTEND_SOURCE_H
