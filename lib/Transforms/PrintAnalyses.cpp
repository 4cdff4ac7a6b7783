#include "nereid/Analysis/Accesses.h"
#include "nereid/Analysis/Ranges.h"
#include "nereid/Analysis/Strides.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace nereid::ir {
#define GEN_PASS_DEF_PRINTANALYSES
#include "nereid/Transforms/Passes.h.inc"

namespace {
struct PrintAnalyses : impl::PrintAnalysesBase<PrintAnalyses> {
  void runOnOperation() override {
    getOperation().walk([&](Operation *op) {
      if (op->hasAttr("show"))
        for (Value result : op->getResults())
          emitRemark(op->getLoc(), describe(result));
    });
    markAllAnalysesPreserved();
  }

  std::string describe(Value value) {
    std::string text;
    llvm::raw_string_ostream os(text);
    getAnalysis<StrideAnalysis>().of(value).print(os);
    if (Type element = getElementTypeOrSelf(value); isa<PointerType>(element)) {
      getAnalysis<AccessAnalysis>().originsOf(value).print(os << ", from ");
    } else if (element.isInteger() && !element.isInteger(1)) {
      ConstantIntRanges range = getAnalysis<RangeAnalysis>().of(value);
      os << ", from " << range.smin() << " to " << range.smax();
    }
    return text;
  }
};
} // namespace

} // namespace nereid::ir
