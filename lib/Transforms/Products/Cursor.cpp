#include "Cursor.h"

#include "nereid/Dialect/BlockOps.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace nereid::ir {

Cursor::Cursor(Block &body, const Lookahead &ahead, ArrayRef<Operation *> more)
    : carried(ahead.carried.getArrayRef()) {
  for (Operation &op : body)
    if (ahead.ops.contains(&op) || llvm::is_contained(ahead.reads, &op) ||
        llvm::is_contained(more, &op))
      ops.push_back(&op);
}

Cursor::State Cursor::start(ThreadBuilder &b, scf::ForOp loop) const {
  State state{
      loop.getLowerBound(),
      b.createOrFold<arith::CmpIOp>(loop.getUnsignedCmp() ? CmpIPredicate::ult : CmpIPredicate::slt,
                                    loop.getLowerBound(), loop.getUpperBound())};
  for (unsigned number : carried)
    state.push_back(loop.getInitArgs()[number]);
  return state;
}

Cursor::State Cursor::advance(ThreadBuilder &b, scf::ForOp loop, ValueRange state, Value isDue,
                              Prepare prepare, ValueRange wanted) const {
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
  if (prepare)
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

static Lookahead withoutReads(Lookahead ahead) {
  ahead.reads.clear();
  return ahead;
}

CopyCursor::CopyCursor(Block &body, const Lookahead &ahead)
    : copies(body, ahead), scout(body, withoutReads(ahead)) {
  for (LoadOp load : body.getOps<LoadOp>())
    if (ahead.ops.contains(load) && getElementTypeOrSelf(load.getType()).isInteger())
      indices.push_back(load);
}

Cursor::State CopyCursor::start(ThreadBuilder &b, scf::ForOp loop) const {
  Cursor::State state = copies.start(b, loop);
  if (!indices.empty())
    state.append(scout.advance(b, loop, state, b.boolean(true), nullptr, indices));
  return state;
}

Cursor::State CopyCursor::advance(ThreadBuilder &b, scf::ForOp loop, ValueRange state, Value isDue,
                                  Cursor::Prepare prepare) const {
  if (indices.empty())
    return copies.advance(b, loop, state, isDue, prepare);
  size_t each = (state.size() - indices.size()) / 2;
  Cursor::State next =
      copies.advance(b, loop, state.take_front(each), isDue, [&](IRMapping &known) {
        prepare(known);
        known.map(indices, state.take_back(indices.size()));
      });
  next.append(scout.advance(b, loop, state.slice(each, each), isDue, nullptr, indices));
  for (size_t place = 2 * each; place < state.size(); ++place)
    next[place] = b.createOrFold<arith::SelectOp>(isDue, next[place], state[place]);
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
  loop.getBody()->getTerminator()->setOperands(loop.getNumResults() - next.size(), next.size(),
                                               next);
}

} // namespace nereid::ir
