// A user's own code for each element: inline assembly, and scalar functions.

#include "Builtins/Builtin.h"
#include "Emit/BlockBuilder.h"
#include "Interpreter/Types.h"
#include "nereid/Dialect/BlockOps.h"
#include "nereid/Dialect/Rewriting.h"

namespace nereid::frontend {

/// More would be no use, and each place in a pack costs compile time.
static constexpr int kMaxPack = 256;

/// Numbers and tensors, each with its own type, in their common shape.
static SmallVector<Tensor> broadcastItems(Call &call, size_t i, ArrayRef<Value> items) {
  for (const Value &item : items)
    if (!item.isNumber() && !item.is<Tensor>())
      call.reject(i, "numbers or tensors", item);
  Shape shape = BlockBuilder::commonShape(items);
  return llvm::map_to_vector(items, [&](const Value &item) {
    return call.builder().broadcastTo(call.builder().toTensor(item), shape);
  });
}

static SmallVector<mlir::Type> toIrTypes(Call &call, ArrayRef<Type> types,
                                         ArrayRef<int64_t> shape) {
  return llvm::map_to_vector(types, [&](Type type) { return call.builder().irType(type, shape); });
}

static Value toResults(mlir::Operation *op, ArrayRef<Type> types, bool asTuple) {
  Values results;
  for (auto [handle, type] : llvm::zip_equal(op->getResults(), types))
    results.push_back(Tensor{handle, type});
  return asTuple ? makeTuple(results) : results.front();
}

static Value inlineAssembly(Call &call) {
  SmallVector<Tensor> arguments = broadcastItems(call, 2, call.items(2));
  SmallVector<Type> types;
  for (const Value &type : call.items(3)) {
    if (!isType(type))
      call.reject(3, "a type, or a tuple of types", type);
    types.push_back(elementsOfType(type));
  }
  auto pack = unsigned(call.integer(5, 1, kMaxPack));
  SmallVector<mlir::Value> handles = handlesOf(arguments);
  SmallVector<mlir::Type> results =
      toIrTypes(call, types, arguments.empty() ? ArrayRef<int64_t>() : arguments[0].shape());
  std::string flaw = ir::flawOfAssembly(call.string(0), call.string(1), pack,
                                        mlir::ValueRange(handles).getTypes(), results);
  if (!flaw.empty())
    fail("in tl.inline_asm_elementwise: " + flaw);
  auto op = call.builder().create<ir::AssemblyOp>(results, call.string(0), call.string(1), handles,
                                                  pack, call.flag(4));
  if (!llvm::all_of(op.getImmediates(), ir::isConstantThroughout))
    fail("in tl.inline_asm_elementwise: the argument for an immediate must be a constexpr");
  return toResults(op, types, itemsOf(call[3]));
}

/// The type of each result, from what the function returns: a pack of scalars for each in turn.
static SmallVector<Type> typesOfPacks(ArrayRef<Value> returned, size_t pack) {
  auto refuse = [&] {
    fail("the function of tl.map_elementwise must return " +
         (pack == 1 ? "a scalar" : std::to_string(pack) + " scalars of one type") +
         " for each result, not " + makeTuple(returned).str());
  };
  if (returned.empty() || returned.size() % pack != 0)
    refuse();
  SmallVector<Type> types;
  for (auto [i, value] : llvm::enumerate(returned)) {
    const auto *tensor = value.getIf<Tensor>();
    if (!tensor || !tensor->shape().empty() || (i % pack != 0 && tensor->type != types.back()))
      refuse();
    else if (i % pack == 0)
      types.push_back(tensor->type);
  }
  return types;
}

static Value mapElements(Call &call) {
  BlockBuilder &builder = call.builder();
  SmallVector<Tensor> sources = broadcastItems(call, 1, *itemsOf(call[1]));
  if (sources.empty())
    call.reject(1, "at least one tensor");
  Shape shape(sources[0].shape());
  auto pack = unsigned(call.integer(2, 1, kMaxPack));
  if (sources[0].size() % pack != 0)
    call.reject(2, "a divisor of the number of elements, " + Twine(sources[0].size()));
  if (shape.empty())
    return call.interpreter.call(call[0], {Values(sources.begin(), sources.end())});

  // The results' types are known only after the function has run, so it runs in a stand-in.
  auto draft = builder.create<ir::MapOp>(mlir::TypeRange(), handlesOf(sources), pack);
  mlir::Block *body = builder.ir.createBlock(&draft.getFunction());
  Values elements;
  for (Tensor source : sources)
    for (unsigned place = 0; place < pack; ++place)
      elements.push_back(
          Tensor{body->addArgument(builder.irType(source.type), builder.location()), source.type});
  Value returned = builder.materialize(call.interpreter.call(call[0], {elements}));
  SmallVector<Type> types =
      typesOfPacks(itemsOf(returned) ? ArrayRef(*itemsOf(returned)) : ArrayRef(returned), pack);
  builder.create<ir::YieldOp>(handlesOf(tensorsOf(returned)));
  // A helper may have made a block only to ask for its type.
  ir::eraseDeadOps(draft);
  if (!ir::isFitToMap(*body))
    fail("the function of tl.map_elementwise must work on scalars alone, and can have no side "
         "effects but plain loads and assertions");

  builder.ir.setInsertionPointAfter(draft);
  SmallVector<mlir::Value> handles = handlesOf(sources);
  handles.append(builder.passCaptures(*body, handles.front(), [&](mlir::Type type) {
    for (unsigned place = 0; place < pack; ++place)
      body->addArgument(type, draft.getLoc());
    return body->getArguments().back();
  }));
  auto op = builder.create<ir::MapOp>(toIrTypes(call, types, shape), handles, pack);
  op.getFunction().takeBody(draft.getFunction());
  draft.erase();
  return toResults(op, types, itemsOf(returned));
}

void addForeignBuiltins(Table &table) {
  table.add("tl.inline_asm_elementwise(asm, constraints, args, dtype, is_pure, pack)",
            inlineAssembly, "Runs PTX on each `pack` neighbouring elements. Only a GPU can.");
  table.add(
      "tl.map_elementwise(scalar_fn, *args, pack=1)", mapElements,
      "Runs a @jit function or a lambda, which may branch, on each `pack` neighbouring elements.");
}

} // namespace nereid::frontend
