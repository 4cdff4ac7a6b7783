#include "nereid/Analysis/Accesses.h"
#include "nereid/Analysis/Strides.h"
#include "nereid/Dialect/BlockOps.h"
#include "nereid/Dialect/Kernel.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace nereid::ir {
#define GEN_PASS_DEF_CHECKBOUNDS
#include "nereid/Transforms/Passes.h.inc"

/// The bytes of the aligned runs of an access that its mask turns on or off as a whole.
static int runBytesOf(AccessOpInterface access, const StrideAnalysis &strides) {
  Strides masks = access.getMask() ? strides.of(access.getMask()) : Strides();
  BitMap run = strides.of(access.getPointer()).vectorBits(access.getElementBytes(), [&](int bit) {
    return !access.getMask() || masks.isConstantOver(bit);
  });
  return access.getElementBytes() << run.size();
}

static void guard(func::FuncOp kernel, AccessOpInterface access, const Origins &origins,
                  int runBytes) {
  ImplicitLocOpBuilder b(access->getLoc(), access);
  Type addressType = like(access.getPointer().getType(), b.getI64Type());
  auto spread = [&](Value scalar) -> Value {
    return isa<TensorType>(addressType) ? SplatOp::create(b, addressType, scalar) : scalar;
  };
  Value first = PointerCastOp::create(b, addressType, access.getPointer());
  if (runBytes > access.getElementBytes())
    first = arith::AndIOp::create(b, first, spread(arith::ConstantIntOp::create(b, -runBytes, 64)));
  Value last =
      arith::AddIOp::create(b, first, spread(arith::ConstantIntOp::create(b, runBytes - 1, 64)));

  Value inside = arith::ConstantOp::create(b, b.getZeroAttr(maskLike(addressType)));
  SmallVector<std::string> names;
  for (int argument : origins.arguments.set_bits()) {
    using enum KernelParameter::Kind;
    Value begin = spread(hiddenParameter(kernel, {Begin, argument}));
    Value end = spread(hiddenParameter(kernel, {End, argument}));
    Value within =
        arith::AndIOp::create(b, arith::CmpIOp::create(b, arith::CmpIPredicate::uge, first, begin),
                              arith::CmpIOp::create(b, arith::CmpIPredicate::ult, last, end));
    inside = b.createOrFold<arith::OrIOp>(within, inside);
    auto name = kernel.getArgAttrOfType<StringAttr>(argument, kNameAttr);
    names.push_back(name ? "'" + name.str() + "'" : "argument " + std::to_string(argument));
  }

  // A mask must be on no more than its element is inside.
  Value fine = inside, mask = inside;
  if (access.getMask()) {
    fine = arith::CmpIOp::create(b, arith::CmpIPredicate::ule, access.getMask(), inside);
    mask = arith::AndIOp::create(b, access.getMask(), inside);
  }
  std::string message =
      access->getName().stripDialect().str() + " out of the bounds of " + llvm::join(names, " or ");
  AssertOp::create(b, fine, message, /*bounds=*/true);
  access.getMaskMutable().assign(mask);
}

namespace {
struct CheckBounds : impl::CheckBoundsBase<CheckBounds> {
  void runOnOperation() override {
    const auto &accesses = getAnalysis<AccessAnalysis>();
    const StrideAnalysis *strides =
        hasProducts(getOperation()) ? &getAnalysis<StrideAnalysis>() : nullptr;
    getOperation().walk([&](Operation *op) {
      if (auto access = dyn_cast<AccessOpInterface>(op))
        if (Origins origins = accesses.originsOf(access.getPointer()); !origins.untraced)
          guard(getOperation(), access, origins,
                strides ? runBytesOf(access, *strides) : access.getElementBytes());
    });
  }
};
} // namespace

} // namespace nereid::ir
