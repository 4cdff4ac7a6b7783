#include "Interpreter/Types.h"

#include "llvm/ADT/StringExtras.h"

namespace nereid::frontend {

bool isScalarType(const Value &value) {
  const auto *type = value.getIf<Type>();
  return type ? !type->isPointer : itemsOf(value, Record::Kind::UnusableType) != nullptr;
}

bool isPointerType(const Value &value) { return pointerPartsOf(value).has_value(); }
bool isBlockType(const Value &value) { return itemsOf(value, Record::Kind::BlockType); }

bool isType(const Value &value) {
  return isScalarType(value) || isPointerType(value) || isBlockType(value);
}

Values scalarTypes() {
  Values types;
  for (int number = 0; number <= int(DType::F64); ++number)
    types.push_back(Type(DType(number)));
  for (std::string name : {"fp8e4b8", "fp8e4b15", "fp8e5b16", "void"})
    types.push_back(makeRecord(Record::Kind::UnusableType, Value(name)));
  return types;
}

Value makePointerType(const PointerParts &parts) {
  const auto *element = parts.element.getIf<Type>();
  if (!element || element->isPointer)
    return makeRecord(Record::Kind::PointerType,
                      {parts.element, parts.addressSpace, parts.isConst});
  Type type(element->dtype, /*isPointer=*/true);
  type.addressSpace = parts.addressSpace;
  type.isConst = parts.isConst;
  return type;
}

std::optional<PointerParts> pointerPartsOf(const Value &type) {
  if (const auto *plain = type.getIf<Type>(); plain && plain->isPointer)
    return PointerParts{Type(plain->dtype), plain->addressSpace, plain->isConst};
  if (const std::vector<Value> *items = itemsOf(type, Record::Kind::PointerType))
    return PointerParts{items->front(), int(*(*items)[1].asInteger()),
                        areEqual(items->back(), true)};
  return std::nullopt;
}

Value scalarOf(const Value &type) {
  const std::vector<Value> *block = itemsOf(type, Record::Kind::BlockType);
  return block ? block->front() : type;
}

Type elementsOfType(const Value &type) {
  if (const auto *plain = type.getIf<Type>())
    return *plain;
  if (isBlockType(type))
    return elementsOfType(scalarOf(type));
  std::optional<PointerParts> pointer = pointerPartsOf(type);
  if (!pointer)
    fail("tl." + sourceNameOf(type) + " isn't supported");
  Type pointee = elementsOfType(pointer->element);
  if (pointee.isPointer)
    fail("pointers to pointers aren't supported; load an i64 and cast it");
  pointer->element = pointee;
  return elementsOfType(makePointerType(*pointer));
}

std::string tritonNameOf(const Value &type) {
  if (std::optional<PointerParts> pointer = pointerPartsOf(type))
    return (pointer->isConst ? "const_pointer<" : "pointer<") + pointer->element.str() + ">";
  if (const std::vector<Value> *block = itemsOf(type, Record::Kind::BlockType)) {
    auto sizes = llvm::map_range(*itemsOf(block->back()),
                                 [](const Value &size) { return "'" + size.str() + "'"; });
    return "<[" + llvm::join(sizes, ", ") + "], " + block->front().str() + ">";
  }
  const auto *plain = type.getIf<Type>();
  if (!plain)
    return type.asRecord()->items.front().str();
  if (plain->isFloat8())
    return *plain == DType::F8E4M3 ? "fp8e4nv" : "fp8e5";
  bool isInt = plain->isSigned() || *plain == DType::Bool;
  const char *family = *plain == DType::BF16 ? "bf"
                       : plain->isFloat()    ? "fp"
                       : isInt               ? "int"
                                             : "uint";
  return family + std::to_string(plain->bits());
}

std::string sourceNameOf(const Value &type) {
  std::string name = tritonNameOf(type);
  return name.starts_with("fp")   ? "float" + name.substr(2)
         : name.starts_with("bf") ? "bfloat" + name.substr(2)
                                  : name;
}

} // namespace nereid::frontend
