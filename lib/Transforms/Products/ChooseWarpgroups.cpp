#include "Fragments.h"
#include "nereid/Analysis/Search.h"
#include "nereid/Analysis/Strides.h"
#include "nereid/Dialect/Kernel.h"
#include "nereid/Dialect/ThreadBuilder.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace nereid::ir {

#define GEN_PASS_DEF_CHOOSEWARPGROUPS
#include "nereid/Transforms/Passes.h.inc"

/// Whether an operand is loaded with M or N contiguous. A copy can't transpose it, and `wgmma` can
/// only for 16 bits.
static bool liesAcross(DotOp op, bool isLeft, const StrideAnalysis &strides) {
  Product product(op);
  Rearranged view(isLeft ? op.getLeft() : op.getRight());
  auto load = view.source.getDefiningOp<LoadOp>();
  if (!load || product.size == 2)
    return false;
  BitMap run = strides.of(load.getPointer()).contiguousBits(product.size);
  return !run.empty() && run.front() != view.inSource(product.axesOf(isLeft).first).front();
}

namespace {

struct ChooseWarpgroups : impl::ChooseWarpgroupsBase<ChooseWarpgroups> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    // A call of `printf` anywhere makes ptxas wait for each `wgmma`.
    if (threads < kWarpgroupSize || !hasProducts(kernel) || anyOpIn(kernel, llvm::IsaPred<PrintOp>))
      return markAllAnalysesPreserved();
    setMatrixUnits(kernel);
    const auto &strides = getAnalysis<StrideAnalysis>();
    kernel.walk([&](DotOp op) {
      if (Product(op).suitsWarpgroups() && !liesAcross(op, true, strides) &&
          !liesAcross(op, false, strides) && honorLimit(op))
        op->setAttr(kWarpgroupsAttr, UnitAttr::get(&getContext()));
    });
  }

  /// A `wgmma` sums 8-bit floats with few digits. If the author limits that to one product or more,
  /// each starts afresh, which takes twice the registers.
  bool honorLimit(DotOp op) const {
    constexpr int kMostWords = 64;
    std::optional<uint32_t> limit = op.getImprecise();
    if (limit && *limit < op.getLeft().getType().getShape().back())
      return false;
    if (!limit || matchPattern(op.getAddend(), m_AnyZeroFloat()))
      return true;
    if (elementCount(op.getType()) / threads > kMostWords)
      return false;
    ThreadBuilder b(op);
    Value zeros = b.zero(op.getType());
    b.setInsertionPointAfter(op);
    auto sum = arith::AddFOp::create(b, op.getAddend(), op);
    op.getResult().replaceAllUsesExcept(sum, sum);
    op.getAddendMutable().assign(zeros);
    return true;
  }
};

} // namespace

} // namespace nereid::ir
