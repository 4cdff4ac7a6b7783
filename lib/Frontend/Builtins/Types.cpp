// Making types, a tensor's type, and casts.

#include "Interpreter/Types.h"
#include "Builtins/Builtin.h"
#include "Emit/BlockBuilder.h"

namespace nereid::frontend {

static Value typeByName(Call &call) {
  for (const Value &type : scalarTypes())
    if (tritonNameOf(type) == call.string(0))
      return type;
  call.reject(0, "the name of a type");
}

static Value integerType(Call &call) {
  using enum DType;
  for (Type type : {Bool, I8, I16, I32, I64, U8, U16, U32, U64})
    if (type.bits() == call.integer(0) && (type == Bool || type.isSigned() == call.flag(1)))
      return type;
  call.reject(0, "1, 8, 16, 32 or 64");
}

static Value pointerType(Call &call) {
  int space = call[1].is<None>() ? 1 : int(call.integer(1, INT16_MIN, INT16_MAX));
  return makePointerType({call.anyType(0), space, call.flag(2)});
}

static Value blockType(Call &call) {
  return makeRecord(Record::Kind::BlockType,
                    {scalarOf(call.anyType(0)), makeShapeTuple(call.integers(1))});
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

void addTypeBuiltins(Table &table) {
  for (const Value &type : scalarTypes())
    table.define("tl." + sourceNameOf(type), type);
  table.define("tl.pi32_t", Type(DType::I32, /*isPointer=*/true));
  table.add("tl.dtype(name)", typeByName);
  table.add("tl.get_int_dtype(bitwidth, signed)", integerType);
  table.add("tl.pointer_type(element_ty, address_space=1, const=False)", pointerType);
  table.add("tl.block_type(element_ty, shape)", blockType);
  table.add("tl.constexpr(value)", [](Call &call) { return call[0]; });
  table.add("tl._unwrap_if_constexpr(o)", [](Call &call) { return call[0]; });
  table.define("tl.CONSTEXPR_0", 0);
  table.add("tl.const(*args, **kwargs)", refuse);
  table.add("tl.tensor(*args, **kwargs)", refuse);

  table.add("tl.cast(input, dtype, fp_downcast_rounding=None, bitcast=False)", cast,
            "Converts each element, or with `bitcast` keeps its bits.");
  table.add(
      "tl.to_tensor(x)", [](Call &call) -> Value { return call.tensor(0); },
      "A number as a run-time value.");
  table.add("tensor.to(self, dtype, fp_downcast_rounding=None, bitcast=False)", cast);
  table.add("tensor.dtype", dtypeOf);
  table.add("tensor.type", fullTypeOf);
}

} // namespace nereid::frontend
