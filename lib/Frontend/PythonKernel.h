#ifndef NEREID_FRONTEND_PYTHONKERNEL_H
#define NEREID_FRONTEND_PYTHONKERNEL_H

#include "Captures.h"
#include "nereid/Frontend/Source.h"

#include <set>

namespace nereid::frontend {

/// A `@jit` function as a kernel.
class PythonKernel final : public KernelSource {
public:
  /// A function of `file`, which is kept alive.
  PythonKernel(std::shared_ptr<const Scope> file, const Definition &definition);
  /// A function from a language binding.
  explicit PythonKernel(const std::shared_ptr<const Function> &function);

  mlir::OwningOpRef<mlir::ModuleOp> emit(mlir::MLIRContext &context,
                                         const Signature &signature) const override;
  std::string lineText(std::string_view file, unsigned line) const override;

private:
  void readParameters();
  void printOnce(const std::string &text) const;

  std::shared_ptr<const Scope> file;
  Captures captures;
  const Definition *definition;
  mutable std::mutex mutex;
  mutable std::set<std::string> printed;
};

} // namespace nereid::frontend

#endif // NEREID_FRONTEND_PYTHONKERNEL_H
