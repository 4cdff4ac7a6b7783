// Subscripts of blocks.

#include "Emit/BlockBuilder.h"
#include "nereid/Dialect/BlockOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

namespace nereid::frontend {
namespace {

/// Evenly spaced places on an axis.
struct Cut {
  int64_t start = 0, step = 1, length = 1;
};

/// Cuts a formula, such as offsets, pointers or a mask, by cutting the ranges that it is made of.
/// Nothing moves then, and what is known of its strides survives:
///
///     (p + tl.arange(0, 64))[32:]    is    p + (tl.arange(0, 32) + 32)
class FormulaCutter {
public:
  FormulaCutter(BlockBuilder &builder, Cut cut) : builder(builder), cut(cut) {}

  /// Null if the block holds data.
  mlir::Value of(mlir::Value block, unsigned axis) {
    if (auto found = done.find({block, axis}); found != done.end())
      return found->second;
    if (!block.getDefiningOp() || depth == kNesting.most)
      return {};
    Nested nested(depth, kNesting);
    mlir::Value result = rebuild(block, axis);
    return done[{block, axis}] = result;
  }

private:
  mlir::Value rebuild(mlir::Value block, unsigned axis) {
    mlir::Operation *op = block.getDefiningOp();
    auto whole = llvm::cast<mlir::RankedTensorType>(block.getType());
    Shape shape(whole.getShape());
    shape[axis] = cut.length;
    auto copyOn = [&](ArrayRef<mlir::Value> operands) -> mlir::Value {
      if (llvm::is_contained(operands, nullptr))
        return {};
      mlir::Operation *copy = builder.clone(*op);
      copy->setOperands(operands);
      copy->getResult(0).setType(whole.clone(shape));
      return copy->getResult(0);
    };

    if (mlir::SplatElementsAttr uniform; mlir::matchPattern(op, mlir::m_Constant(&uniform)))
      return builder.create<mlir::arith::ConstantOp>(uniform.resizeSplat(whole.clone(shape)));
    if (llvm::isa<ir::ArangeOp>(op)) {
      Tensor steps = builder.binary(Operator::Mul, builder.arange(cut.length), cut.step);
      return builder.binary(Operator::Add, steps, cut.start).handle;
    }
    if (llvm::isa<ir::SplatOp>(op))
      return copyOn(op->getOperand(0));
    // What it promises needn't hold for a part.
    if (llvm::isa<ir::HintOp>(op))
      return of(op->getOperand(0), axis);
    if (auto view = llvm::dyn_cast<ir::BroadcastOp>(op)) {
      bool repeats = view.getSource().getType().getDimSize(axis) == 1;
      return copyOn(repeats ? view.getSource() : of(view.getSource(), axis));
    }
    if (auto view = llvm::dyn_cast<ir::TransposeOp>(op))
      return copyOn(of(view.getSource(), view.getOrder()[axis]));
    if (auto view = llvm::dyn_cast<ir::ReshapeOp>(op)) {
      mlir::RankedTensorType source = view.getSource().getType();
      for (unsigned same = 0; same < source.getRank(); ++same)
        if (ir::bitsOfAxis(source, same) == ir::bitsOfAxis(whole, axis))
          return copyOn(of(view.getSource(), same));
      return {};
    }
    if (!op->hasTrait<mlir::OpTrait::Elementwise>() || op->getNumResults() != 1 ||
        !mlir::isMemoryEffectFree(op))
      return {};
    return copyOn(llvm::map_to_vector(op->getOperands(), [&](mlir::Value operand) {
      return llvm::isa<mlir::RankedTensorType>(operand.getType()) ? of(operand, axis) : operand;
    }));
  }

