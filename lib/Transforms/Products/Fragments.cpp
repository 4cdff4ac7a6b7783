#include "Fragments.h"

#include "nereid/Dialect/Kernel.h"

using namespace mlir;

namespace nereid::ir {

/// The lanes of a fragment: the first two bits follow N or K, and the other three M or N.
static constexpr int kQuadBits = 2;

Product::Product(DotOp op)
    : Product(op, op.getPrecision(), hasMatrixUnits(op->getParentOfType<FunctionOpInterface>()),
              op->hasAttr(kWarpgroupsAttr)) {}

Product::Product(TileDotOp op)
    : Product(op, op.getPrecision(), op.getOnUnits(), op.getInWarpgroups()) {}

Product::Product(Operation *op, Precision precision, bool mayUseUnits, bool inWarpgroups)
    : inWarpgroups(inWarpgroups) {
  RankedTensorType left = blockOf(op->getOperand(0).getType());
  Type sum = op->getResult(0).getType(), element = left.getElementType();
  unsigned last = left.getRank() - 1;
  rows = int(bitsOfAxis(sum, last - 1).size());
  columns = int(bitsOfAxis(sum, last).size());
  inner = int(bitsOfAxis(left, last).size());
  batch = indexBitsOf(sum) - rows - columns;
  size = elementBytes(element);
  hasTallSums = !element.isF64();
  isWhole = !element.isF32() || precision == Precision::TF32;

  // 8-bit floats, and the parts of a `bf16x` product, go through the instruction for 16 bits.
  bool isTF32 = element.isF32() && precision <= Precision::TF32x3;
  innerPerStep = element.isF64() ? 0 : isTF32 ? 1 : element.isInteger() ? 3 : 2;
  onUnits = mayUseUnits && inner >= innerPerStep + kQuadBits &&
            !(element.isF32() && precision == Precision::IEEE);
}

bool Product::suitsWarpgroups() const {
  return onUnits && isWhole && hasTallSums && rows >= 6 && columns >= 3 && size << inner >= 32;
}

std::pair<BitMap, BitMap> Product::axesOf(bool isLeft) const {
  auto run = [](int first, int count) {
    return llvm::to_vector<20>(llvm::seq(first, first + count));
  };
  return isLeft ? std::pair(run(0, inner), run(inner, rows))
                : std::pair(run(columns, inner), run(0, columns));
}

int Product::inLeft(int sumBit) const {
  return sumBit < columns ? kNoBit : sumBit - columns + inner;
}

int Product::inRight(int sumBit) const {
  return sumBit < columns ? sumBit : isRow(sumBit) ? kNoBit : sumBit - rows + inner;
}

Layout Product::layOutSum(int teamBits, bool keepsRows) const {
  Layout layout = inWarpgroups ? layOutForWarpgroups(teamBits)
                  : onUnits    ? layOutForUnits(teamBits, keepsRows)
                               : layOutForFMA(teamBits);
  layout.threadBits.resize(teamBits, kNoBit);
  return layout;
}

// A warp reads the fewest operands if its part of the sum is square.
Layout Product::layOutForUnits(int teamBits, bool keepsRows) const {
  Layout layout{rows + columns + batch, {}};
  for (int bit : {1, 2})
    layout.threadBits.push_back(bit < columns ? bit : kNoBit);
  for (int bit : {0, 1, 2})
    layout.threadBits.push_back(bit < rows ? columns + bit : kNoBit);

  int leastRows = hasTallSums ? 4 : 3, leastColumns = 3, ownRows = rows, ownColumns = columns;
  for (int warp = kLaneBits + batch; warp < teamBits; ++warp) {
    if (ownRows > leastRows && (keepsRows || ownRows >= ownColumns || ownColumns <= leastColumns))
      --ownRows;
    else if (ownColumns > leastColumns)
      --ownColumns;
  }
  llvm::append_range(layout.threadBits,
                     llvm::seq(columns + leastRows, columns + leastRows + rows - ownRows));
  llvm::append_range(layout.threadBits, llvm::seq(ownColumns, columns));
  llvm::append_range(layout.threadBits, llvm::seq(columns + rows, layout.indexBits));
  return layout;
}

// An instruction reads its left operand once for all its columns, so those are divided last.
Layout Product::layOutForWarpgroups(int teamBits) const {
  Layout layout{rows + columns + batch, {1, 2, columns, columns + 1, columns + 2}};
  llvm::append_range(layout.threadBits, llvm::seq(columns + 4, layout.indexBits));
  llvm::append_range(layout.threadBits, llvm::reverse(llvm::seq(3, columns)));
  layout.threadBits.resize(teamBits, kNoBit);
  return layout;
}

// A thread has a square part too, in runs of four columns, and a warp has 8 x 4 such parts.
Layout Product::layOutForFMA(int teamBits) const {
  Layout layout{rows + columns + batch, {}};
  int own = std::max(rows + columns - std::max(teamBits - batch, 0), 0);
  int ownRows = std::min(rows, own - std::min(columns, (own + 1) / 2)), ownColumns = own - ownRows;
  int run = std::min(ownColumns, 2);
  auto across = llvm::to_vector(llvm::seq(run, run + columns - ownColumns));
  size_t first = std::min<size_t>(across.size(), 3);
  llvm::append_range(layout.threadBits, ArrayRef(across).take_front(first));
  llvm::append_range(layout.threadBits, llvm::seq(columns, columns + rows - ownRows));
  llvm::append_range(layout.threadBits, ArrayRef(across).drop_front(first));
  llvm::append_range(layout.threadBits, llvm::seq(columns + rows, layout.indexBits));
  return layout;
}

/// The index bits of the elements that share a register.
static int bitsInWord(int size) { return std::max(2 - int(llvm::Log2_32(size)), 0); }

Layout Product::layOutLeft(const Layout &sum) const {
  Layout left{inner + rows + batch, {}};
  int inWord = bitsInWord(size);
  for (auto [thread, bit] : llvm::enumerate(sum.threadBits))
    left.threadBits.push_back(thread < kQuadBits && onUnits ? inWord + int(thread) : inLeft(bit));
  return left;
}

bool Product::accepts(const Layout &sum) const {
  if (!onUnits)
    return true;
  if (inWarpgroups) {
    BitMap fixed = layOutForWarpgroups(kLaneBits + 2).threadBits;
    return llvm::equal(ArrayRef(sum.threadBits).take_front(fixed.size()), fixed) &&
           sum.threadBitOf(0) == kNoBit && sum.threadBitOf(columns + 3) == kNoBit;
  }
  return sum.threadBits.size() >= kLaneBits && llvm::all_of(llvm::seq(kLaneBits), [&](int lane) {
           int bit = sum.threadBits[lane];
           return bit == kNoBit || (lane < kQuadBits ? isColumn(bit) : isRow(bit));
         });
}

bool Product::acceptsLeft(const Layout &left, const Layout &sum) const {
  return onUnits && llvm::all_of(llvm::seq(sum.threadBits.size()), [&](size_t thread) {
           int bit = left.threadBits[thread];
           if (thread >= kQuadBits)
             return bit == inLeft(sum.threadBits[thread]);
           return inWarpgroups ? size << std::max(bit, 0) == 4 << thread && bit != kNoBit
                               : bit != kNoBit && bit < inner;
         });
}

Product::Schedule Product::schedule(const Layout &sum, const std::optional<Layout> &left) const {
  Schedule plan;
  BitMap ownColumns, ownRows;
  for (int bit : sum.registerBits())
    (isColumn(bit) ? ownColumns : isRow(bit) ? ownRows : plan.batchBits).push_back(bit);
  for (int bit : sum.threadBits) {
    plan.left.threadBits.push_back(inLeft(bit));
    plan.right.threadBits.push_back(inRight(bit));
  }
  auto takeFirst = [](BitMap &bits) {
    int first = bits.empty() ? kNoBit : bits.front();
    bits.erase(bits.begin(), bits.begin() + (first != kNoBit));
    return first;
  };

  // FMAs take four of K at a time, which one wide read brings.
  plan.laterBits = llvm::to_vector<20>(llvm::seq(inner));
  int perStep = std::min(inner, 2);
  if (onUnits) {
    perStep = innerPerStep;
    // From a tile, a lane gets a word of neighbours, as `ldmatrix` gives it.
    int inWord = bitsInWord(size);
    plan.sumBits.push_back(takeFirst(ownColumns));
    plan.right.threadBits[kQuadBits] = plan.sumBits.front();
    for (int lane : llvm::seq(kQuadBits)) {
      int bit = left ? left->threadBits[lane] : inWord + lane;
      plan.left.threadBits[lane] = bit;
      plan.right.threadBits[lane] = columns + bit;
      plan.right.threadBits[kQuadBits + 1 + lane] = sum.threadBits[lane];
      llvm::erase(plan.laterBits, bit);
    }
  }
  for (int place = 0; place < perStep; ++place) {
    int bit = takeFirst(plan.laterBits);
    if (onUnits && hasTallSums && place == perStep - 1) {
      plan.sumBits.push_back(takeFirst(ownRows));
      plan.left.stepBits.push_back(inLeft(plan.sumBits.back()));
    }
    plan.left.stepBits.push_back(bit);
    plan.right.stepBits.push_back(columns + bit);
  }
  for (int bit : ownRows)
    plan.left.stepBits.push_back(inLeft(bit));
  plan.right.stepBits.append(ownColumns);
  plan.sumBits.append(ownColumns);
  plan.sumBits.append(ownRows);
  return plan;
}

bool Rearranged::passes(Operation *op) {
  return isa_and_present<TransposeOp, ReshapeOp, HintOp, ConvertLayoutOp>(op);
}

Rearranged::Rearranged(Value block)
    : source(block), bits(llvm::to_vector<20>(llvm::seq(indexBitsOf(block.getType())))) {
  while (passes(source.getDefiningOp())) {
    if (auto transpose = source.getDefiningOp<TransposeOp>())
      bits = transpose.getBitRelation().inSource(bits);
    source = source.getDefiningOp()->getOperand(0);
  }
}

} // namespace nereid::ir
