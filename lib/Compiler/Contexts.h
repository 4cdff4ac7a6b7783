#ifndef NEREID_LIB_COMPILER_CONTEXTS_H
#define NEREID_LIB_COMPILER_CONTEXTS_H

#include <memory>

namespace mlir {
class MLIRContext;
} // namespace mlir

namespace nereid::compiler {

/// An MLIR context for one compilation's use alone.
///
/// Loading the dialects takes a fifth of a small kernel's compile time, so contexts are used again.
/// A context never forgets a type or an attribute, so each is retired after a few uses.
class BorrowedContext {
public:
  BorrowedContext();
  BorrowedContext(const BorrowedContext &) = delete;
  BorrowedContext &operator=(const BorrowedContext &) = delete;
  ~BorrowedContext();

  mlir::MLIRContext &operator*() const;

  struct Pooled;

private:
  std::unique_ptr<Pooled> pooled;
};

} // namespace nereid::compiler

#endif // NEREID_LIB_COMPILER_CONTEXTS_H
