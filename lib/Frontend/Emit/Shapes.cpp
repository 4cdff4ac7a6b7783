// Locations, types and changes of shape.

#include "Emit/BlockBuilder.h"
#include "nereid/Dialect/BlockOps.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/MapVector.h"

namespace nereid::frontend {

static_assert(kBlockElements.most == ir::kMaxBlockElements);

mlir::Location BlockBuilder::location() {
  if (position != locatedPosition) {
    if (position.source != locatedPosition.source)
      file = ir.getStringAttr(position.source->file);
    located = mlir::FileLineColLoc::get(file, position.line, position.column);
    locatedPosition = position;
  }
  return located;
}

static mlir::Type numberType(mlir::Builder &builder, Type type) {
  switch (type.dtype) {
  case DType::F8E4M3:
    return builder.getType<mlir::Float8E4M3FNType>();
  case DType::F8E5M2:
    return builder.getType<mlir::Float8E5M2Type>();
  case DType::F16:
    return builder.getF16Type();
  case DType::BF16:
    return builder.getBF16Type();
  case DType::F32:
    return builder.getF32Type();
  case DType::F64:
    return builder.getF64Type();
  default:
    return builder.getIntegerType(type.bits());
  }
}

mlir::Type BlockBuilder::irType(Type type, ArrayRef<int64_t> shape) {
  mlir::Type element = numberType(ir, type.dtype);
  if (type.isPointer)
    element = ir::PointerType::get(element);
  return shape.empty() ? element : mlir::RankedTensorType::get(shape, element);
}

void BlockBuilder::checkShape(ArrayRef<int64_t> shape) {
  kBlockRank.check(shape.size());
  size_t elements = 1;
  for (int64_t size : shape) {
    if (size <= 0 || !llvm::isPowerOf2_64(size))
      fail("each size of a block must be a power of two, and " + Twine(size) + " isn't");
    kBlockElements.check(size);
    kBlockElements.check(elements *= size);
  }
}

Shape BlockBuilder::commonShape(ArrayRef<Value> values) {
  Shape common;
  for (const Value &value : values) {
    const auto *tensor = value.getIf<Tensor>();
    if (!tensor)
      continue;
    ArrayRef<int64_t> shape = tensor->shape();
    Shape merged(std::max(shape.size(), common.size()) - common.size(), 1);
    merged.append(common);
    for (auto [size, other] : llvm::zip(llvm::reverse(merged), llvm::reverse(shape))) {
      if (size != other && size != 1 && other != 1)
        fail("the shapes " + formatShape(common) + " and " + formatShape(shape) +
             " can't be broadcast together");
      size = std::max(size, other);
    }
    common = std::move(merged);
  }
  checkShape(common);
  return common;
}

Tensor BlockBuilder::broadcastTo(Tensor tensor, ArrayRef<int64_t> shape) {
  ArrayRef<int64_t> from = tensor.shape();
  if (from == shape)
    return tensor;
  auto stretches = [](int64_t size, int64_t to) { return size == 1 || size == to; };
  if (from.size() > shape.size() ||
      !std::ranges::equal(from, shape.take_back(from.size()), stretches))
    fail("the shape " + formatShape(from) + " can't be broadcast to " + formatShape(shape));
  checkShape(shape);
  mlir::Type result = irType(tensor.type, shape);
  if (from.empty())
    return {create<ir::SplatOp>(result, tensor.handle), tensor.type, tensor.isLogical};
  Shape padded(shape.size() - from.size(), 1);
  padded.append(from.begin(), from.end());
  tensor = reshape(tensor, padded);
  if (tensor.shape() == shape)
    return tensor;
  return {create<ir::BroadcastOp>(result, tensor.handle), tensor.type, tensor.isLogical};
}

Tensor BlockBuilder::reshape(Tensor tensor, ArrayRef<int64_t> shape) {
  if (tensor.shape() == shape)
    return tensor;
  checkShape(shape);
  if (mlir::ShapedType::getNumElements(shape) != tensor.size())
    fail("the shape " + formatShape(tensor.shape()) + " can't be reshaped to " +
         formatShape(shape) + ", which has another number of elements");
  if (tensor.shape().empty())
    return broadcastTo(tensor, shape);
  if (!shape.empty())
    return {create<ir::ReshapeOp>(irType(tensor.type, shape), tensor.handle), tensor.type,
            tensor.isLogical};

  // A reduction is the way from a block to a scalar. With one element it combines nothing.
  auto reduce = create<ir::ReduceOp>(reshape(tensor, {1}).handle, 0);
  mlir::OpBuilder::InsertionGuard guard(ir);
  mlir::Type element = irType(tensor.type);
  mlir::Block *body =
      ir.createBlock(&reduce.getCombiner(), {}, {element, element}, {location(), location()});
  create<ir::YieldOp>(body->getArgument(0));
  return {reduce.getResult(0), tensor.type};
}

Tensor BlockBuilder::transpose(Tensor tensor, ArrayRef<int64_t> order) {
  auto axes = llvm::seq<int64_t>(int64_t(tensor.shape().size()));
  if (!std::is_permutation(order.begin(), order.end(), axes.begin(), axes.end()))
    fail(formatShape(order) + " isn't a permutation of the axes of " + Value(tensor).describe());
  if (llvm::is_sorted(order))
    return tensor;
  Shape shape;
  for (int64_t axis : order)
    shape.push_back(tensor.shape()[axis]);
  return {create<ir::TransposeOp>(irType(tensor.type, shape), tensor.handle,
                                  SmallVector<int32_t>(order)),
          tensor.type, tensor.isLogical};
}

SmallVector<mlir::Value>
BlockBuilder::passCaptures(mlir::Block &function, mlir::Value source,
                           llvm::function_ref<mlir::Value(mlir::Type)> addArgument) {
  llvm::MapVector<mlir::Value, SmallVector<mlir::OpOperand *>> captured;
  function.walk([&](mlir::Operation *op) {
    for (mlir::OpOperand &use : op->getOpOperands())
      if (!function.getParent()->isAncestor(use.get().getParentRegion()) &&
          !mlir::matchPattern(use.get(), mlir::m_Constant()))
        captured[use.get()].push_back(&use);
  });
  SmallVector<mlir::Value> blocks;
  for (auto &[scalar, uses] : captured) {
    blocks.push_back(create<ir::SplatOp>(ir::like(source.getType(), scalar.getType()), scalar));
    mlir::Value argument = addArgument(scalar.getType());
    for (mlir::OpOperand *use : uses)
      use->set(argument);
  }
  return blocks;
}

Tensor BlockBuilder::arange(int64_t size) {
  checkShape(size);
  return {create<ir::ArangeOp>(irType(DType::I32, size)), DType::I32};
}

} // namespace nereid::frontend
