// Inline assembly, maps, and what a program asks of the machine.
//
// A pack is a run of neighbours in row-major order, under any layout. With pack = 2, splitting a
// block at its lowest index bit brings each pair into one thread:
//
//     layout     thread 0 holds    after the split        so
//     [1, 2]     0 1               0 | 1                  it is free
//     [0, 1]     0 4               0 4 | 1 5              a shuffle, and thread 1 holds copies

#include "Distributor.h"
#include "nereid/Dialect/ThreadOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace nereid::ir {

/// The layout of the first elements of the packs.
static Layout layoutOfPacks(Layout layout, unsigned pack) {
  for (; pack > 1 && layout.indexBits > 0; pack /= 2)
    layout = withoutBit(layout, 0);
  return layout;
}

/// For each place in a pack, the elements that have it. Zeros fill up a block that is too small.
static Values takeApart(Team &team, const Distributed &block, unsigned pack) {
  Values places = block.values;
  if (pack == 1)
    return places;
  if (block.layout.indexBits == 0) {
    places.resize(pack, team.zero(places.front().getType()));
    return places;
  }
  auto [even, odd] = splitAt(team, block, 0);
  places.clear();
  for (auto [first, second] :
       llvm::zip_equal(takeApart(team, even, pack / 2), takeApart(team, odd, pack / 2)))
    places.append({first, second});
  return places;
}

/// The inverse.
static Value putTogether(Team &team, ArrayRef<Value> places, const Layout &layout) {
  if (places.size() == 1 || layout.indexBits == 0)
    return places.front();
  std::array<Values, 2> halves;
  for (auto [place, elements] : llvm::enumerate(places))
    halves[place % 2].push_back(elements);
  Layout half = withoutBit(layout, 0);
  return joinAt(team, {putTogether(team, halves[0], half)}, {putTogether(team, halves[1], half)},
                layout, 0)
      .values.front();
}

Values Distributor::unpack(Value block, unsigned pack) {
  Layout layout = layoutOf(block);
  // An immediate must stay a constant.
  if (isConstantThroughout(block) || block.getDefiningOp<SplatOp>())
    return Values(pack,
                  spread(extract(registersOf(block), 0), layoutOfPacks(layout, pack).registers()));
  return takeApart(*this, {{registersOf(block)}, layout}, pack);
}

//===----------------------------------------------------------------------===//
// Assembly
//===----------------------------------------------------------------------===//

/// As LLVM does it: true has all bits, and zeros fill up anything else.
static Value toRegister(ThreadBuilder &b, ArrayRef<Value> elements, Constraint constraint) {
  Value word = b.asInteger(elements.front());
  if (constraint.bits == 0)
    return word;
  int width = int(bitsInRegister(word.getType()));
  if (width == 1 && constraint.bits > 1)
    return b.createOrFold<arith::ExtSIOp>(like(word.getType(), b.getIntegerType(constraint.bits)),
                                          word);
  word = b.resize(word, constraint.bits);
  for (int i = 1; i < int(elements.size()); ++i)
    word = b.bitOr(word, b.shift(b.resize(b.asInteger(elements[i]), constraint.bits), i * width));
  return word;
}

/// Runs the text once for each element of the inputs, and returns a vector for each output.
static Values runAssembly(ThreadBuilder &b, AssemblyOp op, ArrayRef<Constraint> outputs,
                          const Values &inputs, int count) {
  auto types = llvm::map_to_vector(
      outputs, [&](Constraint output) -> Type { return b.getIntegerType(output.bits); });
  Conduct conduct = op.getConduct();
  bool isPure = op.getIsPure() && !conduct.touchesMemory() && !conduct.seesThreads;
  SmallVector<Values> words(outputs.size());
  for (int run = 0; run < count; ++run) {
    auto once = ThreadAssemblyOp::create(
        b, types, op.getText(), op.getConstraints(),
        llvm::map_to_vector(inputs, [&](Value input) { return b.extract(input, run); }), isPure,
        /*site=*/nullptr);
    for (auto [list, word] : llvm::zip(words, once.getResults()))
      list.push_back(word);
  }
  return llvm::map_to_vector<2>(words, [&](const Values &list) { return b.assemble(list); });
}

