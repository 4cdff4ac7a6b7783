#include "Builtins/Access.h"

#include "Emit/BlockBuilder.h"

namespace nereid::frontend {

Tensor pointerArgument(Call &call, size_t i) {
  const auto *tensor = call[i].getIf<Tensor>();
  if (!tensor || !tensor->type.isPointer)
    call.reject(i, "a pointer");
  return *tensor;
}

Tensor baseArgument(Call &call, size_t i) {
  Tensor base = pointerArgument(call, i);
  if (!base.shape().empty())
    call.reject(i, "a scalar pointer");
  return base;
}

mlir::Value perPointer(Call &call, size_t i, Tensor pointers, Type type) {
  if (BlockBuilder::typeOf(call.operand(i)).isPointer && type.bits() != 64)
    call.reject(i, "a number");
  if (ArrayRef(BlockBuilder::commonShape({pointers, call[i]})) != pointers.shape())
    call.reject(i, pointers.shape().empty()
                       ? "a scalar, like the pointer"
                       : "broadcastable to the pointers' shape " + formatShape(pointers.shape()));
  return call.builder().convert(call[i], type, pointers.shape()).handle;
}

ArrayRef<Value> perAxis(Call &call, size_t i, size_t rank) {
  for (const Value &item : call.items(i)) {
    const auto *tensor = item.getIf<Tensor>();
    std::optional<Integer> known = item.asInteger();
    if (tensor ? !tensor->type.isInteger() || tensor->size() != 1 : !known)
      call.reject(i, "made of integer scalars", item);
    if (known && !Type(DType::I64).holds(*known))
      call.reject(i, "made of integers that fit an i64", item);
  }
  if (call.items(i).size() != rank)
    call.reject(i, "of length " + Twine(rank) + ", the block's rank");
  return call.items(i);
}

Tensor toScalar(BlockBuilder &builder, const Value &integer, Type type) {
  return builder.reshape(builder.convert(integer, type), {});
}

Value toWideTuple(BlockBuilder &builder, ArrayRef<Value> integers) {
  Values wide;
  for (const Value &integer : integers)
    wide.push_back(toScalar(builder, integer));
  return makeTuple(wide);
}

StridedArray arrayOf(ArrayRef<Value> items) {
  return {*items[0].getIf<Tensor>(), *itemsOf(items[1]), *itemsOf(items[2])};
}

SmallVector<Tensor> windowIndices(BlockBuilder &builder, ArrayRef<Value> offsets,
                                  ArrayRef<int64_t> blockShape) {
  SmallVector<Tensor> indices;
  for (auto [offset, size] : llvm::zip_equal(offsets, blockShape)) {
    Tensor start = toScalar(builder, offset);
    indices.push_back(builder.binary(Operator::Add, start, builder.arange(size)));
  }
  return indices;
}

MaskedPointers selectElements(BlockBuilder &builder, const StridedArray &array,
                              ArrayRef<Tensor> indices, ArrayRef<int64_t> checked) {
  using enum Operator;
  Tensor addresses = array.base;
  std::optional<Tensor> mask;
  for (auto [axis, row, size, stride] : llvm::enumerate(indices, array.shape, array.strides)) {
    Shape along(indices.size(), 1);
    along[axis] = row.size();
    Tensor index = builder.reshape(row, along);
    addresses = builder.binary(Add, addresses, builder.binary(Mul, index, stride));
    if (!llvm::is_contained(checked, int64_t(axis)))
      continue;
    Tensor inside = builder.binary(Ge, index, 0);
    inside = builder.binary(BitAnd, inside, builder.binary(Lt, index, toScalar(builder, size)));
    mask = mask ? builder.binary(BitAnd, *mask, inside) : inside;
  }
  return {addresses, mask ? builder.broadcastTo(*mask, addresses.shape()).handle : nullptr};
}

} // namespace nereid::frontend
