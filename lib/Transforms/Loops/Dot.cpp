// Matrix products. Both operands wait in slots, in the type of the sum. A patch of the sum stays in
// registers while K runs, and each step adds a few elements of the left operand times one run of
// the right:
//
//     registers       patch of f32    for each step
//     32 of 64 B      4 x 64          4 loads, 4 broadcasts, 16 FMAs
//     16 of 32 B      4 x 16          2 loads, 4 broadcasts, 8 FMAs

#include "Looper.h"

using namespace mlir;

namespace nereid::ir {

Value Looper::widenOperand(Value operand, Type element) {
  if (elementOf(operand) == element)
    return slotOf(operand);
  Value slot = makeSlot(elementCount(operand.getType()), element);
  forEach(operand.getType(), lanesToCopy(operand), 0, [&](const Position &position) {
    Value narrow = at(operand, position);
    Type type = like(narrow.getType(), element);
    write(slot, position,
          element.isInteger() ? Value(arith::ExtSIOp::create(*this, type, narrow))
                              : Value(arith::ExtFOp::create(*this, type, narrow)));
  });
  return slot;
}

/// A slot that only this addend reads, each element for the same one of its own. Or null.
Value Looper::slotToReplace(Value addend, Block *scope) {
  if (!addend.hasOneUse() || addend.getParentBlock() != scope)
    return {};
  if (Value slot = findSlot(addend))
    return slot;
  if (Operation *op = addend.getDefiningOp();
      op->hasTrait<OpTrait::Elementwise>() && op->getNumResults() == 1)
    for (Value operand : op->getOperands())
      if (Value slot =
              operand.getType() == addend.getType() ? slotToReplace(operand, scope) : Value())
        return slot;
  return {};
}

void Looper::lowerDot(DotOp op) {
  RankedTensorType type = op.getType();
  Type element = type.getElementType();
  Value left = widenOperand(op.getLeft(), element), right = widenOperand(op.getRight(), element);
  Value sums = slotToReplace(op.getAddend(), op->getBlock());
  if (!sums)
    sums = makeSlot(op);

  unsigned rank = type.getRank();
  int64_t m = type.getDimSize(rank - 2), n = type.getDimSize(rank - 1);
  int64_t k = op.getLeft().getType().getDimSize(rank - 1);
  int64_t inRegister = vectorBytes / elementBytes(element), across = vectorBytes == 64 ? 4 : 2;
  int64_t columns = std::min(n, across * inRegister);
  int64_t rows = std::min<int64_t>(m, columns < across * inRegister ? 8 : 4);
  Position patch = Position::start(int(llvm::Log2_64(columns)));
  BitMap down = bitsOfAxis(type, rank - 2);
  down.erase(down.begin(), down.begin() + llvm::Log2_64(rows));

  auto multiplyAdd = [&](Value a, Value b, Value sum) -> Value {
    if (element.isInteger())
      return add(mul(a, b), sum);
    auto fuses = arith::FastMathFlags::contract;
    return arith::AddFOp::create(*this, arith::MulFOp::create(*this, a, b, fuses), sum, fuses);
  };
  // Rows change fastest, so the columns of the right operand stay in the L1.
  forEach(type, patch, (m - 1) * n, [&](const Position &panel) {
    loopOver(panel, down, {}, [&](const Position &corner, const Values &) {
      auto rowAt = [&](int64_t row) {
        return Position{corner.lanes, corner.counters, unsigned(row * n)};
      };
      Values initial;
      for (int64_t row : llvm::seq(rows))
        initial.append(vectorsAt(op.getAddend(), rowAt(row)));
      Value index = corner.firstIndex(*this);
      Value leftStart = mul(shift(index, -int(llvm::Log2_64(n))), k);
      Value rightStart =
          add(mul(shift(index, -int(llvm::Log2_64(m * n))), k * n), bitAnd(index, n - 1));

      BitMap inner = bitsOfAxis(op.getLeft().getType(), rank - 1);
      Values totals = loopOver({}, inner, initial, [&](const Position &turn, Values partial) {
        Value step = turn.firstIndex(*this);
        Value run = read(right, partial.front().getType(), add(rightStart, mul(step, n)));
        for (auto [row, sum] : llvm::enumerate(partial)) {
          Value factor = read(left, element, add(add(leftStart, step), int64_t(row) * k));
          sum = multiplyAdd(spread(factor, columns), run, sum);
        }
        return partial;
      });
      for (auto [row, total] : llvm::enumerate(totals))
        write(sums, rowAt(int64_t(row)), total);
      return Values();
    });
  });
  hold(op, sums);
}

} // namespace nereid::ir
