#include "Networks.h"
#include "nereid/Dialect/BlockOps.h"
#include "nereid/Dialect/Layout.h"

using namespace mlir;

namespace nereid::ir {

std::optional<int> pairedBit(Operation *op) {
  auto reduce = dyn_cast<ReduceOp>(op);
  if (!reduce)
    return std::nullopt;
  auto bits = bitsOfAxis(op->getOperand(0).getType(), reduce.getAxis());
  return llvm::hasSingleElement(bits) ? std::optional<int>(*bits.begin()) : std::nullopt;
}

bool isNetwork(ArrayRef<int> steps) {
  return llvm::any_of(steps, [&](int few) { return few && *llvm::max_element(steps) >= few + 3; });
}

static bool hasNetwork(Block &body) {
  SmallVector<int> steps(llvm::Log2_64(kMaxBlockElements));
  for (Operation &op : body)
    if (std::optional<int> bit = pairedBit(&op))
      ++steps[*bit];
  return isNetwork(steps);
}

static DenseSet<Value> findInputsOfSteps(Block &body) {
  DenseSet<Value> inputs;
  for (Operation &op : llvm::reverse(body))
    if (pairedBit(&op) || llvm::any_of(op.getResults(), [&](Value v) { return inputs.count(v); }))
      inputs.insert_range(op.getOperands());
  return inputs;
}

/// Follows the blocks that come from steps and have uses left, until only one does.
static void addNetworkResults(Block &body, DenseSet<Value> &results) {
  DenseSet<Value> inputs = findInputsOfSteps(body);
  DenseMap<Value, unsigned> usesLeft;
  for (Operation &op : body) {
    bool follows = pairedBit(&op).has_value();
    op.walk([&](Operation *user) {
      for (Value operand : user->getOperands()) {
        auto live = usesLeft.find(operand);
        follows |= live != usesLeft.end();
        if (live != usesLeft.end() && --live->second == 0)
          usesLeft.erase(live);
      }
    });
    for (Value result : op.getResults())
      if (follows && isa<RankedTensorType>(result.getType()) && !result.use_empty())
        usesLeft[result] = result.getNumUses();

    if (usesLeft.size() != 1)
      continue;
    Value last = usesLeft.begin()->first;
    if (last.getDefiningOp() == &op && !inputs.contains(last)) {
      results.insert(last);
      usesLeft.clear();
    }
  }
}

DenseSet<Value> findNetworkResults(Operation *kernel) {
  DenseSet<Value> results;
  kernel->walk([&](Block *body) {
    if (hasNetwork(*body))
      addNetworkResults(*body, results);
  });
  return results;
}

} // namespace nereid::ir
