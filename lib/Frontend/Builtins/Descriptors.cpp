// Tensor descriptors. One is only a record of scalars, and each access through it becomes a masked
// access through a block of pointers.

#include "Builtins/Descriptors.h"

#include "Emit/BlockBuilder.h"
#include "nereid/Dialect/BlockOps.h"
#include "nereid/TensorDescriptor.h"

#include "mlir/IR/Matchers.h"

namespace nereid::frontend {
namespace {

/// The items of a descriptor's record.
struct DescriptorParts {
  StridedArray array;
  Shape blockShape;
  Tensor padding;

  Type elementType() const { return array.base.type.dtype; }
  MaskedPointers select(BlockBuilder &builder, ArrayRef<Tensor> indices) const {
    return selectElements(builder, array, indices,
                          llvm::to_vector(llvm::seq(int64_t(blockShape.size()))));
  }
};

/// The descriptor that is the first argument.
DescriptorParts descriptorOf(Call &call) {
  const std::vector<Value> *items = itemsOf(call[0], Record::Kind::Descriptor);
  if (!items)
    call.reject(0, "a tensor descriptor");
  return {arrayOf(*items), sizesOf((*items)[3]), *items->back().getIf<Tensor>()};
}

/// The block at the offsets that are argument `i`.
MaskedPointers blockAt(Call &call, size_t i) {
  DescriptorParts descriptor = descriptorOf(call);
  ArrayRef<Value> offsets = perAxis(call, i, descriptor.blockShape.size());
  return descriptor.select(call.builder(),
                           windowIndices(call.builder(), offsets, descriptor.blockShape));
}

/// The rows that argument `i` lists, each from the column that the next argument gives.
MaskedPointers rowsAt(Call &call, size_t i) {
  BlockBuilder &builder = call.builder();
  DescriptorParts descriptor = descriptorOf(call);
  if (descriptor.blockShape.size() != 2 || descriptor.blockShape[0] != 1)
    fail(call.builtin.name + " needs a block shape of one row, such as [1, 64], not " +
         formatShape(descriptor.blockShape));
  const auto *rows = call[i].getIf<Tensor>();
  if (!rows || !rows->type.isInteger() || rows->shape().size() != 1)
    call.reject(i, "a block of integers with one axis");
  if (!BlockBuilder::typeOf(call.operand(i + 1)).isInteger() || call.tensor(i + 1).size() != 1)
    call.reject(i + 1, "an integer scalar");
  Tensor columns = windowIndices(builder, call[i + 1], descriptor.blockShape[1]).front();
  return descriptor.select(builder, {builder.convert(*rows, DType::I64), columns});
}

/// Argument `i` in the elements' type. A block of another shape is far more likely a wrong
/// `block_shape` than a wish to broadcast.
mlir::Value valuesToWrite(Call &call, size_t i, const MaskedPointers &access) {
  const auto *block = call[i].getIf<Tensor>();
  if (!block || block->shape() != access.pointers.shape())
    call.reject(i, "a block of shape " + formatShape(access.pointers.shape()));
  return perPointer(call, i, access.pointers, access.pointee());
}

Value readElements(Call &call, const MaskedPointers &access) {
  BlockBuilder &builder = call.builder();
  Tensor padding = descriptorOf(call).padding;
  ArrayRef<int64_t> shape = access.pointers.shape();
  bool isZero = mlir::matchPattern(padding.handle, mlir::m_Zero()) ||
                mlir::matchPattern(padding.handle, mlir::m_PosZeroFloat());
  mlir::Value other = isZero ? nullptr : builder.broadcastTo(padding, shape).handle;
  return Tensor{builder.create<ir::LoadOp>(builder.irType(access.pointee(), shape),
                                           access.pointers.handle, access.mask, other,
                                           ir::Cache::None, ir::Eviction::Normal,
                                           /*isVolatile=*/false),
                access.pointee()};
}

Value writeElements(Call &call, const MaskedPointers &access, size_t i) {
  call.builder().create<ir::StoreOp>(access.pointers.handle, valuesToWrite(call, i, access),
                                     access.mask, ir::Cache::None, ir::Eviction::Normal);
  return None();
}

Value loadBlock(Call &call) { return readElements(call, blockAt(call, 1)); }
Value storeBlock(Call &call) { return writeElements(call, blockAt(call, 1), 2); }
Value gatherRows(Call &call) { return readElements(call, rowsAt(call, 1)); }
Value scatterRows(Call &call) { return writeElements(call, rowsAt(call, 2), 1); }

/// Like the hardware's reductions through a descriptor, it is relaxed and gives nothing back.
template <ir::AtomicKind kind, ir::AtomicKind unsignedKind = kind>
Value updateBlock(Call &call) {
  using enum ir::AtomicKind;
  MaskedPointers access = blockAt(call, 1);
  Type type = access.pointee();
  bool takesFloats = kind == Add || kind == Max || kind == Min;
  if (type.isFloat() ? !takesFloats || type.isFloat8() : type.bits() < 32)
    fail(call.builtin.name + " doesn't work on elements of type " + type.str());
  mlir::Value values = valuesToWrite(call, 2, access);
  call.builder().create<ir::AtomicOp>(
      values.getType(), type.isUnsigned() ? unsignedKind : kind, ir::Ordering::Relaxed,
      ir::MemoryScope::Device, access.pointers.handle, values, /*expected=*/nullptr, access.mask,
      /*implicit=*/false);
  return None();
}

Value describeArray(Call &call) {
  constexpr size_t kMaxRank = TensorDescriptor::kMaxRank;
  Tensor base = baseArgument(call, 0);
  Shape blockShape = call.integers(3);
  if (blockShape.empty() || blockShape.size() > kMaxRank)
    call.reject(3, "of length 1 to " + Twine(kMaxRank));
  StridedArray array{base, perAxis(call, 1, blockShape.size()),
                     perAxis(call, 2, blockShape.size())};
  // A last stride that only the launch knows counts like any other, so the result is right anyway.
  if (array.strides.back().asInteger().value_or(1) != 1)
    fail("the last stride of a tensor descriptor must be 1, not " + array.strides.back().str());
  bool padsWithNaN = call.choice(4, false, {{"zero", false}, {"nan", true}});
  if (padsWithNaN && !isFloat(base.type.dtype))
    call.reject(4, "'zero' for integers");
  return makeDescriptor(call.builder(), array, blockShape, padsWithNaN);
}

Value blockTypeOf(Call &call) {
  DescriptorParts descriptor = descriptorOf(call);
  return makeRecord(Record::Kind::BlockType,
                    {descriptor.elementType(), makeShapeTuple(descriptor.blockShape)});
}

/// Triton's sizes are i32. Here one that may not fit is an i64.
Type typeOfSize(const Value &size) {
  Type narrow = DType::I32;
  if (std::optional<Integer> known = size.asInteger())
    return narrow.holds(*known) ? narrow : DType::I64;
  return narrow.holds(BlockBuilder::typeOf(size).highest()) ? narrow : DType::I64;
}

} // namespace

Value makeDescriptor(BlockBuilder &builder, const StridedArray &array, ArrayRef<int64_t> blockShape,
                     bool padsWithNaN) {
  BlockBuilder::checkShape(blockShape);
  Values shape;
  for (const Value &size : array.shape)
    shape.push_back(toScalar(builder, size, typeOfSize(size)));
  // As a run-time value, so that one variable can hold descriptors that pad differently.
  double padding = padsWithNaN ? std::numeric_limits<double>::quiet_NaN() : 0;
  return makeRecord(Record::Kind::Descriptor,
                    {array.base, makeTuple(shape), toWideTuple(builder, array.strides),
                     makeShapeTuple(blockShape), builder.convert(padding, array.base.type.dtype)});
}

void addDescriptorBuiltins(Table &table) {
  using enum ir::AtomicKind;
  table.add("tl.make_tensor_descriptor(base, shape, strides, block_shape, padding_option='zero')",
            describeArray, "Describes a strided array that is accessed in blocks of one shape.");
  table.add("tl.load_tensor_descriptor(desc, offsets)", loadBlock,
            "Reads the block at `offsets`. Outside the array it gives the padding.");
  table.add("tl.store_tensor_descriptor(desc, offsets, value)", storeBlock,
            "Writes the block at `offsets`, as far as it is inside the array.");
  table.add("tl.tensor_descriptor(*args)", [](Call &) -> Value {
    fail("tl.tensor_descriptor is only a type; call tl.make_tensor_descriptor");
  });

  table.add("tensor_descriptor.load(self, offsets)", loadBlock);
  table.add("tensor_descriptor.store(self, offsets, value)", storeBlock);
  table.add("tensor_descriptor.gather(self, x_offsets, y_offset)", gatherRows);
  table.add("tensor_descriptor.scatter(self, value, x_offsets, y_offset)", scatterRows);
  table.add("tensor_descriptor.atomic_add(self, offsets, value)", updateBlock<Add>);
  table.add("tensor_descriptor.atomic_and(self, offsets, value)", updateBlock<And>);
  table.add("tensor_descriptor.atomic_or(self, offsets, value)", updateBlock<Or>);
  table.add("tensor_descriptor.atomic_xor(self, offsets, value)", updateBlock<Xor>);
  table.add("tensor_descriptor.atomic_max(self, offsets, value)", updateBlock<Max, UMax>);
  table.add("tensor_descriptor.atomic_min(self, offsets, value)", updateBlock<Min, UMin>);

  table.add("tensor_descriptor.shape",
            [](Call &c) { return makeTuple(descriptorOf(c).array.shape); });
  table.add("tensor_descriptor.strides",
            [](Call &c) { return makeTuple(descriptorOf(c).array.strides); });
  table.add("tensor_descriptor.block_shape",
            [](Call &c) { return makeShapeTuple(descriptorOf(c).blockShape); });
  table.add("tensor_descriptor.block_type", blockTypeOf);
  table.add("tensor_descriptor.dtype",
            [](Call &c) -> Value { return descriptorOf(c).elementType(); });
}

} // namespace nereid::frontend
