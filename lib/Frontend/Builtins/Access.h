// What the built-ins that reach memory share.

#ifndef NEREID_FRONTEND_BUILTINS_ACCESS_H
#define NEREID_FRONTEND_BUILTINS_ACCESS_H

#include "Builtins/Builtin.h"

namespace nereid::frontend {

/// Pointers and their mask, in one shape.
struct MaskedPointers {
  Tensor pointers;
  mlir::Value mask;

  Type pointee() const { return pointers.type.dtype; }
};

/// An argument that is a pointer or a block of them.
Tensor pointerArgument(Call &call, std::size_t i);
/// An argument that is one pointer, to the first element of an array.
Tensor baseArgument(Call &call, std::size_t i);
/// An argument in the shape of the pointers and in the given type.
mlir::Value perPointer(Call &call, std::size_t i, Tensor pointers, Type type);
/// An argument that has an integer scalar for each axis of a block.
ArrayRef<Value> perAxis(Call &call, std::size_t i, std::size_t rank);

/// An integer, or a tensor of just one, as a scalar of `type`.
Tensor toScalar(BlockBuilder &builder, const Value &integer, Type type = DType::I64);
/// A tuple of an i64 for each of the integers.
Value toWideTuple(BlockBuilder &builder, ArrayRef<Value> integers);

/// Elements in memory, as a block pointer or a tensor descriptor describes them.
struct StridedArray {
  Tensor base;
  ArrayRef<Value> shape, strides;
};

/// The array of a block pointer or a descriptor, from the items of its record.
StridedArray arrayOf(ArrayRef<Value> items);

/// For each axis, `offset + arange(size)`.
SmallVector<Tensor> windowIndices(BlockBuilder &builder, ArrayRef<Value> offsets,
                                  ArrayRef<int64_t> blockShape);

/// The elements at all combinations of `indices`, which has an i64 block of rank 1 for each axis.
/// For two axes that are both `checked`:
///
///     pointers = base + i[:, None] * strides[0] + j[None, :] * strides[1]
///     mask     = (0 <= i < shape[0])[:, None] & (0 <= j < shape[1])[None, :]
///
/// Nothing else says that an access is a tile of an array, so the form must stay this plain.
MaskedPointers selectElements(BlockBuilder &builder, const StridedArray &array,
                              ArrayRef<Tensor> indices, ArrayRef<int64_t> checked);

} // namespace nereid::frontend

#endif // NEREID_FRONTEND_BUILTINS_ACCESS_H
