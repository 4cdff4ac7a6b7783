// What an expression evaluates to. The front end runs a kernel's Python on these values: it
// computes at once with those that are known, and emits IR for the rest. With BLOCK a constexpr,
//
//     BLOCK // 2             is an `Integer`, and emits nothing
//     tl.arange(0, BLOCK)    is a `Tensor`, which refers to the op that was emitted for it
//     (x, BLOCK)             is a `Record`, which may hold both

#ifndef NEREID_FRONTEND_INTERPRETER_VALUE_H
#define NEREID_FRONTEND_INTERPRETER_VALUE_H

#include "Syntax/Tree.h"
#include "nereid/DType.h"

#include "mlir/IR/Value.h"

namespace nereid::frontend {

using llvm::ArrayRef;
using llvm::SmallVector;
using llvm::StringRef;
using llvm::Twine;

/// The type of a block's elements. Unlike MLIR's types it knows an integer's sign.
struct Type {
  DType dtype;
  bool isPointer = false;
  /// A kernel can ask a pointer's type for these, but they change nothing that it computes. So `==`
  /// passes over them, unlike `areEqual`.
  bool isConst = false;
  std::int16_t addressSpace = 1;

  // NOLINTNEXTLINE(google-explicit-constructor)
  constexpr Type(DType dtype, bool isPointer = false) : dtype(dtype), isPointer(isPointer) {}
  bool operator==(const Type &other) const {
    return dtype == other.dtype && isPointer == other.isPointer;
  }

  bool isFloat() const { return !isPointer && nereid::isFloat(dtype); }
  bool isFloat8() const { return isFloat() && bits() == 8; }
  bool isFloat16() const { return isFloat() && bits() == 16; }
  /// As in Triton, bool is an unsigned integer of one bit.
  bool isInteger() const { return !isPointer && !nereid::isFloat(dtype); }
  bool isSigned() const { return !isPointer && isSignedInteger(dtype); }
  bool isUnsigned() const { return isInteger() && !isSigned(); }
  unsigned bits() const { return isPointer ? 64 : dtype == DType::Bool ? 1 : 8 * sizeOf(dtype); }
  /// Whether an integer type has room for `value`.
  bool holds(Integer value) const { return value >= lowest() && value <= highest(); }
  Integer lowest() const { return isSigned() ? -highest() - 1 : 0; }
  Integer highest() const { return (Integer(1) << (bits() - unsigned(isSigned()))) - 1; }

  /// As messages spell it: "i32", "*bf16".
  std::string str() const;
};

using Shape = SmallVector<int64_t, 4>;

/// A run-time value: a scalar or a block.
struct Tensor {
  mlir::Value handle;
  Type type;
  /// Whether it comes from `and` or `or`, which give an operand but often mean only its truth. Of
  /// whatever type it is, it can be a mask, and can share a variable with a bool.
  bool isLogical = false;

  bool operator==(const Tensor &) const = default;
  /// Empty for a scalar.
  ArrayRef<int64_t> shape() const;
  int64_t size() const;
};

/// A module of the language, by the prefix of its members in the table of built-ins.
struct LanguageModule {
  StringRef prefix;
  bool operator==(const LanguageModule &) const = default;
};

/// What a name holds when it has no usable value. Reading the name throws the error.
struct Unknown {
  std::shared_ptr<const SourceError> error;
  bool operator==(const Unknown &) const = default;

  static Unknown because(const Twine &message, bool needsHost = false);
};

struct Builtin;
struct Class;
struct Definition;
struct Member;
struct Record;
class Scope;

using ClassRef = std::shared_ptr<const Class>;

class Value {
public:
  using Variant = std::variant<None, bool, Integer, double, String, Type, Tensor,
                               std::shared_ptr<const Record>, LanguageModule, const Scope *,
                               const Builtin *, const Definition *, Unknown, ClassRef>;

  Value() = default;
  // NOLINTBEGIN(google-explicit-constructor)
  template <typename T>
    requires(!std::is_integral_v<T> && std::is_constructible_v<Variant, T>)
  Value(T value) : held(std::move(value)) {}
  template <std::integral T>
  Value(T value) : held(std::conditional_t<std::same_as<T, bool>, bool, Integer>(value)) {}
  Value(std::string text);
  // NOLINTEND(google-explicit-constructor)

  template <typename T>
  const T *getIf() const {
    return std::get_if<T>(&held);
  }
  template <typename T>
  bool is() const {
    return std::holds_alternative<T>(held);
  }
  const Variant &variant() const { return held; }