/// The same where the condition holds, and zeros elsewhere.
static Values runAssemblyIf(Value condition, ThreadBuilder &b, AssemblyOp op,
                            ArrayRef<Constraint> outputs, const Values &inputs, int count) {
  auto zeros = llvm::map_to_vector(outputs, [&](Constraint output) {
    return b.zero(VectorType::get(count, b.getIntegerType(output.bits)));
  });
  auto branch =
      scf::IfOp::create(b, ValueRange(zeros).getTypes(), condition, /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(b, runAssembly(b, op, outputs, inputs, count));
  b.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(b, zeros);
  return branch.getResults();
}

/// Whether copies would repeat an effect or get different results, and aren't meant to.
static bool followsFirstCopy(AssemblyOp op) {
  Conduct conduct = op.getConduct();
  bool isForEachThread = conduct.meets || (conduct.varies && !isa<TensorType>(op.getType(0))) ||
                         isDivergent(op) || op->getParentWithTrait<HasCombiner>();
  return !isForEachThread && (!op.getIsPure() || conduct.touchesMemory() || conduct.drifts);
}

void Distributor::lower(AssemblyOp op) {
  unsigned pack = op.getPack();
  SmallVector<Constraint> constraints = llvm::cantFail(parseConstraints(op.getConstraints()));
  ArrayRef<Constraint> outputs =
      ArrayRef(constraints).take_while([](Constraint some) { return some.isOutput; });
  Values inputs;
  for (Value argument : op.getArguments()) {
    Values places = unpack(argument, pack);
    unsigned share = elementsInRegister(argument.getType(), pack);
    for (unsigned first = 0; first < pack; first += share)
      inputs.push_back(toRegister(*this, ArrayRef(places).slice(first, share),
                                  constraints[outputs.size() + inputs.size()]));
  }

  // Without inputs there is no address, and an effect such as a fence's is on the thread that runs
  // it. So all do.
  Layout layout = layoutOf(op.getResult(0)), packs = layoutOfPacks(layout, pack);
  bool agrees = packs.copyMask() != 0 && followsFirstCopy(op);
  Values words = agrees && !inputs.empty()
                     ? runAssemblyIf(isFirstAmong(packs.copyMask()), *this, op, outputs, inputs,
                                     packs.registers())
                     : runAssembly(*this, op, outputs, inputs, packs.registers());

  ArrayRef<Value> rest = words;
  for (Value result : op.getResults()) {
    unsigned share = elementsInRegister(result.getType(), pack);
    ArrayRef<Value> own = rest.take_front(pack / share);
    rest = rest.drop_front(own.size());
    if (result.use_empty())
      continue;
    unsigned width = bitsInRegister(result.getType());
    Type element = getElementTypeOrSelf(threadType(result.getType()));
    Values places;
    for (Value word : own) {
      word = agrees ? shareFirstCopy(word, packs) : word;
      for (unsigned i = 0; i < share; ++i)
        places.push_back(reinterpret(resize(shift(word, -int(i * width)), width), element));
    }
    define(result, putTogether(*this, places, layout));
  }
}

//===----------------------------------------------------------------------===//
// Maps and the machine
//===----------------------------------------------------------------------===//

void Distributor::lower(MapOp op) {
  unsigned pack = op.getPack();
  Values arguments;
  for (Value source : op.getSources())
    arguments.append(unpack(source, pack));
  Values places = combine(op.getFunction(), arguments, {}, /*mayContract=*/true);

  // Each copy has read at its own time.
  bool mayDisagree = !isMemoryEffectFree(op);
  Layout layout = layoutOf(op.getResult(0));
  for (OpResult result : op.getResults()) {
    Value registers = putTogether(
        *this, ArrayRef(places).slice(size_t(result.getResultNumber()) * pack, pack), layout);
    define(result, mayDisagree ? shareFirstCopy(registers, layout) : registers);
  }
}

void Distributor::defineByFirst(Operation *op, Value own) {
  Value result = op->getResult(0);
  own = spread(own, 1);
  define(result, isDivergent(op) || op->use_empty() ? own : shareFirstCopy(own, layoutOf(result)));
}

void Distributor::lower(ClockOp op) { defineByFirst(op, ThreadClockOp::create(*this)); }

void Distributor::lower(MultiprocessorOp op) {
  defineByFirst(op, ThreadMultiprocessorOp::create(*this));
}

} // namespace nereid::ir
