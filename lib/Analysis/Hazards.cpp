#include "nereid/Analysis/Hazards.h"
#include "nereid/Dialect/BlockOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

#include <numeric>

using namespace mlir;

namespace nereid::ir {
namespace {

/// The distance between two addresses, as a constant plus multiples of values. A block stands for
/// its first element. It holds modulo 2^32, which makes 32-bit offsets exact.
class Distance {
public:
  explicit Distance(Operation *loop, const StrideAnalysis &strides)
      : loop(loop), strides(strides) {}

  void add(Value value, uint32_t factor, int depth = 0) {
    Operation *op = depth < kMaxDepth ? value.getDefiningOp() : nullptr;
    auto addOperand = [&](int number, uint32_t scale) {
      add(op->getOperand(number), factor * scale, depth + 1);
    };
    APInt known;
    auto counted = scf::getForInductionVarOwner(value);
    if (loop && counted == loop && elementBytes(value.getType()) >= 4) {
      // Wherever a loop starts, two of its turns are whole steps apart.
      add(counted.getLowerBound(), factor, depth + 1);
      varyingZeros = std::min(varyingZeros, zerosOf(counted.getStep(), factor));
    } else if (!op || elementBytes(value.getType()) < 4) {
      addTerm(value, factor);
    } else if (matchPattern(value, m_ConstantInt(&known))) {
      constant += factor * uint32_t(known.getSExtValue());
    } else if (isa<AddPtrOp, arith::AddIOp, arith::SubIOp>(op)) {
      addOperand(0, 1);
      addOperand(1, isa<AddPtrOp>(op)        ? elementBytes(pointeeLike(value.getType()))
                    : isa<arith::SubIOp>(op) ? -1
                                             : 1);
    } else if (isa<arith::MulIOp>(op) && matchPattern(op->getOperand(1), m_ConstantInt(&known))) {
      addOperand(0, uint32_t(known.getSExtValue()));
    } else if (isa<ViewOpInterface, PointerCastOp, arith::ExtSIOp, arith::ExtUIOp>(op) &&
               elementBytes(op->getOperand(0).getType()) >= 4) {
      addOperand(0, 1);
    } else if (!isa<ArangeOp>(op)) {
      addTerm(value, factor);
    }
  }

  /// The trailing zeros of all but the constant.
  int zerosOfTerms() const {
    int zeros = varyingZeros;
    for (auto [value, factor] : terms)
      zeros = std::min(zeros, zerosOf(value, factor));
    return zeros;
  }

  uint32_t constant = 0;

private:
  static constexpr int kMaxDepth = 12;

  int zerosOf(Value value, uint32_t factor) const {
    return std::min(strides.provenOf(value).zeros + llvm::countr_zero(factor), 32);
  }

  /// What changes between iterations can't cancel.
  void addTerm(Value value, uint32_t factor) {
    if (loop && loop->isAncestor(value.getParentBlock()->getParentOp()))
      varyingZeros = std::min(varyingZeros, zerosOf(value, factor));
    else
      terms[value] += factor;
  }

  Operation *loop;
  const StrideAnalysis &strides;
  llvm::SmallDenseMap<Value, uint32_t> terms;
  int varyingZeros = 32;
};

} // namespace

/// The bytes from an access's first address to its end.
static int64_t spanOf(ArrayRef<int64_t> strides, int size) {
  return std::accumulate(strides.begin(), strides.end(), int64_t(size));
}

/// An access's strides other than 0, in order, if they are known and keep its elements distinct.
static std::optional<SmallVector<int64_t>> risingStrides(const Strides &pointers, int size) {
  auto sorted = pointers.ofBit;
  llvm::sort(sorted);
  SmallVector<int64_t> rising;
  for (std::optional<int64_t> stride : sorted) {
    if (stride == 0)
      continue;
    if (!stride || *stride < spanOf(rising, size) || *stride > 1 << 28)
      return std::nullopt;
    rising.push_back(*stride);
  }
  return rising;
}

/// Whether two indices may be `distance` apart, if bits have these rising `strides` and each is
/// past the span of those before it. Then few choices for the highest bit leave a distance that the
/// others can cover.
static bool mayBeApart(ArrayRef<int64_t> strides, int size, int64_t distance) {
  if (std::abs(distance) >= spanOf(strides, size))
    return false;
  return strides.empty() || llvm::any_of(std::array{0, 1, -1}, [&](int sign) {
           return mayBeApart(strides.drop_back(), size, distance - sign * strides.back());
         });
}

bool mayMeetAcrossThreads(AccessOpInterface earlier, AccessOpInterface later, Operation *loop,
                          int teamBits, const StrideAnalysis &strides) {
  if (teamBits == 0)
    return false;
  Layout layout = Layout::of(earlier.getPointer().getType(), teamBits);
  bool sameOwners = layout == Layout::of(later.getPointer().getType(), teamBits) &&
                    (layout.copyMask() == 0 || (earlier.isByFirstCopy() && later.isByFirstCopy()));
  if (sameOwners && layout.indexBits == 0)
    return false;

  int size = earlier.getElementBytes();
  Strides first = strides.provenOf(earlier.getPointer()),
          second = strides.provenOf(later.getPointer());
  std::optional<SmallVector<int64_t>> rising = risingStrides(first, size);
  if (!rising || first.ofBit != second.ofBit || size != later.getElementBytes())
    return true;

  Distance distance(loop, strides);
  distance.add(earlier.getPointer(), 1);
  distance.add(later.getPointer(), -1);
  int64_t period = int64_t(1) << distance.zerosOfTerms(), phase = distance.constant % period;
  if (period < spanOf(*rising, size))
    return true;
  if (phase == 0)
    return !sameOwners || llvm::is_contained(first.ofBit, 0);
  // Rows may lie between each other's, as the two halves of each head do.
  return mayBeApart(*rising, size, phase) || mayBeApart(*rising, size, period - phase);
}

} // namespace nereid::ir
