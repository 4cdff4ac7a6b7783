#ifndef NEREID_FRONTEND_EMIT_BLOCKBUILDER_H
#define NEREID_FRONTEND_EMIT_BLOCKBUILDER_H

#include "Interpreter/Value.h"
#include "Limits.h"
#include "nereid/Frontend/Source.h"

#include "mlir/IR/Builders.h"

namespace nereid::frontend {

/// How a number that is known at compile time takes part in promotion.
enum class Literals : std::uint8_t {
  Adapt, ///< It takes the other operand's type unless its kind is higher: f16 * 0.5 is f16.
  Typed, ///< It counts as the type that it would get alone: maximum(f16, 0.5) is f32.
};

/// Emits block IR for operations on tensors, and holds the language's rules of types and shapes.
/// For `x * 2 + i`, with x an f16[8, 1] and i an i32[64]:
///
///     binary(Mul, x, 2)    the literal adapts:   constant f16[8, 1], mulf
///     binary(Add, _, i)    i32 promotes to f16:  sitofp, reshape to [1, 64], two broadcasts, addf
///
/// Its methods throw a `SourceError` without a position.
class BlockBuilder {
public:
  explicit BlockBuilder(mlir::MLIRContext &context) : ir(&context) {}

  /// Sets where the next ops come from.
  void setPosition(Position next) { position = next; }
  mlir::Location location();

  template <typename Op, typename... Arguments>
  Op create(Arguments &&...arguments) {
    kOperations.check(++operations);
    return Op::create(ir, location(), std::forward<Arguments>(arguments)...);
  }

  mlir::Operation *clone(mlir::Operation &op) {
    kOperations.check(++operations);
    return ir.clone(op);
  }

  mlir::Type irType(Type type, ArrayRef<int64_t> shape = {});

  // Casts.cpp

  /// The type that a tensor has, or that a number gets when it becomes one.
  static Type typeOf(const Value &value);
  Tensor toTensor(const Value &value);
  /// Turns the numbers in a value into tensors, as assigning or returning it does.
  Value materialize(const Value &value);
  /// Casts a tensor, or makes a number a constant of `type` with no detour through its own.
  Tensor convert(const Value &value, Type type);
  /// `convert`, then `broadcastTo`.
  Tensor convert(const Value &value, Type type, ArrayRef<int64_t> shape);
  Tensor truncateTowardZero(Tensor tensor, Type type);
  Tensor bitcast(Tensor tensor, Type type);

  // Shapes.cpp

  /// Fails unless a block may have this shape.
  static void checkShape(ArrayRef<int64_t> shape);
  /// The shape that NumPy's broadcasting gives to the tensors among `values`.
  static Shape commonShape(ArrayRef<Value> values);
  Tensor broadcastTo(Tensor tensor, ArrayRef<int64_t> shape);
  /// Either shape may be that of a scalar.
  Tensor reshape(Tensor tensor, ArrayRef<int64_t> shape);
  Tensor transpose(Tensor tensor, ArrayRef<int64_t> order);
  Tensor arange(int64_t size);
  /// Makes arguments of the scalars from outside that a function of elements reads, as a lambda
  /// may. Returns a block in the shape of `source` for each. `addArgument` gives its stand-in.
  SmallVector<mlir::Value> passCaptures(mlir::Block &function, mlir::Value source,
                                        llvm::function_ref<mlir::Value(mlir::Type)> addArgument);

  // Slices.cpp

  /// `tensor[parts]`, as in NumPy: integers, slices, `None` and `...`.
  Tensor subscript(Tensor tensor, ArrayRef<Value> parts);

  // Exits.cpp

  /// Replaces an `scf.for` or an `scf.while` with a loop that also ends after a turn in which
  /// `stops` holds. Its results start with the old ones. Returns `kept`, a value of the body, as it
  /// is in the last turn.
  Value endEarly(mlir::Operation *&loop, Tensor stops, const Value &kept);

  // Arithmetic.cpp

  static Type commonType(Type a, Type b);
  /// Brings numbers and tensors to one type and one shape.
  SmallVector<Tensor, 3> promote(ArrayRef<Value> values, Literals literals);
  Tensor binary(Operator op, const Value &left, const Value &right);
  Tensor unary(Operator op, Tensor operand);
  Tensor select(const Value &condition, const Value &ifTrue, const Value &ifFalse);
  /// Emits `operation` on operands of one type. If that is a float of fewer than `bits` bits, the
  /// operation happens in f32 and its result is rounded back.
  Tensor widened(ArrayRef<Tensor> operands, unsigned bits,
                 llvm::function_ref<mlir::Value(ArrayRef<mlir::Value>)> operation);

  // Logic.cpp

  /// `a and b and ...` or `a or b or ...`. All operands but the last are tensors.
  Value logical(Operator op, ArrayRef<Value> operands);
  /// A value that is true where `logical` is.
  Value truthOf(Operator op, ArrayRef<Value> operands);
  /// Widens the tensors in `value` to hold their counterparts in `other`, where either is logical
  /// or they are the sizes of descriptors.
  Value makeRoom(const Value &value, const Value &other);

  /// For insertion points, attributes and types. Ops are made with `create`.
  mlir::OpBuilder ir;
  /// Whether the kernel gets the attribute `nereid.overlaps`.
  bool overlaps = false;
  /// The `input_precision` of a product that names none.
  std::string f32Precision;
  Machine machine;
  /// Whether it has asked for `machine.threads`, and so gets the attribute `nereid.threads`.
  bool asksForTeam = false;

private:
  Tensor constant(const Value &number, Type type, ArrayRef<int64_t> shape);
  Tensor cast(Tensor tensor, Type type);
  Tensor offsetPointer(Operator op, const Value &pointer, const Value &offset);
  Tensor compare(Operator op, const Value &left, const Value &right);
  /// In Powers.cpp. `type` is what the operands promote to.
  Tensor power(const Value &base, const Value &exponent, Type type);

  Position position;
  Position locatedPosition;
  mlir::LocationAttr located;
  mlir::StringAttr file;
  std::size_t operations = 0;
};

} // namespace nereid::frontend

#endif // NEREID_FRONTEND_EMIT_BLOCKBUILDER_H