  /// Whether it is a bool, an integer or a float that is known at compile time.
  bool isNumber() const { return is<bool>() || is<Integer>() || is<double>(); }
  /// A bool counts as an integer, and both count as floats.
  std::optional<Integer> asInteger() const;
  std::optional<double> asFloat() const;
  const std::string *asString() const;
  const Record *asRecord() const;

  /// What it costs to look at all of it.
  std::size_t weight() const;
  /// As Python's `str` gives it.
  std::string str() const;
  /// As Python's `repr` gives it, but a string has no escapes.
  std::string repr() const;
  /// For messages: "the integer 3", "a run-time i32", "a block f32[8, 64]".
  std::string describe() const;

  /// Null unless it is a member of an enum. To all but comparisons, a member is its value.
  std::shared_ptr<const Member> member;

private:
  Variant held;
};

struct Member {
  std::string enumeration; ///< No two enums have the same.
  bool isValue;            ///< As one of an `IntEnum` is, which equals those of other such enums.
  Value value;             ///< Its attribute of that name.
  std::string name;        ///< Likewise.
};

using Values = SmallVector<Value, 4>;

/// A value made of others. They are immutable, and all share one representation so that comparing,
/// hashing and carrying them through a loop are each written once.
struct Record {
  /// Each kind lists its items.
  enum class Kind : std::uint8_t {
    Tuple,        ///< elements...; a list is a tuple too, and so is a named tuple
    Bytes,        ///< integers...
    Dict,         ///< pairs...
    Slice,        ///< start, stop, step
    Range,        ///< start, stop, step
    StaticRange,  ///< start, stop, step
    Method,       ///< function, self
    BlockType,    ///< element type, shape
    PointerType,  ///< element type, address space, whether it is const; unless a `Type` can be it
    UnusableType, ///< name; one of Triton's that no tensor here can have
    BlockPointer, ///< base, shape, strides, offsets, block shape
    Descriptor,   ///< base, shape, strides, block shape, what a load gives outside the shape
    Config,       ///< constants, number of warps, number of stages
    Import,       ///< scope, name; a global of another file that hasn't been looked up yet
    Object,       ///< fields...; an instance of a class that is no named tuple
    Closure,      ///< a lambda's function, its frame, the variables that it has kept, its defaults
    Ellipsis,
  };

  Kind kind;
  std::vector<Value> items;
  std::size_t weight = 1;
  std::size_t depth = 1;
  ClassRef type; ///< Of an object or a named tuple.
  /// Records that stand for one Python object at different times share it.
  std::uint64_t identity = 0;
};

/// A number that is never 0, and never the same.
std::uint64_t newIdentity();
Value makeRecord(Record::Kind kind, ArrayRef<Value> items, ClassRef type = nullptr);
/// The same Python object as `record`, with other items.
Value withItems(const Value &record, ArrayRef<Value> items);
inline Value makeTuple(ArrayRef<Value> items) { return makeRecord(Record::Kind::Tuple, items); }
Value makeShapeTuple(ArrayRef<int64_t> shape);
/// The inverse of `makeShapeTuple`.
Shape sizesOf(const Value &tuple);
/// A later pair replaces an earlier one with the same key.
Value makeDict(ArrayRef<Value> pairs);

/// Throws the error of an `Unknown`, and returns any other value.
Value known(Value value);

/// The items of `value` if it is a record of this kind, or else null.
const std::vector<Value> *itemsOf(const Value &value, Record::Kind kind = Record::Kind::Tuple);
/// Each pair is a tuple of a key and a value. Fails if `dict` is something else.
ArrayRef<Value> pairsOf(const Value &dict);
/// Null if the dict has no such key.
const Value *findInDict(const Value &dict, const Value &key);

/// Whether both are members, and not of one enum.
bool areOfDifferentEnums(const Value &a, const Value &b);
/// Whether their enums make them unequal, whatever their values are.
bool areUnequalMembers(const Value &a, const Value &b);
/// Python's `==` on compile-time values, but a member equals its value. Tensors are equal if they
/// are the very same value.
bool areEqual(const Value &a, const Value &b);
/// Whether two values differ at most in which tensors they hold, of equal types and shapes.
bool haveSameType(const Value &a, const Value &b);
/// Replaces each item that isn't itself a record, in order.
Value mapLeaves(const Value &value, llvm::function_ref<Value(const Value &)> map);
/// The tensors in a value, in order.
SmallVector<Tensor> tensorsOf(const Value &value);
SmallVector<mlir::Value> handlesOf(ArrayRef<Tensor> tensors);

[[noreturn]] void rejectOperands(Operator op, ArrayRef<Value> operands, StringRef advice = "");

/// "[8, 64]"
std::string formatShape(ArrayRef<int64_t> shape);

} // namespace nereid::frontend

#endif // NEREID_FRONTEND_INTERPRETER_VALUE_H
