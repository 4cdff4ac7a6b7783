// The verifiers and the effects of the ops that run a user's code on elements.

#include "nereid/Dialect/BlockOps.h"
#include "nereid/Dialect/ThreadOps.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace nereid::ir {

using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;

static LogicalResult verifyOneShape(Operation *op) {
  SmallVector<Type> shapes;
  for (Type type : llvm::concat<Type>(op->getOperandTypes(), op->getResultTypes()))
    shapes.push_back(maskLike(type));
  return llvm::all_equal(shapes) ? success()
                                 : op->emitOpError("needs one shape for all operands and results");
}

//===----------------------------------------------------------------------===//
// Assembly
//===----------------------------------------------------------------------===//

SmallVector<Value> AssemblyOp::getImmediates() {
  SmallVector<Value> immediates;
  SmallVector<Constraint> registers = llvm::cantFail(parseConstraints(getConstraints()));
  ArrayRef<Constraint> inputs =
      ArrayRef(registers).drop_while([](Constraint some) { return some.isOutput; });
  for (Value argument : getArguments())
    for (unsigned i = 0; i < getPack(); i += elementsInRegister(argument.getType(), getPack()))
      if (inputs.consume_front().bits == 0)
        immediates.push_back(argument);
  return immediates;
}

bool isConstantThroughout(Value value) {
  while (auto view = value.getDefiningOp<ViewOpInterface>())
    value = view.getSource();
  return matchPattern(value, m_Constant());
}

LogicalResult AssemblyOp::verify() {
  std::string flaw =
      flawOfAssembly(getText(), getConstraints(), getPack(), getOperandTypes(), getResultTypes());
  if (!flaw.empty())
    return emitOpError("is ill-formed: ") << flaw;
  if (!llvm::all_of(getImmediates(), isConstantThroughout))
    return emitOpError("needs a constant for each immediate");
  return verifyOneShape(*this);
}

void AssemblyOp::getEffects(Effects &effects) {
  Conduct conduct = getIsPure() ? getConduct() : Conduct{.writes = true};
  if (conduct.touchesMemory())
    effects.emplace_back(MemoryEffects::Read::get());
  if (conduct.writes || conduct.orders)
    effects.emplace_back(MemoryEffects::Write::get());
}

Speculation::Speculatability AssemblyOp::getSpeculatability() {
  Conduct conduct = getConduct();
  return getIsPure() && !conduct.touchesMemory() && !conduct.seesThreads && !conduct.loops
             ? Speculation::Speculatable
             : Speculation::NotSpeculatable;
}

LogicalResult ThreadAssemblyOp::verify() {
  std::string flaw =
      flawOfAssembly(getText(), getConstraints(), 1, getOperandTypes(), getResultTypes());
  return flaw.empty() ? success() : emitOpError("is ill-formed: ") << flaw;
}

void ThreadAssemblyOp::getEffects(Effects &effects) {
  if (getIsPure())
    return;
  effects.emplace_back(MemoryEffects::Read::get());
  effects.emplace_back(MemoryEffects::Write::get());
}

//===----------------------------------------------------------------------===//
// Maps
//===----------------------------------------------------------------------===//

bool isFitToMap(Block &body) {
  WalkResult unfit = body.walk([](Operation *op) {
    bool hasBlock = llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>) ||
                    llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>);
    bool writes = hasEffect<MemoryEffects::Write>(op) && !isa<AssertOp>(op);
    return hasBlock || writes ? WalkResult::interrupt() : WalkResult::advance();
  });
  return !unfit.wasInterrupted();
}

LogicalResult MapOp::verifyRegions() {
  if (getNumOperands() == 0 || getNumResults() == 0)
    return emitOpError("needs at least one source and one result");
  if (failed(verifyOneShape(*this)))
    return failure();
  if (elementCount(getType(0)) % getPack() != 0)
    return emitOpError("needs a pack that divides the number of elements");
  auto packsOf = [&](TypeRange blocks) {
    SmallVector<Type> elements;
    for (Type block : blocks)
      elements.append(getPack(), getElementTypeOrSelf(block));
    return elements;
  };
  Block &body = getFunction().front();
  if (!llvm::equal(body.getArgumentTypes(), packsOf(getOperandTypes())))
    return emitOpError("needs a function that takes a pack of elements of each source");
  auto yield = dyn_cast<YieldOp>(body.back());
  if (!yield || !llvm::equal(yield.getOperandTypes(), packsOf(getResultTypes())))
    return emitOpError("needs a function that yields a pack of elements for each result");
  if (!isFitToMap(body))
    return emitOpError("needs a function on scalars, without side effects but assertions");
  return success();
}

} // namespace nereid::ir
