// Loops that end early. Only an `scf.while` can, and whether a loop needs to is known only once its
// body has been emitted, since a `break` may be under a constexpr condition.
//
//     for i in range(a, b, s):             i, more, stops = a, a < b, False
//         ...                   becomes    while not stops and more:
//         if c: break                          ...
//                                              i, more, stops = i + s, b - i > s, c

#include "Emit/BlockBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace arith = mlir::arith;
namespace scf = mlir::scf;

namespace nereid::frontend {

/// Moves the ops of `from` to the end of `to`, where `arguments` take the place of its own.
static void moveOps(mlir::Block &from, mlir::Block &to, mlir::ValueRange arguments) {
  for (auto [old, replacement] : llvm::zip(from.getArguments(), arguments))
    old.replaceAllUsesWith(replacement);
  to.getOperations().splice(to.end(), from.getOperations());
}

/// The condition of `loop` for the values `carried`, unless the loop has stopped.
static mlir::Value testUnlessStopped(BlockBuilder &b, scf::WhileOp loop, mlir::ValueRange carried,
                                     mlir::Value stopped) {
  auto branch = b.create<scf::IfOp>(mlir::TypeRange(stopped.getType()), stopped,
                                    /*addThenBlock=*/true, /*addElseBlock=*/true);
  mlir::OpBuilder::InsertionGuard guard(b.ir);
  b.ir.setInsertionPointToEnd(branch.thenBlock());
  b.create<scf::YieldOp>(b.toTensor(false).handle);
  scf::ConditionOp test = loop.getConditionOp();
  moveOps(*loop.getBeforeBody(), *branch.elseBlock(), carried);
  b.ir.setInsertionPoint(test);
  b.create<scf::YieldOp>(test.getCondition());
  test.erase();
  return branch.getResult(0);
}

Value BlockBuilder::endEarly(mlir::Operation *&loop, Tensor stops, const Value &kept) {
  auto counted = llvm::dyn_cast<scf::ForOp>(loop);
  mlir::Block &body = loop->getRegions().back().front();
  mlir::Operation *yield = body.getTerminator();
  SmallVector<mlir::Value> initial(counted ? counted.getInitArgs() : loop->getOperands());
  size_t own = initial.size();

  // The new values that it carries: `stops`, and the tensors of `kept` that the body makes.
  ir.setInsertionPoint(loop);
  llvm::DenseMap<mlir::Value, size_t> places;
  for (Tensor tensor : tensorsOf(makeTuple({stops, kept}))) {
    if (initial.size() > own && !loop->isAncestor(tensor.handle.getParentBlock()->getParentOp()))
      continue;
    if (places.try_emplace(tensor.handle, initial.size()).second) {
      initial.push_back(convert(0, tensor.type, tensor.shape()).handle);
      yield->insertOperands(yield->getNumOperands(), tensor.handle);
    }
  }
  if (counted) {
    using enum arith::CmpIPredicate;
    mlir::Value index = counted.getInductionVar(), end = counted.getUpperBound();
    initial.append(
        {counted.getLowerBound(), create<arith::CmpIOp>(counted.getUnsignedCmp() ? ult : slt,
                                                        counted.getLowerBound(), end)});
    // The next index may not fit its type, and the distance to the end does.
    ir.setInsertionPoint(yield);
    mlir::Value next = create<arith::AddIOp>(index, counted.getStep());
    mlir::Value more =
        create<arith::CmpIOp>(ugt, create<arith::SubIOp>(end, index), counted.getStep());
    yield->insertOperands(yield->getNumOperands(), {next, more});
    ir.setInsertionPoint(loop);
  }

  mlir::TypeRange types = mlir::ValueRange(initial);
  SmallVector<mlir::Location> locations(initial.size(), loop->getLoc());
  auto op = create<scf::WhileOp>(types, initial);
  Value last = mapLeaves(kept, [&](const Value &leaf) -> Value {
    const auto *tensor = leaf.getIf<Tensor>();
    if (!tensor || !places.contains(tensor->handle))
      return leaf;
    return Tensor{op.getResult(places[tensor->handle]), tensor->type, tensor->isLogical};
  });

  mlir::ValueRange carried = ir.createBlock(&op.getBefore(), {}, types, locations)->getArguments();
  mlir::Value goesOn =
      counted ? binary(Operator::BitAnd, Tensor{carried.back(), DType::Bool},
                       unary(Operator::Not, {carried[own], DType::Bool}))
                    .handle
              : testUnlessStopped(*this, llvm::cast<scf::WhileOp>(loop), carried, carried[own]);
  create<scf::ConditionOp>(goesOn, carried);

  mlir::Block *turn = ir.createBlock(&op.getAfter(), {}, types, locations);
  SmallVector<mlir::Value> arguments(turn->getArguments().take_front(own));
  if (counted)
    arguments.insert(arguments.begin(), turn->getArgument(initial.size() - 2));
  moveOps(body, *turn, arguments);
  std::exchange(loop, op)->erase();
  return last;
}

} // namespace nereid::frontend
