// What can be asked of a type. python/nereid/_types.py gives the same answers on the host.
//
// A row's prefix says which types have the attribute in Triton, and so what `hasattr` finds. Others
// answer too where they can: `x.type.primitive_bitwidth` is that of a block's elements.

#include "Builtins/Builtin.h"
#include "Interpreter/Types.h"

#include "llvm/ADT/StringExtras.h"

namespace nereid::frontend {
namespace {

struct FloatFormat {
  StringRef name;
  int mantissaBits, exponentBias;
};

constexpr FloatFormat kFloatFormats[] = {
    {"fp8e4b15", 3, 15}, {"fp8e4nv", 3, 7},   {"fp8e4b8", 3, 8},
    {"fp8e5", 2, 15},    {"fp8e5b16", 2, 16}, {"fp16", 10, 15},
    {"bf16", 7, 127},    {"fp32", 23, 127},   {"fp64", 52, 1023}};

const FloatFormat *formatOf(const Value &type) {
  std::string name = tritonNameOf(type);
  const auto *found = llvm::find_if(kFloatFormats, [&](auto row) { return row.name == name; });
  return found == std::end(kFloatFormats) ? nullptr : found;
}

template <bool (Type::*test)() const>
bool isTypeThat(const Value &type) {
  return type.is<Type>() && (type.getIf<Type>()->*test)();
}

bool isFloatType(const Value &type) { return formatOf(type); }
/// As in Triton, that holds for pointers and blocks too.
bool mentionsFloat8(const Value &type) { return StringRef(tritonNameOf(type)).contains("fp8"); }
bool isStandardFloat(const Value &type) { return isFloatType(type) && !mentionsFloat8(type); }

constexpr std::pair<StringRef, bool (*)(const Value &)> kTypeClasses[] = {
    {"dtype", isType},
    {"scalar_type", isScalarType},
    {"integer_type", isTypeThat<&Type::isInteger>},
    {"float_type", isFloatType},
    {"pointer_type", isPointerType},
    {"block_type", isBlockType}};

template <bool (*test)(const Value &)>
Value ask(Call &call) {
  return test(call.anyType(0));
}

/// `is_fp16` and its like.
Value hasOwnName(Call &call) { return call.builtin.name == "dtype.is_" + call.anyType(0).str(); }

int bitsOfType(Call &call) {
  Value type = scalarOf(call.anyType(0));
  if (const auto *plain = type.getIf<Type>())
    return int(plain->bits());
  return isPointerType(type) ? 64 : isFloatType(type) ? 8 : 0;
}

Type integerOf(Call &call) {
  if (!isTypeThat<&Type::isInteger>(scalarOf(call.anyType(0))))
    call.reject(0, "an integer type");
  return call.type(0);
}

const FloatFormat &floatOf(Call &call) {
  const FloatFormat *format = formatOf(scalarOf(call.anyType(0)));
  if (!format)
    call.reject(0, "a float type");
  return *format;
}

PointerParts pointerOf(Call &call) {
  std::optional<PointerParts> parts = pointerPartsOf(scalarOf(call.anyType(0)));
  if (!parts)
    call.reject(0, "a pointer type");
  return *parts;
}

Value elementType(Call &call) {
  std::optional<PointerParts> pointer = pointerPartsOf(call.anyType(0));
  return pointer ? pointer->element : scalarOf(call[0]);
}

Value shapeOfType(Call &call) {
  return isBlockType(call.anyType(0)) ? call[0].asRecord()->items.back() : makeTuple({});
}

Integer countElements(Call &call) {
  return *call.interpreter.call(resolvePath("math.prod"), {{shapeOfType(call)}}).asInteger();
}

Value withElementType(Call &call) {
  return isBlockType(call.anyType(0))
             ? makeRecord(Record::Kind::BlockType, {scalarOf(call.anyType(1)), shapeOfType(call)})
             : call.anyType(1);
}

std::string mangle(const Value &type) {
  if (std::optional<PointerParts> pointer = pointerPartsOf(type))
    return "P" + mangle(pointer->element);
  if (const std::vector<Value> *block = itemsOf(type, Record::Kind::BlockType)) {
    auto sizes = llvm::map_range(*itemsOf(block->back()), [](const Value &n) { return n.str(); });
    return mangle(block->front()) + "S" + llvm::join(sizes, "_") + "S";
  }
  if (const auto *plain = type.getIf<Type>(); plain && plain->isInteger())
    return (plain->isSigned() ? "i" : "u") + std::to_string(plain->bits());
  return isFloatType(type) ? type.str() : "V";
}

Value kindOfType(Call &call) {
  if (isFloatType(call.anyType(0)))
    return resolvePath("tl.dtype.KIND.FLOATING");
  return resolvePath(integerOf(call).bits() == 1 ? "tl.dtype.KIND.BOOLEAN"
                                                 : "tl.dtype.KIND.INTEGRAL");
}

Value signednessOf(Call &call) {
  return resolvePath(integerOf(call).isSigned() ? "tl.dtype.SIGNEDNESS.SIGNED"
                                                : "tl.dtype.SIGNEDNESS.UNSIGNED");
}

Value namesType(Call &call) {
  return llvm::any_of(scalarTypes(),
                      [&](const Value &type) { return areEqual(type.str(), call[0]); });
}

void defineEnum(Table &table, StringRef path, ArrayRef<StringRef> names) {
  table.define(path, LanguageModule{path});
  for (auto [number, name] : llvm::enumerate(names)) {
    Value value = number;
    value.member = std::make_shared<const Member>(path.str(), /*isValue=*/false, value, name.str());
    table.define((path + "." + name).str(), value);
  }
}

Value namesOfTypes(bool (*test)(const Value &)) {
  Values names;
  for (const Value &type : scalarTypes())
    if (test(type))
      names.push_back(type.str());
  return makeTuple(names);
}

} // namespace

std::optional<Value> findTypeAttribute(const Value &type, StringRef name, bool ofAnyClass) {
  for (auto [prefix, holds] : kTypeClasses)
    if (ofAnyClass || holds(type))
      if (std::optional<Value> attribute = findMember({prefix}, name))
        return attribute;
  return std::nullopt;
}

void addTypeAttributes(Table &table) {
  defineEnum(table, "dtype.KIND", {"BOOLEAN", "INTEGRAL", "FLOATING"});
  defineEnum(table, "dtype.SIGNEDNESS", {"SIGNED", "UNSIGNED"});
  Values floats;
  for (const FloatFormat &format : kFloatFormats)
    floats.push_back(format.name.str());
  table.define("dtype.FP_TYPES", makeTuple(floats));
  table.define("dtype.STANDARD_FP_TYPES", namesOfTypes(isStandardFloat));
  table.define("dtype.SINT_TYPES", namesOfTypes(isTypeThat<&Type::isSigned>));
  table.define("dtype.UINT_TYPES", namesOfTypes(isTypeThat<&Type::isUnsigned>));
  table.define("dtype.OTHER_TYPES", makeTuple(Value(std::string("void"))));
  table.add("dtype.is_dtype(type_str)", namesType);

  table.add("dtype.name", [](Call &c) -> Value { return c.anyType(0).str(); });
  table.add("dtype.cache_key_part", [](Call &c) -> Value { return c.anyType(0).str(); });
  table.add("dtype.codegen_name(self)",
            [](Call &c) -> Value { return sourceNameOf(c.anyType(0)); });
  table.add("dtype.mangle(self)", [](Call &c) -> Value { return mangle(c.anyType(0)); });
  table.add("dtype.kind(self)", kindOfType);
  table.add("dtype.scalar", [](Call &c) { return scalarOf(c.anyType(0)); });
  table.add("dtype.with_element_ty(self, element_ty)", withElementType);
  table.add("dtype.get_int_max_value(self)",
            [](Call &c) -> Value { return integerOf(c).highest(); });
  table.add("dtype.get_int_min_value(self)",
            [](Call &c) -> Value { return integerOf(c).lowest(); });

  table.add("dtype.is_block(self)", ask<isBlockType>);
  table.add("dtype.is_ptr(self)", ask<isPointerType>);
  table.add("dtype.is_const(self)",
            [](Call &c) -> Value { return isPointerType(c.anyType(0)) && pointerOf(c).isConst; });
  table.add("dtype.is_int(self)", ask<isTypeThat<&Type::isInteger>>);
  table.add("dtype.is_int_signed(self)", ask<isTypeThat<&Type::isSigned>>);
  table.add("dtype.is_int_unsigned(self)", ask<isTypeThat<&Type::isUnsigned>>);
  table.add("dtype.is_floating(self)", ask<isFloatType>);
  table.add("dtype.is_standard_floating(self)", ask<isStandardFloat>);
  table.add("dtype.is_fp8(self)", ask<mentionsFloat8>);
  for (const Value &type : scalarTypes())
    table.add(table.keep("dtype.is_" + type.str() + "(self)"), hasOwnName);
  table.define("dtype.is_bool", table.members.lookup("dtype.is_int1"));

  table.add("scalar_type.primitive_bitwidth", [](Call &c) -> Value { return bitsOfType(c); });
  table.add("scalar_type.itemsize", [](Call &c) -> Value { return bitsOfType(c) / 8; });
  table.add("integer_type.int_bitwidth", [](Call &c) -> Value { return integerOf(c).bits(); });
  table.add("integer_type.int_signedness", signednessOf);
  table.add("float_type.fp_mantissa_width",
            [](Call &c) -> Value { return floatOf(c).mantissaBits; });
  table.add("float_type.exponent_bias", [](Call &c) -> Value { return floatOf(c).exponentBias; });
  table.add("pointer_type.element_ty", elementType);
  table.add("pointer_type.address_space",
            [](Call &c) -> Value { return pointerOf(c).addressSpace; });
  table.add("pointer_type.const", [](Call &c) -> Value { return pointerOf(c).isConst; });
  table.add("block_type.element_ty", elementType);
  table.add("block_type.shape", shapeOfType);
  table.add("block_type.get_block_shapes(self)", shapeOfType);
  table.add("block_type.numel", [](Call &c) -> Value { return countElements(c); });
  table.add("block_type.nbytes", [](Call &c) {
    return c.interpreter.binary(Operator::Mul, countElements(c), bitsOfType(c) / 8);
  });
}

} // namespace nereid::frontend
