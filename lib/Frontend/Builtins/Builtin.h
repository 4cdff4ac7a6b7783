// The names that the language provides. A built-in is a row in its family's table and a function:
//
//     static Value programId(Call &call) {
//       return Tensor{call.builder().create<ir::ProgramIdOp>(call.integer(0, 0, 2)), DType::I32};
//     }
//     table.add("tl.program_id(axis)", programId, "This program's index on one axis.");
//
// The row is a Python signature. The function gets one value for each parameter, defaults filled
// in. What the language can express by itself is in prelude.py instead. The Python package's
// declarations are generated from these two.

#ifndef NEREID_FRONTEND_BUILTINS_BUILTIN_H
#define NEREID_FRONTEND_BUILTINS_BUILTIN_H

#include "Interpreter/Interpreter.h"

#include "llvm/ADT/StringMap.h"

namespace nereid::frontend {

struct Call;

struct Builtin {
  using Function = Value (*)(Call &);

  Builtin(StringRef row, Function function, StringRef docstring);

  /// A row without parentheses is an attribute, which is computed from its object.
  bool isProperty() const { return signature.empty(); }
  ArrayRef<ParameterSyntax> parameters() const;

  StringRef name; ///< With the prefix of its module or class: "tl.load", "dtype.is_int", "len".
  StringRef signature;
  Function function;
  StringRef docstring;

private:
  mutable std::once_flag once;
  mutable std::unique_ptr<SyntaxTree> syntax;
};

/// One call of a built-in. The accessors check an argument, and name it if it is wrong.
struct Call {
  Interpreter &interpreter;
  const Builtin &builtin;
  Values arguments;

  BlockBuilder &builder() const { return interpreter.builder(); }
  const Value &operator[](std::size_t i) const { return arguments[i]; }

  /// A number or a tensor.
  const Value &operand(std::size_t i) const;
  Tensor tensor(std::size_t i) const;
  /// A tensor with at least one axis.
  Tensor block(std::size_t i) const;
  /// A type that a tensor's elements can have. A block type stands for that of its elements.
  Type type(std::size_t i) const;
  const Value &anyType(std::size_t i) const;
  bool flag(std::size_t i) const;
  StringRef string(std::size_t i) const;
  int64_t integer(std::size_t i, int64_t lowest = INT64_MIN, int64_t highest = INT64_MAX) const;
  /// An axis of a block of this rank; a negative one counts from the end.
  unsigned axis(std::size_t i, std::size_t rank) const;
  /// The items of a tuple, or a lone item. For `*shape` it accepts both `f(2, 4)` and `f((2, 4))`.
  ArrayRef<Value> items(std::size_t i) const;
  /// `items` that are all integers.
  Shape integers(std::size_t i) const;

  /// The meaning of a string. None and "" mean `absent`.
  template <typename T>
  T choice(std::size_t i, T absent, std::initializer_list<std::pair<StringRef, T>> options) const {
    std::size_t index = choiceIndex(i, llvm::to_vector(llvm::make_first_range(options)));
    return index < options.size() ? options.begin()[index].second : absent;
  }

  /// "'axis' of tl.sum must be `wanted`, not a block f32[8]"
  [[noreturn]] void reject(std::size_t i, const Twine &wanted) const {
    reject(i, wanted, arguments[i]);
  }
  [[noreturn]] void reject(std::size_t i, const Twine &wanted, const Value &culprit) const;

private:
  std::size_t choiceIndex(std::size_t i, ArrayRef<StringRef> options) const;
};

/// All members of the language's modules and classes, by prefix and name.
class Table {
public:
  /// The texts must live as long as the process. A function of `tl` needs a docstring.
  void add(StringRef row, Builtin::Function function, StringRef docstring = "");
  StringRef keep(std::string text) { return texts.emplace_back(std::move(text)); }
  void define(StringRef path, Value value) { members[path] = std::move(value); }

  llvm::StringMap<Value> members;

private:
  std::deque<Builtin> builtins;
  std::deque<std::string> texts;
};

const Table &languageTable();

/// The function of a name that a kernel may mention and not call.
[[noreturn]] Value refuse(Call &call);

void addClassBuiltins(Table &table);
void addDebugBuiltins(Table &table);
void addDescriptorBuiltins(Table &table);
void addForeignBuiltins(Table &table);
void addHostBuiltins(Table &table);
void addLibdeviceBuiltins(Table &table);
void addMachineBuiltins(Table &table);
void addMathBuiltins(Table &table);
void addMemoryBuiltins(Table &table);
void addProductBuiltins(Table &table);
void addPythonBuiltins(Table &table);
void addReductionBuiltins(Table &table);
void addShapeBuiltins(Table &table);
void addTypeAttributes(Table &table);
void addTypeBuiltins(Table &table);

/// A member of a module. The module with the empty prefix holds Python's own built-ins.
std::optional<Value> findMember(LanguageModule module, StringRef name);
/// The module that has the attributes of `object`: itself, or that of the class `tl.dtype`.
std::optional<LanguageModule> moduleOf(const Value &object);
/// An attribute that this type has in Triton or, if `ofAnyClass`, that some type has.
std::optional<Value> findTypeAttribute(const Value &type, StringRef name, bool ofAnyClass);
/// What `object.name` calls, with the object as its first argument.
std::optional<Value> findMethod(const Value &object, StringRef name);
/// Whether importing a dotted path means the language, whatever files there are.
bool isLanguageImport(StringRef path);
/// What a dotted path such as "triton.language.exp" names. It is `Unknown` outside the language.
Value resolvePath(StringRef path);

/// Whether an annotation, which may be null, means `tl.constexpr`.
bool isConstexprAnnotation(const Expression *annotation, const Scope &scope);
/// What a name or a chain of attributes refers to, if that is a part of the language.
Value resolveStatically(const Expression &expression, const Scope &scope);
bool isBuiltin(const Value &value, StringRef name);

const Scope &emptyScope();

} // namespace nereid::frontend

#endif // NEREID_FRONTEND_BUILTINS_BUILTIN_H
