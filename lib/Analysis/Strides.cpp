// The stride lattice, and its fixed point over a kernel.

#include "nereid/Analysis/Strides.h"
#include "ForwardSolver.h"
#include "nereid/Analysis/Ranges.h"
#include "nereid/Analysis/Search.h"
#include "nereid/Dialect/BlockOps.h"

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;

namespace nereid::ir {

Strides Strides::unknown(Type type) {
  Strides strides;
  strides.ofBit.resize(indexBitsOf(type));
  return strides;
}

void Strides::forget(int bit) {
  zeros = std::min(zeros, llvm::countr_zero(uint64_t(ofBit[bit].value_or(0))));
  ofBit[bit].reset();
}

int Strides::zerosOfAll(ArrayRef<int> except) const {
  int least = zeros;
  for (auto [bit, stride] : llvm::enumerate(ofBit))
    if (!llvm::is_contained(except, int(bit)))
      least = std::min(least, llvm::countr_zero(uint64_t(stride.value_or(0))));
  return least;
}

bool Strides::isWithinRun(int bit, int run) const {
  int64_t stride = ofBit[bit].value_or(0);
  return stride > 0 && stride < int64_t(1) << run;
}

int Strides::alignedRun(int limit) const {
  for (int run = std::min({limit, zeros, 32}); run > 0; --run) {
    BitMap inner;
    int64_t span = 0;
    for (auto [bit, stride] : llvm::enumerate(ofBit)) {
      if (isWithinRun(int(bit), run)) {
        inner.push_back(int(bit));
        span += stride.value_or(0);
      }
    }
    if (span < int64_t(1) << run && zerosOfAll(inner) >= run)
      return run;
  }
  return 0;
}

BitMap Strides::contiguousBits(int64_t unit) const {
  BitMap bits;
  for (const auto *next = llvm::find(ofBit, unit); next != ofBit.end();
       next = llvm::find(ofBit, unit << bits.size()))
    bits.push_back(int(next - ofBit.begin()));
  return bits;
}

BitMap Strides::vectorBits(int size, function_ref<bool(int)> usable) const {
  BitMap bits = contiguousBits(size);
  auto isTooWide = [&] {
    int64_t bytes = int64_t(size) << bits.size();
    return bytes > 16 || zerosOfAll(bits) < int(llvm::Log2_64(bytes)) ||
           (usable && !all_of(bits, usable));
  };
  while (!bits.empty() && isTooWide())
    bits.pop_back();
  return bits;
}

Strides Strides::join(Strides a, Strides b) {
  for (int bit : llvm::seq(int(a.ofBit.size()))) {
    if (a.ofBit[bit] != b.ofBit[bit]) {
      a.forget(bit);
      b.forget(bit);
    }
  }
  a.zeros = std::min(a.zeros, b.zeros);
  return a;
}

void Strides::print(raw_ostream &os) const {
  os << "strides [";
  llvm::interleaveComma(ofBit, os, [&](std::optional<int64_t> stride) {
    os << (stride ? std::to_string(*stride) : "?");
  });
  os << "], divisible by " << (int64_t(1) << zeros);
}

namespace {

using StrideLattice = FactLattice<Strides>;

class StridePropagation : public dataflow::SparseForwardDataFlowAnalysis<StrideLattice> {
public:
  StridePropagation(DataFlowSolver &solver, const RangeAnalysis &ranges, bool usesHints)
      : SparseForwardDataFlowAnalysis(solver), ranges(ranges), usesHints(usesHints) {}

  LogicalResult visitOperation(Operation *op, ArrayRef<const StrideLattice *> operands,
                               ArrayRef<StrideLattice *> results) override {
    SmallVector<Strides, 3> known;
    for (const StrideLattice *operand : operands) {
      const std::optional<Strides> &fact = operand->getValue().fact;
      if (!fact)
        return success();
      known.push_back(*fact);
    }
    Strides strides =
        isa<HintOp>(op) && !usesHints ? known.front() : inferStrides(op, known, ranges);
    for (StrideLattice *result : results)
      propagateIfChanged(result, result->join({strides}));
    return success();
  }

  void visitNonControlFlowArguments(Operation *op, const RegionSuccessor &successor,
                                    ArrayRef<StrideLattice *> arguments, unsigned first) override {
    auto loop = dyn_cast<LoopLikeOpInterface>(op);
    std::optional<Value> index = loop ? loop.getSingleInductionVar() : std::nullopt;
    if (!index || successor.isParent())
      return SparseForwardDataFlowAnalysis::visitNonControlFlowArguments(op, successor, arguments,
                                                                         first);
    // An index is its lower bound plus some steps, so it is as divisible as both.
    StrideLattice *lattice = getLatticeElement(*index);
    ProgramPoint *body = getProgramPointBefore(index->getParentBlock());
    for (Value part : {op->getOperand(0), op->getOperand(2)})
      propagateIfChanged(lattice, lattice->join(getLatticeElementFor(body, part)->getValue()));
  }

  void setToEntryState(StrideLattice *lattice) override {
    Value value = lattice->getAnchor();
    Strides strides = Strides::unknown(value.getType());
    if (auto kernel = dyn_cast<FunctionOpInterface>(value.getParentBlock()->getParentOp());
        kernel && isa<BlockArgument>(value)) {
      unsigned number = cast<BlockArgument>(value).getArgNumber();
      if (auto divisor = kernel.getArgAttrOfType<IntegerAttr>(number, kDivisibilityAttr))
        strides.zeros = std::min(int(divisor.getValue().countr_zero()), Strides::kMaxZeros);
    }
    propagateIfChanged(lattice, lattice->join({strides}));
  }

private:
  const RangeAnalysis &ranges;
  bool usesHints;
};

} // namespace

StrideAnalysis::StrideAnalysis(Operation *kernel) {
  const RangeAnalysis ranges(kernel);
  auto solve = [&](bool usesHints) {
    return solveForward<Strides, StridePropagation>(kernel, ranges, usesHints);
  };
  strides = solve(true);
  if (anyOpIn(kernel, llvm::IsaPred<HintOp>))
    proven = solve(false);
}

Strides StrideAnalysis::of(Value value) const {
  auto known = strides.find(value);
  return known == strides.end() ? Strides::unknown(value.getType()) : known->second;
}

Strides StrideAnalysis::provenOf(Value value) const {
  auto known = proven.find(value);
  return known == proven.end() ? of(value) : known->second;
}

} // namespace nereid::ir
