#include "nereid/Dialect/Dialect.h"
#include "nereid/Target/Passes.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Rewrite/PatternApplicator.h"

using namespace mlir;

namespace nereid::target {
#define GEN_PASS_DEF_CONVERTTOLLVM
#include "nereid/Target/Passes.h.inc"

namespace {

/// A constant of a float type that LLVM holds as an integer.
struct ConstantBits : ConvertOpToLLVMPattern<arith::ConstantOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult matchAndRewrite(arith::ConstantOp op, OpAdaptor,
                                ConversionPatternRewriter &rewriter) const override {
    Type type = typeConverter->convertType(op.getType());
    if (type == op.getType() || !isa<FloatType>(getElementTypeOrSelf(op.getType())))
      return failure();
    Attribute bits;
    if (auto elements = dyn_cast<DenseElementsAttr>(op.getValue()))
      bits = elements.bitcast(getElementTypeOrSelf(type));
    else
      bits = IntegerAttr::get(type, cast<FloatAttr>(op.getValue()).getValue().bitcastToAPInt());
    rewriter.replaceOpWithNewOp<LLVM::ConstantOp>(op, type, bits);
    return success();
  }
};

/// Upstream refuses any `arith` op on a float type that LLVM holds as an integer, even these.
template <typename From, typename To>
struct Move : ConvertOpToLLVMPattern<From> {
  using ConvertOpToLLVMPattern<From>::ConvertOpToLLVMPattern;

  LogicalResult matchAndRewrite(From op, typename From::Adaptor adaptor,
                                ConversionPatternRewriter &rewriter) const override {
    rewriter.replaceOpWithNewOp<To>(op, TypeRange(this->typeConverter->convertType(op.getType())),
                                    adaptor.getOperands());
    return success();
  }
};

/// Each `scf` op splits its block, which moves all that follows it. From the last op to the first
/// that is linear, and outside a conversion nothing keeps a record of each move.
void flattenControlFlow(Operation *module) {
  RewritePatternSet patterns(module->getContext());
  populateSCFToControlFlowConversionPatterns(patterns);
  FrozenRewritePatternSet frozen(std::move(patterns));
  PatternApplicator applicator(frozen);
  applicator.applyDefaultCostModel();

  SmallVector<Operation *> structured;
  module->walk<WalkOrder::PreOrder, ReverseIterator>([&](Operation *op) {
    if (isa<scf::IfOp, scf::ForOp, scf::WhileOp>(op))
      structured.push_back(op);
  });
  PatternRewriter rewriter(module->getContext());
  for (Operation *op : structured)
    (void)applicator.matchAndRewrite(op, rewriter); // The conversion reports one that is left.
}

struct ConvertToLLVM : impl::ConvertToLLVMBase<ConvertToLLVM> {
  using Base::Base;

  void runOnOperation() override {
    MLIRContext *context = &getContext();
    flattenControlFlow(getOperation());
    LLVMTypeConverter types(context);
    if (halvesAsIntegers)
      types.addConversion([](Type type) -> std::optional<Type> {
        // Vectors too, which the converter would otherwise keep as they are.
        Type element = getElementTypeOrSelf(type);
        if (!element.isF16() && !element.isBF16())
          return std::nullopt;
        return ir::like(type, IntegerType::get(type.getContext(), 16));
      });

    RewritePatternSet patterns(context);
    patterns.add<ConstantBits, Move<arith::BitcastOp, LLVM::BitcastOp>,
                 Move<arith::SelectOp, LLVM::SelectOp>>(types, /*benefit=*/2);
    arith::populateCeilFloorDivExpandOpsPatterns(patterns);
    arith::populateArithToLLVMConversionPatterns(types, patterns);
    cf::populateControlFlowToLLVMConversionPatterns(types, patterns);
    populateFuncToLLVMConversionPatterns(types, patterns);
    populateMathToLLVMConversionPatterns(types, patterns);
    ub::populateUBToLLVMConversionPatterns(types, patterns);
    populateVectorToLLVMConversionPatterns(types, patterns);

    LLVMConversionTarget target(*context);
    target.addLegalOp<ModuleOp>();
    ConversionConfig config;
    config.foldingMode = DialectConversionFoldingMode::AfterPatterns;
    // No pattern fails halfway, so the driver needn't keep a record to undo them by.
    config.allowPatternRollback = false;
    if (failed(applyFullConversion(getOperation(), target, std::move(patterns), config)))
      return signalPassFailure();

    SmallVector<UnrealizedConversionCastOp> casts;
    getOperation().walk([&](UnrealizedConversionCastOp cast) { casts.push_back(cast); });
    reconcileUnrealizedCasts(casts);
  }
};

} // namespace

} // namespace nereid::target
