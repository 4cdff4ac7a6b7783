// Reductions and scans with a given combiner. The prelude builds `sum`, `max` and the rest on them.

#include "Builtins/Builtin.h"
#include "Emit/BlockBuilder.h"
#include "nereid/Dialect/BlockOps.h"
#include "nereid/Dialect/Rewriting.h"

namespace nereid::frontend {

/// The first argument: one tensor, or a tuple of tensors of one shape.
static SmallVector<Tensor> sourcesOf(Call &call) {
  SmallVector<Tensor> sources;
  for (const Value &item : call.items(0)) {
    const auto *tensor = item.getIf<Tensor>();
    if (!tensor || (!sources.empty() && tensor->shape() != sources[0].shape()))
      call.reject(0, "a block, or a tuple of blocks of one shape", item);
    sources.push_back(*tensor);
  }
  if (sources.empty())
    call.reject(0, "at least one block");
  return sources;
}

static void emitCombiner(Call &call, mlir::Region &region, ArrayRef<Tensor> sources) {
  BlockBuilder &builder = call.builder();
  mlir::OpBuilder::InsertionGuard guard(builder.ir);
  mlir::Block *body = builder.ir.createBlock(&region);
  Values elements;
  for (Tensor source : llvm::concat<const Tensor>(sources, sources))
    elements.push_back(
        Tensor{body->addArgument(builder.irType(source.type), builder.location()), source.type});

  Value result = builder.materialize(call.interpreter.call(call[2], {elements}));
  Value wanted = makeTuple(ArrayRef(elements).take_front(sources.size()));
  Value given = makeTuple(itemsOf(result) ? ArrayRef(*itemsOf(result)) : result);
  if (!haveSameType(given, wanted))
    fail("the combiner must return what it combines, " + wanted.str() + ", not " + given.str());
  builder.create<ir::YieldOp>(handlesOf(tensorsOf(given)));
  // A helper may have made a block only to ask for its type.
  ir::eraseDeadOps(region.getParentOp());
  if (!ir::isFitToCombine(*body))
    fail("a combiner must work on scalars alone, and can't access memory or print");
}

/// Emits an op that `make` creates from its sources, and its combiner. What that reads from around
/// it becomes further sources, which it passes on as they are.
static mlir::Operation *
emitCombining(Call &call, ArrayRef<Tensor> sources,
              llvm::function_ref<mlir::Operation *(mlir::ValueRange)> make) {
  SmallVector<mlir::Value> handles = handlesOf(sources);
  mlir::Operation *draft = make(handles);
  emitCombiner(call, draft->getRegion(0), sources);
  mlir::Block &body = draft->getRegion(0).front();
  mlir::Operation *yield = body.getTerminator();
  handles.append(call.builder().passCaptures(body, handles.front(), [&](mlir::Type type) {
    body.addArgument(type, draft->getLoc());
    mlir::Value first = body.insertArgument(yield->getNumOperands(), type, draft->getLoc());
    yield->insertOperands(yield->getNumOperands(), first);
    return first;
  }));
  if (handles.size() == sources.size())
    return draft;
  mlir::Operation *op = make(handles);
  op->getRegion(0).takeBody(draft->getRegion(0));
  draft->erase();
  return op;
}

/// The results in the form of the first argument.
static Value resultsOf(Call &call, mlir::Operation *op, ArrayRef<Tensor> sources,
                       ArrayRef<int64_t> shape) {
  Values results;
  for (auto [handle, source] : llvm::zip(op->getResults(), sources))
    results.push_back(call.builder().reshape({handle, source.type}, shape));
  return itemsOf(call[0]) ? makeRecord(Record::Kind::Tuple, results, call[0].asRecord()->type)
                          : results[0];
}

static Value reduce(Call &call) {
  BlockBuilder &builder = call.builder();
  SmallVector<Tensor> sources = sourcesOf(call);
  Shape shape(sources[0].shape());
  bool keepsAxes = call.flag(3);
  unsigned axis = call[1].is<None>() ? 0 : call.axis(1, std::max<size_t>(shape.size(), 1));
  if (call[1].is<None>() || shape.empty()) {
    for (Tensor &source : sources)
      source = builder.reshape(source, source.size());
    shape.assign(keepsAxes ? shape.size() : 0, 1);
  } else if (keepsAxes) {
    shape[axis] = 1;
  } else {
    shape.erase(shape.begin() + axis);
  }
  mlir::Operation *op = emitCombining(call, sources, [&](mlir::ValueRange handles) {
    return builder.create<ir::ReduceOp>(handles, axis);
  });
  return resultsOf(call, op, sources, shape);
}

static Value scan(Call &call) {
  SmallVector<Tensor> sources = sourcesOf(call);
  ArrayRef<int64_t> shape = sources[0].shape();
  if (shape.empty())
    call.reject(0, "a block");
  mlir::Operation *op = emitCombining(call, sources, [&](mlir::ValueRange handles) {
    return call.builder().create<ir::ScanOp>(handles.getTypes(), handles,
                                             call.axis(1, shape.size()), call.flag(3));
  });
  return resultsOf(call, op, sources, shape);
}

static Value histogram(Call &call) {
  BlockBuilder &builder = call.builder();
  Tensor values = call.block(0);
  int64_t bins = call.integer(1);
  BlockBuilder::checkShape(bins);
  if (!values.type.isInteger())
    call.reject(0, "a block of integers");
  // Narrowing must not bring a value into range.
  if (values.type.bits() == 64)
    values = builder.select(builder.binary(Operator::Lt, builder.convert(values, DType::U64), bins),
                            values, bins);
  values = builder.convert(values, DType::I32);
  if (!call[2].is<None>())
    values =
        builder.select(builder.convert(call.operand(2), DType::Bool, values.shape()), values, -1);
  return Tensor{builder.create<ir::HistogramOp>(builder.irType(DType::I32, bins), values.handle),
                DType::I32};
}

void addReductionBuiltins(Table &table) {
  table.add("tl.reduce(input, axis, combine_fn, keep_dims=False)", reduce,
            "Combines a block, or a tuple of blocks, with an associative @jit function or lambda.");
  table.add("tl.associative_scan(input, axis, combine_fn, reverse=False)", scan,
            "Like `reduce`, but keeps the result for each prefix.");
  table.add("tl.histogram(input, num_bins, mask=None)", histogram,
            "How often each of the integers below `num_bins` occurs.");
}

} // namespace nereid::frontend
