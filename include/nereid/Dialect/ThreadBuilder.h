#ifndef NEREID_DIALECT_THREADBUILDER_H
#define NEREID_DIALECT_THREADBUILDER_H

#include "nereid/Dialect/Dialect.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace nereid::ir {

/// Writes the arithmetic of thread IR briefly. Where one operand is a vector, a scalar or a literal
/// stands for all of its elements, and whatever can be folded is.
class ThreadBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using Value = mlir::Value;
  using Type = mlir::Type;

  /// Inserts before `op`, with its location.
  explicit ThreadBuilder(mlir::Operation *op) : ImplicitLocOpBuilder(op->getLoc(), op) {}

  Value integer(Type type, int64_t value);
  Value real(Type type, double value);
  Value i32(int64_t value) { return integer(getI32Type(), value); }
  Value boolean(bool value) { return integer(getI1Type(), value); }
  Value zero(Type type);
  /// A vector of integers of type `element`.
  Value integers(Type element, llvm::ArrayRef<int64_t> values);

  template <typename Op>
  Value binary(Value a, Value b) {
    matchShapes(a, b);
    return createOrFold<Op>(a, b);
  }
  template <typename Op>
  Value binary(Value a, int64_t b) {
    return createOrFold<Op>(a, integer(a.getType(), b));
  }
  Value add(Value a, auto b) { return binary<mlir::arith::AddIOp>(a, b); }
  Value sub(Value a, auto b) { return binary<mlir::arith::SubIOp>(a, b); }
  Value mul(Value a, auto b) { return binary<mlir::arith::MulIOp>(a, b); }
  Value bitAnd(Value a, auto b) { return binary<mlir::arith::AndIOp>(a, b); }
  Value bitOr(Value a, auto b) { return binary<mlir::arith::OrIOp>(a, b); }
  Value bitXor(Value a, auto b) { return binary<mlir::arith::XOrIOp>(a, b); }
  Value bitNot(Value a) { return bitXor(a, -1); }
  /// Shifts left, or right with zeros if `amount` is negative.
  Value shift(Value a, int amount);
  Value compare(mlir::arith::CmpIPredicate predicate, Value a, int64_t b);
  Value select(Value condition, Value a, Value b);

  /// Moves each bit `b` of `value` to bit `to[b]`, or drops it if that is negative.
  Value moveBits(Value value, llvm::ArrayRef<int> to);

  /// Truncates or zero-extends each element.
  Value resize(Value value, unsigned width);
  /// Reinterprets each element as `element`.
  Value reinterpret(Value value, Type element);
  /// Reinterprets each element as an integer of its width.
  Value asInteger(Value value);
  /// Reinterprets a whole vector as one of `element`s, which may be wider or narrower.
  Value regroup(Value vector, Type element);

  /// Repeats a scalar `count` times. A vector stays as it is.
  Value spread(Value value, int64_t count);
  Value extract(Value vector, int64_t index);
  Value assemble(mlir::ValueRange scalars);
  /// The vector whose element `i` is element `from(i)` of `first` followed by `second`.
  Value pick(Value first, Value second, int64_t count, llvm::function_ref<int64_t(int64_t)> from);
  Value pick(Value vector, int64_t count, llvm::function_ref<int64_t(int64_t)> from) {
    return pick(vector, vector, count, from);
  }
  /// Renumbers a vector's elements: bit `b` of the new number is bit `bits[b]` of the old one. A
  /// negative entry repeats them. Narrow elements that stay neighbours move as whole words.
  Value reorder(Value vector, llvm::ArrayRef<int> bits);
  Value slice(Value vector, int64_t first, int64_t count);
  Value concatenate(mlir::ValueRange vectors);
  /// Applies `function` to scalars, or to each element of vectors in turn.
  Value forEachElement(mlir::ValueRange values,
                       llvm::function_ref<Value(mlir::ValueRange)> function);

private:
  void matchShapes(Value &a, Value &b);
};

inline int64_t lengthOf(mlir::Value value) { return elementCount(value.getType()); }

} // namespace nereid::ir

#endif // NEREID_DIALECT_THREADBUILDER_H
