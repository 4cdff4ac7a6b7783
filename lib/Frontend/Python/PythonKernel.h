#ifndef NEREID_FRONTEND_PYTHON_PYTHONKERNEL_H
#define NEREID_FRONTEND_PYTHON_PYTHONKERNEL_H

#include "Python/Captures.h"
#include "Python/Importer.h"
#include "nereid/Frontend/Source.h"

#include <set>

namespace nereid::frontend {

/// A `@jit` function as a kernel.
class PythonKernel final : public KernelSource {
public:
  /// A function of one of the `files`, which are kept alive.
  PythonKernel(std::shared_ptr<const Importer> files, const Definition &definition);
  /// A function from a language binding.
  explicit PythonKernel(const std::shared_ptr<const detail::Function> &function);

  /// `rule` is a function of the arguments by name, or `Unknown` if only Python could make it.
  void addHeuristic(int parameter, const Value &rule);

  mlir::OwningOpRef<mlir::ModuleOp> emit(mlir::MLIRContext &context, const Signature &signature,
                                         Machine machine) const override;
  Constant derive(int parameter, std::span<const Constant> values) const override;
  Constant formulaOf(int parameter) const override;
  std::string lineText(std::string_view file, unsigned line) const override;

private:
  void readParameters();
  void printOnce(const std::string &text) const;

  std::shared_ptr<const Importer> files;
  Captures captures;
  const Definition *definition;
  std::map<int, Value> rules;
  mutable std::mutex mutex;
  mutable std::set<std::string> printed;
};

} // namespace nereid::frontend

#endif // NEREID_FRONTEND_PYTHON_PYTHONKERNEL_H
