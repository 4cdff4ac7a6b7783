// Values as text: as Python prints them, and as messages describe them.

#include "Builtins/Builtin.h"
#include "Interpreter/Class.h"
#include "Interpreter/Types.h"
#include "nereid/Support/Constants.h"

#include "llvm/ADT/StringExtras.h"

namespace nereid::frontend {

static std::string formatInteger(Integer integer) {
  llvm::APInt wide(128, {uint64_t(integer), uint64_t(integer >> 64)});
  return llvm::toString(wide, 10, /*Signed=*/true);
}

std::string formatShape(ArrayRef<int64_t> shape) {
  return "[" + llvm::join(llvm::map_range(shape, llvm::itostr), ", ") + "]";
}

static StringRef nameOf(Record::Kind kind) {
  static constexpr std::array kNames = {
      "tuple",  "bytes object", "dict",         "slice",  "range",         "static_range",
      "method", "block type",   "pointer type", "type",   "block pointer", "tensor descriptor",
      "Config", "import",       "object",       "lambda", "'...'"};
  return kNames[size_t(kind)];
}

static std::string formatInstance(const Class &type, ArrayRef<Value> items) {
  if (const Class::Attribute *text = type.find(kObjectText))
    return text->value.str();
  SmallVector<std::string> fields;
  for (auto [field, item] : llvm::zip(type.fields, items))
    fields.push_back(field.name + "=" + item.repr());
  return type.name() + "(" + llvm::join(fields, ", ") + ")";
}

std::string Value::str() const {
  if (is<None>())
    return "None";
  if (const auto *flag = getIf<bool>())
    return Constant(*flag).str();
  if (const auto *integer = getIf<Integer>())
    return formatInteger(*integer);
  if (const auto *real = getIf<double>())
    return Constant(*real).str();
  if (const std::string *text = asString())
    return *text;
  if (isType(*this))
    return tritonNameOf(*this);
  if (const auto *tensor = getIf<Tensor>())
    return tritonNameOf(tensor->type) + formatShape(tensor->shape());
  if (const auto *module = getIf<LanguageModule>())
    return module->prefix.str();
  if (const auto *builtin = getIf<const Builtin *>())
    return (*builtin)->name.str();
  if (const auto *definition = getIf<const Definition *>())
    return (*definition)->syntax->name.str();
  if (const auto *type = getIf<ClassRef>())
    return (*type)->name();
  const Record *record = asRecord();
  if (!record)
    return "<object>";
  if (record->type)
    return formatInstance(*record->type, record->items);
  if (record->kind == Record::Kind::Closure)
    return record->items.front().str();
  auto items = llvm::map_range(record->items, [](const Value &item) { return item.repr(); });
  bool isTuple = record->kind == Record::Kind::Tuple;
  return (isTuple ? "" : nameOf(record->kind).str()) + "(" + llvm::join(items, ", ") +
         (isTuple && record->items.size() == 1 ? ",)" : ")");
}

std::string Value::repr() const {
  if (isScalarType(*this))
    return "triton.language." + sourceNameOf(*this);
  return is<String>() ? "'" + str() + "'" : str();
}

std::string Value::describe() const {
  if (const auto *tensor = getIf<Tensor>()) {
    if (tensor->shape().empty())
      return "a run-time " + tensor->type.str();
    return "a block " + tensor->type.str() + formatShape(tensor->shape());
  }
  if (itemsOf(*this, Record::Kind::UnusableType))
    return "the type " + str();
  if (const std::vector<Value> *parts = itemsOf(*this, Record::Kind::Descriptor))
    return "a tensor descriptor of " + parts->back().getIf<Tensor>()->type.str() +
           formatShape(sizesOf((*parts)[3]));
  if (classOf(*this))
    return str();
  if (is<ClassRef>())
    return "the class " + str();
  if (const Record *record = asRecord()) {
    std::string name = "a " + nameOf(record->kind).str();
    return itemsOf(*this) ? name + " of length " + std::to_string(record->items.size()) : name;
  }
  if (const auto *type = getIf<Type>())
    return "the type " + type->str();
  if (is<String>())
    return "the string '" + str() + "'";
  if (is<Integer>() || is<double>())
    return (is<Integer>() ? "the integer " : "the float ") + str();
  if (is<LanguageModule>())
    return "the module " + str();
  if (is<const Definition *>())
    return "the function '" + str() + "'";
  return is<Unknown>() || is<const Scope *>() ? "a host object" : str();
}

void rejectOperands(Operator op, ArrayRef<Value> operands, StringRef advice) {
  auto described = llvm::map_range(operands, [](const Value &value) { return value.describe(); });
  fail("'" + spellingOf(op) + "' can't be applied to " + llvm::join(described, " and ") + advice);
}

} // namespace nereid::frontend
