#include "Versions.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace nereid::ir {

SmallVector<Operation *> branchToCopy(ArrayRef<Operation *> seeds,
                                      function_ref<Value(ThreadBuilder &)> ask) {
  Operation *last =
      *llvm::max_element(seeds, [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  Block &block = *last->getBlock();
  ThreadBuilder b(last);
  Value condition = ask(b);
  Operation *end = block.getTerminator();
  auto branch = scf::IfOp::create(b, end->getOperandTypes(), condition, /*addThenBlock=*/true,
                                  /*addElseBlock=*/true);
  b.setInsertionPointToStart(branch.thenBlock());
  IRMapping copies;
  // Before the branch, only the arithmetic that follows from a seed is done again.
  for (Operation &op : llvm::make_range(block.begin(), branch->getIterator()))
    if (llvm::is_contained(seeds, &op) ||
        (isPure(&op) &&
         llvm::any_of(op.getOperands(), [&](Value v) { return copies.contains(v); })))
      b.clone(op, copies);
  for (Operation &op : llvm::make_range(last->getIterator(), end->getIterator()))
    b.clone(op, copies);
  scf::YieldOp::create(b, llvm::map_to_vector(end->getOperands(), [&](Value result) {
                         return copies.lookupOrDefault(result);
                       }));

  Block &other = *branch.elseBlock();
  other.getOperations().splice(other.end(), block.getOperations(), last->getIterator(),
                               end->getIterator());
  b.setInsertionPointToEnd(&other);
  scf::YieldOp::create(b, end->getOperands());
  end->setOperands(branch.getResults());
  return llvm::map_to_vector(seeds, [&](Operation *seed) { return copies.lookup(seed); });
}

} // namespace nereid::ir
