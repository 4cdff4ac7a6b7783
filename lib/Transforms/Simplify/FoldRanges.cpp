#include "nereid/Analysis/Ranges.h"
#include "nereid/Dialect/ThreadOps.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace nereid::ir {
#define GEN_PASS_DEF_FOLDRANGES
#include "nereid/Transforms/Passes.h.inc"

/// Returns `mask` with constants in place of its known elements, or null if none is known.
static Value foldMask(OpBuilder &builder, Value mask, const RangeAnalysis &ranges) {
  Location loc = mask.getLoc();
  if (std::optional<int64_t> all = ranges.constantOf(mask)) {
    Type type = mask.getType();
    return arith::ConstantOp::create(builder, loc,
                                     *all ? builder.getOneAttr(type) : builder.getZeroAttr(type));
  }
  auto type = dyn_cast<VectorType>(mask.getType());
  if (!type)
    return {};

  int64_t count = type.getNumElements();
  SmallVector<bool> constants(count);
  auto picks = llvm::to_vector(llvm::seq(count));
  bool changed = false;
  for (int64_t element = 0; element < count; ++element) {
    if (std::optional<APInt> known = ranges.of(mask, element).getConstantValue()) {
      constants[element] = known->isOne();
      picks[element] += count;
      changed = true;
    }
  }
  if (!changed)
    return {};
  Value known = arith::ConstantOp::create(builder, loc, builder.getBoolVectorAttr(constants));
  return vector::ShuffleOp::create(builder, loc, mask, known, picks);
}

namespace {
struct FoldRanges : impl::FoldRangesBase<FoldRanges> {
  void runOnOperation() override {
    const auto &ranges = getAnalysis<RangeAnalysis>();
    // The analysis knows the old values alone, so all is decided before anything is replaced.
    SmallVector<std::pair<OpOperand *, Value>> replacements;
    auto fold = [&](Operation *before, Value mask, auto &&uses) {
      OpBuilder builder(before);
      if (Value folded =
              matchPattern(mask, m_Constant()) ? Value() : foldMask(builder, mask, ranges))
        for (OpOperand &use : uses)
          replacements.emplace_back(&use, folded);
    };
    getOperation().walk([&](Operation *op) {
      llvm::TypeSwitch<Operation *>(op)
          .Case([&](arith::CmpIOp cmp) {
            if (!isa<VectorType>(cmp.getType()))
              fold(cmp, cmp, cmp->getUses());
          })
          .Case<ThreadLoadOp, ThreadPrefetchOp, ThreadStoreOp, ThreadAtomicOp>([&](auto access) {
            fold(access, access.getMask(), MutableArrayRef(access.getMaskMutable()));
          });
    });
    for (auto [use, folded] : replacements)
      use->set(folded);
    if (replacements.empty())
      markAllAnalysesPreserved();
  }
};
} // namespace

} // namespace nereid::ir
