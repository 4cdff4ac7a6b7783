// Types, the questions that can be asked of them, and casts.

#include "Builtins/Builtin.h"
#include "Emit/BlockBuilder.h"

namespace nereid::frontend {

using enum DType;

/// In the order of `DType`.
static constexpr std::array<llvm::StringLiteral, 15> kTypePaths = {
    "tl.int1",     "tl.int8",    "tl.int16",    "tl.int32",   "tl.int64",
    "tl.uint8",    "tl.uint16",  "tl.uint32",   "tl.uint64",  "tl.float8e4nv",
    "tl.float8e5", "tl.float16", "tl.bfloat16", "tl.float32", "tl.float64"};

static Value typeByName(Call &call) {
  for (size_t i = 0; i < kTypePaths.size(); ++i)
    if (Type(DType(i)).tritonName() == call.string(0))
      return Type(DType(i));
  call.reject(0, "the name of a type");
}

static Value integerType(Call &call) {
  for (Type type : {Bool, I8, I16, I32, I64, U8, U16, U32, U64})
    if (type.bits() == call.integer(0) && (type == Bool || type.isSigned() == call.flag(1)))
      return type;
  call.reject(0, "1, 8, 16, 32 or 64");
}

static Value pointerType(Call &call) {
  if (call.type(0).isPointer)
    fail("pointers to pointers aren't supported; load an i64 and cast it");
  return Type(call.type(0).dtype, /*isPointer=*/true);
}

static Value blockType(Call &call) {
  return makeRecord(Record::Kind::BlockType, {call.type(0), makeShapeTuple(call.integers(1))});
}

static const std::vector<Value> *asBlockType(Call &call) {
  return itemsOf(call[0], Record::Kind::BlockType);
}

static Value elementType(Call &call) {
  return asBlockType(call) ? call.type(0) : Type(call.type(0).dtype);
}

static Value dtypeOf(Call &call) {
  const std::vector<Value> *blockPointer = itemsOf(call[0], Record::Kind::BlockPointer);
  return BlockBuilder::typeOf(blockPointer ? blockPointer->front() : call[0]);
}

static Value fullTypeOf(Call &call) {
  const auto *tensor = call[0].getIf<Tensor>();
  if (!tensor || tensor->shape().empty())
    return dtypeOf(call);
  return makeRecord(Record::Kind::BlockType, {tensor->type, makeShapeTuple(tensor->shape())});
}

/// A float's bits of mantissa and of exponent.
static std::pair<unsigned, unsigned> floatFields(Call &call) {
  Type type = call.type(0);
  if (!type.isFloat())
    call.reject(0, "a float type");
  unsigned exponent = type == F8E4M3 ? 4 : type == F64 ? 11 : type == BF16 || type == F32 ? 8 : 5;
  return {type.bits() - exponent - 1, exponent};
}

static Type integer(Call &call) {
  if (!call.type(0).isInteger())
    call.reject(0, "an integer type");
  return call.type(0);
}

static Value cast(Call &call) {
  BlockBuilder &builder = call.builder();
  Type type = call.type(1);
  if (call.flag(3))
    return builder.bitcast(call.tensor(0), type);
  Type from = BlockBuilder::typeOf(call.operand(0));
  bool towardZero = call.choice(2, false, {{"rtne", false}, {"rtz", true}});
  bool narrows = from.isFloat() && type.isFloat() && type.bits() < from.bits();
  if (call.flag(2) && !narrows && from != type)
    fail("a rounding mode applies only to a cast to a narrower float, not from " + from.str() +
         " to " + type.str());
  return towardZero && narrows ? builder.truncateTowardZero(call.tensor(0), type)
                               : builder.convert(call[0], type);
}

template <DType... types>
static Value isOneOf(Call &call) {
  return ((call.type(0) == types) || ...);
}

template <bool (Type::*test)() const>
static Value satisfies(Call &call) {
  return (call.type(0).*test)();
}

void addTypeBuiltins(Table &table) {
  for (auto [i, path] : llvm::enumerate(kTypePaths))
    table.define(path, Type(DType(i)));
  table.define("tl.pi32_t", Type(I32, /*isPointer=*/true));
  table.add("tl.dtype(name)", typeByName);
  table.add("tl.get_int_dtype(bitwidth, signed)", integerType);
  table.add("tl.pointer_type(element_ty, address_space=1, const=False)", pointerType);
  table.add("tl.block_type(element_ty, shape)", blockType);
  table.add("tl.constexpr(value)", [](Call &call) { return call[0]; });
  table.add("tl.const(*args, **kwargs)", refuse);
  table.add("tl.tensor(*args, **kwargs)", refuse);

  table.add("tl.cast(input, dtype, fp_downcast_rounding=None, bitcast=False)", cast);
  table.add("tl.to_tensor(x)", [](Call &call) -> Value { return call.tensor(0); });
  table.add("tensor.to(self, dtype, fp_downcast_rounding=None, bitcast=False)", cast);
  table.add("tensor.dtype", dtypeOf);
  table.add("tensor.type", fullTypeOf);

  table.add("dtype.element_ty", elementType);
  table.add("dtype.scalar", [](Call &call) -> Value { return call.type(0); });
  table.add("dtype.shape",
            [](Call &c) { return asBlockType(c) ? asBlockType(c)->back() : makeTuple({}); });
  table.add("dtype.name", [](Call &call) -> Value { return call.type(0).tritonName(); });
  table.add("dtype.primitive_bitwidth", [](Call &call) -> Value { return call.type(0).bits(); });
  table.add("dtype.itemsize", [](Call &call) -> Value { return call.type(0).bits() / 8; });
  table.add("dtype.int_bitwidth", [](Call &call) -> Value { return integer(call).bits(); });
  table.add("dtype.get_int_max_value(self)", [](Call &c) -> Value { return integer(c).highest(); });
  table.add("dtype.get_int_min_value(self)", [](Call &c) -> Value { return integer(c).lowest(); });
  table.add("dtype.fp_mantissa_width", [](Call &c) -> Value { return floatFields(c).first; });
  table.add("dtype.exponent_bias",
            [](Call &c) -> Value { return (1 << (floatFields(c).second - 1)) - 1; });

  table.add("dtype.is_block(self)",
            [](Call &call) -> Value { return asBlockType(call) != nullptr; });
  table.add("dtype.is_ptr(self)", [](Call &call) -> Value { return call.type(0).isPointer; });
  table.add("dtype.is_int(self)", satisfies<&Type::isInteger>);
  table.add("dtype.is_int_signed(self)", satisfies<&Type::isSigned>);
  table.add("dtype.is_int_unsigned(self)", satisfies<&Type::isUnsigned>);
  table.add("dtype.is_floating(self)", satisfies<&Type::isFloat>);
  table.add("dtype.is_standard_floating(self)", isOneOf<F16, BF16, F32, F64>);
  table.add("dtype.is_bool(self)", isOneOf<Bool>);
  table.add("dtype.is_int1(self)", isOneOf<Bool>);
  table.add("dtype.is_int8(self)", isOneOf<I8>);
  table.add("dtype.is_int16(self)", isOneOf<I16>);
  table.add("dtype.is_int32(self)", isOneOf<I32>);
  table.add("dtype.is_int64(self)", isOneOf<I64>);
  table.add("dtype.is_uint8(self)", isOneOf<U8>);
  table.add("dtype.is_uint16(self)", isOneOf<U16>);
  table.add("dtype.is_uint32(self)", isOneOf<U32>);
  table.add("dtype.is_uint64(self)", isOneOf<U64>);
  table.add("dtype.is_fp8(self)", isOneOf<F8E4M3, F8E5M2>);
  table.add("dtype.is_fp8e4nv(self)", isOneOf<F8E4M3>);
  table.add("dtype.is_fp8e5(self)", isOneOf<F8E5M2>);
  table.add("dtype.is_fp8e4b8(self)", isOneOf<>);
  table.add("dtype.is_fp8e4b15(self)", isOneOf<>);
  table.add("dtype.is_fp8e5b16(self)", isOneOf<>);
  table.add("dtype.is_fp16(self)", isOneOf<F16>);
  table.add("dtype.is_bf16(self)", isOneOf<BF16>);
  table.add("dtype.is_fp32(self)", isOneOf<F32>);
  table.add("dtype.is_fp64(self)", isOneOf<F64>);
}

} // namespace nereid::frontend
