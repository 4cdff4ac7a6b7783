#include "nereid/Analysis/Boxes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;

namespace nereid::ir {

/// Formulas share their parts, so a search without a limit could take exponential time.
static constexpr int kDeepestFormula = 16;

/// What a launch can compute of an integer, or of a block of equal ones.
static std::optional<Formula> formulaOf(Value value, int depth = 0) {
  using Kind = Formula::Kind;
  Operation *op = value.getDefiningOp();
  int64_t width = getElementTypeOrSelf(value).getIntOrFloatBitWidth();
  APInt known;
  if (matchPattern(value, m_ConstantInt(&known)))
    return Formula::number(known.getSExtValue());
  if (!op) {
    if (!isa<FunctionOpInterface>(value.getParentBlock()->getParentOp()))
      return std::nullopt;
    return Formula{{{Kind::Parameter, cast<BlockArgument>(value).getArgNumber()}}}.then(
        Kind::Narrow, width);
  }
  if (depth > kDeepestFormula / 2 || !isa<ViewOpInterface, arith::ExtSIOp, arith::TruncIOp,
                                          arith::ShRSIOp, arith::AddIOp, arith::MulIOp>(op))
    return std::nullopt;
  std::optional<Formula> first = formulaOf(op->getOperand(0), depth + !isa<ViewOpInterface>(op));
  if (!first || op->getNumOperands() == 1)
    return first && isa<arith::TruncIOp>(op) ? first->then(Kind::Narrow, width) : first;
  if (isa<arith::ShRSIOp>(op))
    return matchPattern(op->getOperand(1), m_ConstantInt(&known)) && known.ult(width)
               ? std::optional(first->then(Kind::ShiftRight, known.getSExtValue()))
               : std::nullopt;
  std::optional<Formula> second = formulaOf(op->getOperand(1), depth + 1);
  if (!second)
    return std::nullopt;
  return first->then(isa<arith::AddIOp>(op) ? Kind::Add : Kind::Multiply, *second)
      .then(Kind::Narrow, width);
}

bool BoxAnalysis::isUniform(Value value) const {
  return llvm::all_of(strides.provenOf(value).ofBit, [](auto stride) { return stride == 0; });
}

std::optional<BoxAnalysis::Stride> BoxAnalysis::strideOf(Value value, int bit, int depth) const {
  if (std::optional<int64_t> known = bit == kNoBit ? 0 : strides.provenOf(value).ofBit[bit])
    return Stride{uint64_t(*known), {}};
  Operation *op = value.getDefiningOp();
  if (!op || depth > kDeepestFormula)
    return std::nullopt;
  if (auto view = dyn_cast<ViewOpInterface>(op))
    return strideOf(view.getSource(), view.getBitRelation().inSource(bit).front(), depth + 1);
  if (!isa<AddPtrOp, arith::AddIOp, arith::MulIOp>(op))
    return std::nullopt;

  Value a = op->getOperand(0), b = op->getOperand(1);
  if (isa<arith::MulIOp>(op)) {
    if (isUniform(a))
      std::swap(a, b);
    std::optional<Formula> scale = formulaOf(b);
    std::optional<Stride> stride = scale ? strideOf(a, bit, depth + 1) : std::nullopt;
    if (!stride)
      return std::nullopt;
    if (scale->steps.size() == 1)
      stride->factor *= scale->steps.front().operand;
    else
      stride->rest =
          stride->rest.steps.empty() ? *scale : stride->rest.then(Formula::Kind::Multiply, *scale);
    return stride;
  }
  // An `i32` offset doesn't wrap within a block, whether it is widened here or by the pointer.
  if (auto widened = b.getDefiningOp<arith::ExtSIOp>();
      widened && isa<AddPtrOp>(op) && elementBytes(widened.getIn().getType()) == 4)
    b = widened.getIn();
  std::optional<Stride> x = strideOf(a, bit, depth + 1);
  std::optional<Stride> y = x ? strideOf(b, bit, depth + 1) : std::nullopt;
  if (!y || (isa<AddPtrOp>(op) && y->factor != 0 && elementBytes(b.getType()) < 4))
    return std::nullopt;
  y->factor *= isa<AddPtrOp>(op) ? elementBytes(pointeeLike(value.getType())) : 1;
  if (x->factor == 0 || y->factor == 0)
    return x->factor == 0 ? y : x;
  return x->rest == y->rest ? std::optional(Stride{x->factor + y->factor, x->rest}) : std::nullopt;
}

/// Whether it rises by 1 along these bits, and along no others, without wrapping.
bool BoxAnalysis::countsAlong(Value index, const BitMap &axis) const {
  Strides values = strides.provenOf(index);
  for (auto [bit, stride] : llvm::enumerate(values.ofBit)) {
    int place = placesOf(int(bit), axis).front();
    if (stride != (place == kNoBit ? 0 : int64_t(1) << place))
      return false;
  }
  return !axis.empty() && !llvm::is_contained(axis, kNoBit) &&
         (values.zeros >= int(axis.size()) || elementBytes(index.getType()) == 8 ||
          !ranges.of(index).smax().isMaxSignedValue());
}

bool BoxAnalysis::addMask(Box &box, Value mask, const BitMap &bits, int pieceBits) const {
  Operation *op = mask.getDefiningOp();
  if (isUniform(mask)) {
    box.switches.push_back(mask);
    return true;
  }
  if (auto view = dyn_cast<ViewOpInterface>(op))
    return addMask(box, view.getSource(), view.getBitRelation().inSource(bits), pieceBits);
  if (isa<arith::AndIOp>(op))
    return box.switches.size() + box.axes[0].ends.size() + box.axes[1].ends.size() <
               kDeepestFormula &&
           llvm::all_of(
               op->getOperands(), [&](Value part) { return addMask(box, part, bits, pieceBits); });

  using enum arith::CmpIPredicate;
  auto cmp = dyn_cast<arith::CmpIOp>(op);
  if (!cmp || !llvm::is_contained({slt, sle, sgt, sge}, cmp.getPredicate()) ||
      elementBytes(cmp.getLhs().getType()) < 4)
    return false;
  Value index = cmp.getLhs(), limit = cmp.getRhs();
  bool isEnd = cmp.getPredicate() <= sle;
  bool isInclusive = llvm::is_contained({sle, sge}, cmp.getPredicate());
  if (isUniform(index)) {
    std::swap(index, limit);
    isEnd = !isEnd;
  }
  for (Box::Axis &axis : box.axes) {
    BitMap along = llvm::map_to_vector<20>(axis.bits, [&](int bit) { return bits[bit]; });
    if (!isUniform(limit) || !countsAlong(index, along))
      continue;
    // The engine starts only at multiples of 16 bytes.
    Strides flags = strides.of(mask);
    if (&axis == box.axes.data() &&
        !llvm::all_of(ArrayRef(along).take_front(pieceBits),
                      [&](int bit) { return flags.isConstantOver(bit); }))
      return false;
    if (isEnd)
      axis.ends.push_back({index, limit, isInclusive});
    return isEnd ||
           (isInclusive && matchPattern(limit, m_Zero()) && !std::exchange(axis.start, index));
  }
  return false;
}

std::optional<Box> BoxAnalysis::of(LoadOp load) const {
  Value pointer = load.getPointer(), mask = load.getMask();
  if (recomputable.isData(pointer) || (mask && recomputable.isData(mask)))
    return std::nullopt;
  int size = elementBytes(load.getType());
  Box box;
  for (int64_t number : llvm::seq(blockOf(load.getType()).getRank())) {
    BitMap bits = bitsOfAxis(load.getType(), number);
    if (bits.empty())
      continue;
    std::optional<Stride> first = strideOf(pointer, bits.front());
    for (auto [place, bit] : llvm::enumerate(bits))
      if (!first || strideOf(pointer, bit) != Stride{first->factor << place, first->rest})
        return std::nullopt;
    bool isRow = *first != Stride{uint64_t(size), {}};
    if (!std::exchange(box.axes[isRow].bits, bits).empty())
      return std::nullopt;
    if (isRow)
      box.stride = Formula::number(int64_t(first->factor));
    if (isRow && !first->rest.steps.empty())
      box.stride = box.stride.then(Formula::Kind::Multiply, first->rest);
  }
  if (box.axes[1].bits.empty())
    box.stride = Formula::number(int64_t(size) << box.axes[0].bits.size());

  int pieceBits = int(llvm::Log2_32(16 / size));
  if (int(box.axes[0].bits.size()) < pieceBits ||
      (mask &&
       !addMask(box, mask, llvm::to_vector<20>(llvm::seq(indexBitsOf(load.getType()))), pieceBits)))
    return std::nullopt;
  for (Box::Axis &axis : box.axes) {
    if (!axis.start || axis.ends.empty())
      continue;
    auto [index, limit, isInclusive] = axis.ends.front();
    std::optional<Formula> length = formulaOf(limit);
    if (axis.ends.size() > 1 || index != axis.start || isInclusive || !length)
      return std::nullopt;
    axis.length = *length;
  }
  return box;
}

} // namespace nereid::ir