  BlockBuilder &builder;
  Cut cut;
  llvm::DenseMap<std::pair<mlir::Value, unsigned>, mlir::Value> done;
  size_t depth = 0;
};

Tensor applyCut(BlockBuilder &b, Tensor block, unsigned axis, Cut cut) {
  Shape shape(block.shape());
  if (cut.length == 1)
    cut.step = 1;
  if (std::exchange(shape[axis], cut.length) == cut.length && cut.step == 1)
    return block;
  mlir::Value part = FormulaCutter(b, cut).of(block.handle, axis);
  if (!part)
    part = b.create<ir::SliceOp>(b.irType(block.type, shape), block.handle, axis,
                                 uint32_t(cut.start), uint32_t(cut.step));
  return {part, block.type, block.isLogical};
}

/// A bound or an index, counted from the start of an axis. It must be from `least` to `most`.
int64_t placeOnAxis(const Value &given, int64_t size, int64_t least, int64_t most) {
  const auto *integer = given.getIf<Integer>();
  if (!integer)
    fail("a block can be indexed only with constexpr integers, slices of those, None and '...', "
         "not with " +
         given.describe() + (given.is<Tensor>() ? "; use tl.gather or a mask" : ""));
  Integer place = *integer < 0 ? *integer + size : *integer;
  if (place < least || place > most)
    fail("the index " + given.str() + " is out of range for an axis of size " + Twine(size));
  return int64_t(place);
}

Cut cutOfSlice(ArrayRef<Value> bounds, int64_t size) {
  const auto *given = bounds[2].getIf<Integer>();
  if (given ? *given == 0 : !bounds[2].is<None>())
    fail("the step of a slice must be a constexpr integer other than zero, not " +
         bounds[2].describe());
  int64_t step = given ? int64_t(std::clamp<Integer>(*given, -size, size)) : 1;
  int64_t low = step > 0 ? 0 : -1, high = low + size;
  auto place = [&](const Value &bound, int64_t absent) {
    return bound.is<None>() ? absent : std::min(placeOnAxis(bound, size, low, size), high);
  };
  int64_t start = place(bounds[0], step > 0 ? low : high);
  int64_t stop = place(bounds[1], step > 0 ? high : low);
  int64_t length = std::max<int64_t>(0, (stop - start + step - (step > 0 ? 1 : -1)) / step);
  if (!llvm::isPowerOf2_64(length))
    fail("each size of a block must be a power of two, and this slice has " + Twine(length) +
         " elements");
  return {start, step, length};
}

} // namespace

Tensor BlockBuilder::subscript(Tensor tensor, ArrayRef<Value> parts) {
  auto isEllipsis = [](const Value &part) { return itemsOf(part, Record::Kind::Ellipsis); };
  if (llvm::count_if(parts, isEllipsis) > 1)
    fail("a subscript can have only one '...'");
  auto takesAxis = [&](const Value &part) { return !part.is<None>() && !isEllipsis(part); };
  Value whole = makeRecord(Record::Kind::Slice, {None(), None(), None()});
  Shape sizes(tensor.shape()), shape;
  SmallVector<std::pair<unsigned, Cut>> cuts;
  size_t axis = 0;
  for (auto [i, part] : llvm::enumerate(parts)) {
    if (part.is<None>()) {
      shape.push_back(1);
    } else if (isEllipsis(part)) {
      while (axis + llvm::count_if(parts.drop_front(i), takesAxis) < sizes.size())
        shape.push_back(sizes[axis++]);
    } else if (axis == sizes.size()) {
      if (!areEqual(part, whole)) // Triton lets a ':' too many pass.
        fail("there are too many indices for " + Value(tensor).describe());
    } else if (const std::vector<Value> *bounds = itemsOf(part, Record::Kind::Slice)) {
      shape.push_back(cuts.emplace_back(axis, cutOfSlice(*bounds, sizes[axis])).second.length);
      ++axis;
    } else {
      cuts.emplace_back(axis, Cut{placeOnAxis(part, sizes[axis], 0, sizes[axis] - 1)});
      ++axis;
    }
  }
  shape.append(sizes.begin() + axis, sizes.end());
  // The cut that leaves the least goes first, so that the others have less to move.
  std::ranges::sort(cuts, {}, [&](const auto &cut) {
    return std::pair(-sizes[cut.first] / cut.second.length, cut.first);
  });
  for (auto [along, cut] : cuts)
    tensor = applyCut(*this, tensor, along, cut);
  return reshape(tensor, shape);
}

} // namespace nereid::frontend
