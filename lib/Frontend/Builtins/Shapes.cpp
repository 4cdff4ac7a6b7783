// The grid, making blocks, and rearranging their elements.

#include "Builtins/Builtin.h"
#include "Emit/BlockBuilder.h"
#include "nereid/Dialect/BlockOps.h"

namespace nereid::frontend {

template <typename Op>
static Value gridQuery(Call &call) {
  return Tensor{call.builder().create<Op>(uint32_t(call.integer(0, 0, 2))), DType::I32};
}

static Value arange(Call &call) {
  int64_t start = call.integer(0, INT32_MIN, INT32_MAX);
  int64_t end = call.integer(1, INT32_MIN, int64_t(INT32_MAX) + 1);
  if (end <= start)
    call.reject(1, "greater than 'start'");
  Tensor range = call.builder().arange(end - start);
  return start == 0 ? range : call.builder().binary(Operator::Add, range, start);
}

static Value full(Call &call) {
  BlockBuilder &builder = call.builder();
  Value value = call.operand(1);
  if (const auto *tensor = value.getIf<Tensor>()) {
    if (tensor->size() != 1)
      call.reject(1, "a scalar");
    value = builder.reshape(*tensor, {});
  }
  return builder.convert(value, call.type(2), call.integers(0));
}

static Value zeros(Call &call) { return call.builder().convert(0, call.type(1), call.integers(0)); }

static Value broadcast(Call &call) {
  Shape shape = BlockBuilder::commonShape(call.arguments);
  return makeTuple({call.builder().broadcastTo(call.tensor(0), shape),
                    call.builder().broadcastTo(call.tensor(1), shape)});
}

static Value broadcastTo(Call &call) {
  return call.builder().broadcastTo(call.tensor(0), call.integers(1));
}

static Value reshape(Call &call) {
  return call.builder().reshape(call.tensor(0), call.integers(1));
}

static Value expandDims(Call &call) {
  Tensor input = call.tensor(0);
  Shape axes = call.integers(1);
  auto rank = int64_t(input.shape().size() + axes.size());
  Shape shape(rank, 0);
  for (int64_t axis : axes)
    if (axis < -rank || axis >= rank || std::exchange(shape[(axis + rank) % rank], 1) != 0)
      call.reject(1, "distinct axes from " + Twine(-rank) + " to " + Twine(rank - 1), axis);
  ArrayRef<int64_t> rest = input.shape();
  for (int64_t &size : shape)
    size = size != 0 ? size : rest.consume_front();
  return call.builder().reshape(input, shape);
}

static Value permute(Call &call) {
  return call.builder().transpose(call.tensor(0), call.integers(1));
}

static Value swapLastAxes(Call &call) {
  size_t rank = call.tensor(0).shape().size();
  if (rank < 2)
    call.reject(0, "a block with at least two axes");
  Shape order = llvm::to_vector<4>(llvm::seq(int64_t(rank)));
  std::swap(order[rank - 1], order[rank - 2]);
  return call.builder().transpose(call.tensor(0), order);
}

static Value join(Call &call) {
  BlockBuilder &builder = call.builder();
  if (BlockBuilder::typeOf(call.operand(0)) != BlockBuilder::typeOf(call.operand(1)))
    call.reject(1, "of the first operand's type, " + BlockBuilder::typeOf(call[0]).str());
  Shape shape = BlockBuilder::commonShape(call.arguments);
  Shape half = shape.empty() ? Shape{1} : shape;
  Tensor first = builder.broadcastTo(call.tensor(0), half);
  Tensor second = builder.broadcastTo(call.tensor(1), half);
  half.push_back(2);
  shape.push_back(2);
  BlockBuilder::checkShape(half);
  auto pairs =
      builder.create<ir::JoinOp>(builder.irType(first.type, half), first.handle, second.handle);
  return builder.reshape({pairs, first.type}, shape);
}

static Value split(Call &call) {
  BlockBuilder &builder = call.builder();
  Tensor pairs = call.block(0);
  if (pairs.shape().back() != 2)
    call.reject(0, "a block whose last axis has size 2");
  ArrayRef<int64_t> shape = pairs.shape().drop_back();
  if (shape.empty())
    pairs = builder.reshape(pairs, {1, 2});
  mlir::Type half = builder.irType(pairs.type, pairs.shape().drop_back());
  auto halves = builder.create<ir::SplitOp>(half, half, pairs.handle);
  return makeTuple({builder.reshape({halves.getFirst(), pairs.type}, shape),
                    builder.reshape({halves.getSecond(), pairs.type}, shape)});
}

static Value gather(Call &call) {
  BlockBuilder &builder = call.builder();
  Tensor source = call.block(0);
  Tensor indices = call.block(1);
  unsigned axis = call.axis(2, source.shape().size());
  Shape fitting(source.shape());
  if (indices.shape().size() == fitting.size())
    fitting[axis] = indices.shape()[axis];
  if (!indices.type.isInteger() || indices.shape() != ArrayRef(fitting))
    call.reject(1, "integers in the shape of 'src' on every axis but " + Twine(axis));
  return Tensor{builder.create<ir::GatherOp>(builder.irType(source.type, fitting), source.handle,
                                             builder.convert(indices, DType::I32).handle, axis),
                source.type};
}

template <auto setPromise>
static Value hint(Call &call) {
  const auto *tensor = call.operand(0).getIf<Tensor>();
  Shape sizes = call.integers(1);
  if (!tensor)
    return call[0];
  if (sizes.size() != std::max<size_t>(tensor->shape().size(), 1))
    call.reject(1, "one integer for each axis of " + call[0].describe());
  for (int64_t &size : sizes) {
    if (size <= 0)
      call.reject(1, "positive", size);
    size &= -size; // The promise holds for its largest divisor that is a power of two.
  }
  auto op = call.builder().create<ir::HintOp>(tensor->handle, nullptr, nullptr, nullptr);
  (op.*setPromise)(ArrayRef(sizes));
  return Tensor{op, tensor->type};
}

void addShapeBuiltins(Table &table) {
  table.add("tl.program_id(axis)", gridQuery<ir::ProgramIdOp>,
            "This program's index on one axis of the grid.");
  table.add("tl.num_programs(axis)", gridQuery<ir::NumProgramsOp>, "The grid's size on one axis.");
  table.add("tl.arange(start, end)", arange,
            "The i32 values from `start` up to `end`. Their count is a power of two.");
  table.add("tl.full(shape, value, dtype)", full, "A block with one value throughout.");
  table.add("tl.zeros(shape, dtype)", zeros, "A block of zeros.");
  table.add("tl.broadcast(input, other)", broadcast,
            "Both blocks, repeated to their common shape.");
  table.add("tl.broadcast_to(input, *shape)", broadcastTo, "Repeats the axes of size one.");
  table.add("tl.expand_dims(input, axis)", expandDims, "Inserts axes of size one.");
  table.add("tl.reshape(input, *shape, can_reorder=False)", reshape,
            "The same elements, in row-major order, under another shape.");
  table.add("tl.view(input, *shape)", reshape, "Like `reshape`.");
  table.add(
      "tl.item(input)", [](Call &c) -> Value { return c.builder().reshape(c.tensor(0), {}); },
      "The one element of a block, as a scalar.");
  table.add("tl.permute(input, *dims)", permute, "Reorders the axes.");
  table.add(
      "tl.trans(input, *dims)", [](Call &c) { return c.flag(1) ? permute(c) : swapLastAxes(c); },
      "Like `permute`. Without `dims` it swaps the last two axes.");
  table.add("tl.join(a, b)", join, "Pairs two blocks along a new last axis of size two.");
  table.add("tl.split(a)", split, "The inverse of `join`.");
  table.add("tl.gather(src, index, axis)", gather,
            "Picks the elements of `src` that `index` names along one axis.");
  table.add("tl.multiple_of(input, values)", hint<&ir::HintOp::setDivisibility>,
            "Promises that each contiguous run starts at a multiple of `values`.");
  table.add("tl.max_contiguous(input, values)", hint<&ir::HintOp::setContiguity>,
            "Promises that each group of `values` elements counts up by one.");
  table.add("tl.max_constancy(input, values)", hint<&ir::HintOp::setConstancy>,
            "Promises that each group of `values` elements is equal.");
  table.add(
      "tl.assume(cond)", [](Call &) { return Value(); },
      "Promises that a condition holds. It is ignored.");
  table.add("tensor.T", swapLastAxes);
  table.add("tensor.shape", [](Call &call) { return makeShapeTuple(call.tensor(0).shape()); });
  table.add("tensor.numel", [](Call &call) -> Value { return call.tensor(0).size(); });
  table.define("tl.TRITON_MAX_TENSOR_NUMEL", kBlockElements.most);
}

} // namespace nereid::frontend
