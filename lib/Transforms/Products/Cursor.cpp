#include "Cursor.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace nereid::ir {

Cursor::Cursor(Block &body, const Lookahead &ahead, ArrayRef<Operation *> more)
    : carried(ahead.carried.getArrayRef()) {
  for (Operation &op : body)
    if (ahead.ops.contains(&op) || llvm::is_contained(ahead.reads, &op) || llvm::is_contained(more, &op))
      ops.push_back(&op);
}

Cursor::State Cursor::start(ThreadBuilder &b, scf::ForOp loop) const {
  State state{loop.getLowerBound(),
              b.createOrFold<arith::CmpIOp>(loop.getUnsignedCmp() ? CmpIPredicate::ult : CmpIPredicate::slt,
                                            loop.getLowerBound(), loop.getUpperBound())};
  for (unsigned number : carried)
    state.push_back(loop.getInitArgs()[number]);
  return state;
}

Cursor::State Cursor::advance(ThreadBuilder &b, scf::ForOp loop, ValueRange state, Value isDue,
                              function_ref<void(IRMapping &)> prepare, ValueRange wanted) const {
  Value index = state[0], exists = state[1];
  State unchanged(state.drop_front(2)), results;
  for (Value value : wanted)
    unchanged.push_back(b.zero(value.getType()));
  auto branch = scf::IfOp::create(b, ValueRange(unchanged).getTypes(), b.bitAnd(exists, isDue),
                                  /*withElseRegion=*/!unchanged.empty());
  b.setInsertionPointToStart(branch.thenBlock());
  IRMapping copies;
  copies.map(loop.getInductionVar(), index);
  for (auto [number, value] : llvm::zip(carried, unchanged))
    copies.map(loop.getRegionIterArg(number), value);
  prepare(copies);
  for (Operation *op : ops)
    if (op->getNumResults() != 1 || !copies.contains(op->getResult(0)))
      b.clone(*op, copies);
  for (unsigned number : carried)
    results.push_back(copies.lookupOrDefault(loop.getYieldedValues()[number]));
  for (Value value : wanted)
    results.push_back(copies.lookupOrDefault(value));
  if (!results.empty()) {
    scf::YieldOp::create(b, results);
    b.setInsertionPointToStart(branch.elseBlock());
    scf::YieldOp::create(b, unchanged);
  }
  b.setInsertionPointAfter(branch);

  // The distance to the end can't overflow, as the next index might.
  Value goesOn = arith::CmpIOp::create(b, CmpIPredicate::ugt, b.sub(loop.getUpperBound(), index),
                                       loop.getStep());
  State next{b.select(isDue, b.add(index, loop.getStep()), index),
             b.select(isDue, b.bitAnd(exists, goesOn), exists)};
  llvm::append_range(next, branch.getResults());
  return next;
}

ValueRange carry(scf::ForOp &loop, ValueRange start) {
  IRRewriter rewriter(loop);
  DictionaryAttr attributes = loop->getDiscardableAttrDictionary();
  bool isUnsigned = loop.getUnsignedCmp();
  loop = cast<scf::ForOp>(*loop.replaceWithAdditionalIterOperands(
      rewriter, start, /*replaceInitOperandUsesInLoop=*/false));
  loop->setDiscardableAttrs(attributes);
  loop.setUnsignedCmp(isUnsigned);
  return loop.getRegionIterArgs().take_back(start.size());
}

void carryOn(scf::ForOp loop, ValueRange next) {
  loop.getBody()->getTerminator()->setOperands(loop.getNumResults() - next.size(), next.size(), next);
}

} // namespace nereid::ir
