#ifndef NEREID_LIB_TARGET_LOWERING_H
#define NEREID_LIB_TARGET_LOWERING_H

#include "nereid/Dialect/ThreadBuilder.h"
#include "nereid/Dialect/ThreadOps.h"
#include "nereid/Support/Mapping.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace nereid::target {

/// One instruction's part of a load, a store or an atomic.
struct Piece {
  mlir::Value address;
  mlir::Value predicate;                ///< Null if it is always on.
  llvm::SmallVector<mlir::Value> words; ///< What is stored, or what a masked load gives.
};

/// Rewrites a kernel's machine ops and math in place. This class does what all targets share: it
/// widens arithmetic on small floats, calls libdevice, and cuts accesses into pieces. Each hook
/// builds before the op and returns its replacement.
class Lowering : public ir::ThreadBuilder {
public:
  using Words = llvm::SmallVector<Value>;

  Lowering(mlir::FunctionOpInterface kernel, Mapping mapping)
      : ThreadBuilder(&kernel.front().front()), kernel(kernel), mapping(mapping) {}
  virtual ~Lowering() = default;

  mlir::LogicalResult run();

protected:
  /// Whether the machine can add floats of this type atomically.
  virtual bool addsAtomically(Type element) const = 0;
  /// The target's own way to compute an `arith` or `math` op, or null.
  virtual Value lowerArithmetic(mlir::Operation *op) = 0;
  /// Between a small float and f32. The default is in software.
  virtual Value extend(Value small);
  virtual Value truncate(Value wide, Type element);

  virtual Words load(ir::ThreadLoadOp op, const Piece &piece) = 0;
  virtual void store(ir::ThreadStoreOp op, const Piece &piece) = 0;
  /// The piece holds the elements themselves, followed by the expected one for a cas. The result
  /// may be null if the op's is unused.
  virtual Value update(ir::ThreadAtomicOp op, const Piece &piece) = 0;
  /// Any other op of the dialect. Returns null if it has no result, and nothing if it is unknown.
  virtual std::optional<Value> lowerMachineOp(mlir::Operation *op) = 0;

  /// Calls an external function, which is declared if it is new. `result` may be null.
  Value call(llvm::StringRef name, Type result, mlir::ValueRange arguments, int fixed = -1);
  Value intrinsic(llvm::StringRef name, Type result, mlir::ValueRange arguments = {});
  /// Memory of the thread's own, which starts as zeros.
  Value local(Type type);
  Words elementsOf(Value vector);
  /// The address of a constant C string.
  Value string(llvm::StringRef text);

  mlir::FunctionOpInterface kernel;
  const Mapping mapping;

private:
  /// Visits the ops that exist now, and replaces those for which `rewrite` has a value.
  void rewriteEach(llvm::function_ref<std::optional<Value>(mlir::Operation *)> rewrite);
  std::optional<Value> emulateAtomic(mlir::Operation *op);
  std::optional<Value> lowerSmallFloats(mlir::Operation *op);
  std::optional<Value> lowerMath(mlir::Operation *op);
  std::optional<Value> lowerThreadOp(mlir::Operation *op);

  Value convertFloat(Value value, Type element);
  Value truncateTowardZero(Value value, Type element);
  /// Regroups values as the widest integers, up to 32 bits, into which each piece divides.
  Value inWordsOfPieces(Value values, int64_t pieces);
  /// Calls `access` for each piece that may be on, and returns all pieces' words.
  Words forEachPiece(Value addresses, Value mask, Value words,
                     llvm::function_ref<Words(Piece &, int64_t)> access);

  unsigned strings = 0;
};

/// Runs `lower` on each kernel of a module in thread IR.
mlir::LogicalResult
forEachKernel(mlir::Operation *module,
              llvm::function_ref<mlir::LogicalResult(mlir::FunctionOpInterface, Mapping)> lower);

} // namespace nereid::target

#endif // NEREID_LIB_TARGET_LOWERING_H
