#include "Lowering.h"
#include "SmallFloats.h"
#include "nereid/Dialect/BlockOps.h"
#include "nereid/Dialect/Kernel.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace nereid::ir;

namespace nereid::target {

static LogicalResult requireThreadIR(FunctionOpInterface kernel) {
  auto isOfBlockIR = llvm::IsaPred<TensorType, PointerType, TileType>;
  WalkResult result = kernel.walk([&](Block *body) {
    auto makesSome = [&](Operation &op) { return llvm::any_of(op.getResultTypes(), isOfBlockIR); };
    return llvm::any_of(body->getArgumentTypes(), isOfBlockIR) || llvm::any_of(*body, makesSome)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  if (result.wasInterrupted())
    return emitError(kernel.getLoc(), "the kernel has blocks or pointers: distribute it first");
  return success();
}

LogicalResult forEachKernel(Operation *module,
                            function_ref<LogicalResult(FunctionOpInterface, Mapping)> lower) {
  for (auto kernel : llvm::to_vector(module->getRegion(0).getOps<FunctionOpInterface>())) {
    FailureOr<Mapping> mapping = mappingOf(kernel);
    if (failed(mapping) || failed(requireThreadIR(kernel)) || failed(lower(kernel, *mapping)))
      return failure();
  }
  return success();
}

LogicalResult Lowering::run() {
  // Each step may make ops for the later ones.
  for (auto step : {&Lowering::emulateAtomic, &Lowering::lowerSmallFloats, &Lowering::lowerMath,
                    &Lowering::lowerThreadOp})
    rewriteEach([&](Operation *op) { return (this->*step)(op); });
  auto refuseLeftover = [](Operation *op) -> WalkResult {
    if (isa_and_present<NereidDialect>(op->getDialect()))
      return op->emitOpError("has no lowering for this target");
    return WalkResult::advance();
  };
  return failure(kernel.walk(refuseLeftover).wasInterrupted());
}

void Lowering::rewriteEach(function_ref<std::optional<Value>(Operation *)> rewrite) {
  kernel.getFunctionBody().walk([&](Operation *op) {
    setInsertionPoint(op);
    setLoc(op->getLoc());
    if (std::optional<Value> replacement = rewrite(op)) {
      if (*replacement)
        op->getResult(0).replaceAllUsesWith(*replacement);
      op->erase();
    }
  });
}

//===----------------------------------------------------------------------===//
// Calls
//===----------------------------------------------------------------------===//

Value Lowering::call(StringRef name, Type result, ValueRange arguments, int fixed) {
  Operation *module = kernel->getParentOp();
  auto parameters = llvm::to_vector(arguments.take_front(size_t(fixed)).getTypes());
  auto type = LLVM::LLVMFunctionType::get(result ? result : LLVM::LLVMVoidType::get(context),
                                          parameters, /*isVarArg=*/fixed >= 0);
  if (!SymbolTable::lookupSymbolIn(module, name)) {
    OpBuilder top(module->getRegion(0));
    LLVM::LLVMFuncOp::create(top, module->getLoc(), name, type);
  }
  return LLVM::CallOp::create(*this, type, name, arguments).getResult();
}

Value Lowering::intrinsic(StringRef name, Type result, ValueRange arguments) {
  if (result)
    return LLVM::CallIntrinsicOp::create(*this, result, getStringAttr(name), arguments)
        .getResult(0);
  LLVM::CallIntrinsicOp::create(*this, getStringAttr(name), arguments);
  return {};
}

Value Lowering::local(Type type) {
  InsertionGuard guard(*this);
  setInsertionPointToStart(&kernel.front());
  Value slot = LLVM::AllocaOp::create(*this, LLVM::LLVMPointerType::get(context), type, i32(1), 8);
  LLVM::StoreOp::create(*this, LLVM::ZeroOp::create(*this, type), slot);
  return slot;
}

Lowering::Words Lowering::elementsOf(Value vector) {
  return llvm::map_to_vector(llvm::seq(lengthOf(vector)),
                             [&](int64_t index) { return extract(vector, index); });
}

Value Lowering::string(StringRef text) {
  std::string name = (kernel.getName() + "_text" + Twine(strings++)).str();
  return LLVM::createGlobalString(getLoc(), *this, name, text.str() + '\0',
                                  LLVM::Linkage::Internal);
}

//===----------------------------------------------------------------------===//
// Floats
//===----------------------------------------------------------------------===//

Value Lowering::extend(Value small) { return decodeSmallFloat(*this, small); }

Value Lowering::truncate(Value wide, Type element) {
  return encodeSmallFloat(*this, wide, element);
}

Value Lowering::convertFloat(Value value, Type element) {
  if (isSmallFloat(value.getType())) {
    value = extend(value);
    // What went through f16 on the way needn't go on and come back.
    if (auto wider = value.getDefiningOp<arith::ExtFOp>();
        wider && getElementTypeOrSelf(wider.getIn()) == element)
      return wider.getIn();
  }
  Type from = getElementTypeOrSelf(value), to = like(value.getType(), element);
  if (from == element)
    return value;
  if (element.isF64())
    return arith::ExtFOp::create(*this, to, value);
  if (element.isF32())
    return arith::TruncFOp::create(*this, to, value);
  if (from.isF64()) {
    // Rounding to odd on the way keeps two roundings from adding up.
    Value chopped = truncateTowardZero(value, getF32Type());
    Value inexact =
        arith::CmpFOp::create(*this, arith::CmpFPredicate::ONE, convertFloat(chopped, from), value);
    value = reinterpret(bitOr(asInteger(chopped), resize(inexact, 32)), getF32Type());
  }
  return truncate(value, element);
}

Value Lowering::truncateTowardZero(Value value, Type element) {
  if (isSmallFloat(value.getType()))
    value = extend(value);
  Value nearest = convertFloat(value, element);
  Value back = convertFloat(nearest, getElementTypeOrSelf(value));
  Value grew =
      arith::CmpFOp::create(*this, arith::CmpFPredicate::OGT, math::AbsFOp::create(*this, back),
                            math::AbsFOp::create(*this, value));
  return reinterpret(sub(asInteger(nearest), resize(grew, element.getIntOrFloatBitWidth())),
                     element);
}

std::optional<Value> Lowering::lowerSmallFloats(Operation *op) {
  if (!op->hasTrait<OpTrait::Elementwise>() || isa<arith::BitcastOp, arith::SelectOp>(op))
    return std::nullopt;
  Type type = op->getResult(0).getType(), element = getElementTypeOrSelf(type);
  if (auto narrowing = dyn_cast<arith::TruncFOp>(op);
      narrowing && narrowing.getRoundingmode() == arith::RoundingMode::toward_zero)
    return truncateTowardZero(narrowing.getIn(), element);
  if (isa<arith::ExtFOp, arith::TruncFOp>(op))
    return convertFloat(op->getOperand(0), element);
  if (!isSmallFloat(type) && llvm::none_of(op->getOperandTypes(), isSmallFloat))
    return std::nullopt;
  if (Value native = lowerArithmetic(op))
    return native;

  // f32 has more than twice their bits, so a sum, a product or a quotient is rounded as if only
  // once. An fma needs more. An integer past 2^24 is rounded twice, as PyTorch does it.
  Type wide = isa<math::FmaOp>(op) ? getF64Type() : getF32Type();
  IRMapping widened;
  for (Value operand : op->getOperands())
    if (isSmallFloat(operand.getType()))
      widened.map(operand, convertFloat(operand, wide));
  Value result = clone(*op, widened)->getResult(0);
  if (!isSmallFloat(type))
    return result;
  result.setType(like(type, wide));
  return convertFloat(result, element);
}

/// The libdevice function for an op that LLVM would abort on or get wrong.
static std::optional<std::string> libdeviceNameOf(Operation *op) {
  using namespace math;
  if (auto call = dyn_cast<LibdeviceOp>(op))
    return call.getCallee().str();
  bool isNative =
      isa<AbsFOp, AbsIOp, CeilOp, CopySignOp, CountLeadingZerosOp, CountTrailingZerosOp, CtPopOp,
          FloorOp, FmaOp, IsFiniteOp, IsNaNOp, RoundEvenOp, SqrtOp, TruncOp>(op);
  if (!isa<arith::RemFOp>(op) && (!isa<MathDialect>(op->getDialect()) || isNative))
    return std::nullopt;
  StringRef name = isa<arith::RemFOp>(op) ? "fmod"
                   : isa<PowFOp>(op)      ? "pow"
                                          : op->getName().stripDialect();
  return ("__nv_" + name + (getElementTypeOrSelf(op->getResult(0)).isF32() ? "f" : "")).str();
}

std::optional<Value> Lowering::lowerMath(Operation *op) {
  if (!op->hasTrait<OpTrait::Elementwise>())
    return std::nullopt;
  if (Value native = lowerArithmetic(op))
    return native;
  // LLVM's plain conversions are undefined out of range.
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
    return intrinsic(isa<arith::FPToSIOp>(op) ? "llvm.fptosi.sat" : "llvm.fptoui.sat",
                     op->getResult(0).getType(), op->getOperands());
  std::optional<std::string> name = libdeviceNameOf(op);
  if (!name)
    return std::nullopt;
  return forEachElement(op->getOperands(), [&](ValueRange scalars) {
    return call(*name, getElementTypeOrSelf(op->getResult(0)), scalars);
  });
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

/// What an atomic of this kind stores where it finds `old`.
static Value updatedValue(ThreadBuilder &b, AtomicKind kind, Value old, Value operand) {
  switch (kind) {
  case AtomicKind::Max:
    return arith::MaxSIOp::create(b, old, operand);
  case AtomicKind::Min:
    return arith::MinSIOp::create(b, old, operand);
  case AtomicKind::UMax:
    return arith::MaxUIOp::create(b, old, operand);
  case AtomicKind::UMin:
    return arith::MinUIOp::create(b, old, operand);
  default:
    return arith::AddFOp::create(b, old, operand);
  }
}

/// Turns an update that the machine can't make atomically into loops of compare-and-swap: some
/// additions of floats, and the extremes of 16 bits.
std::optional<Value> Lowering::emulateAtomic(Operation *op) {
  auto atomic = dyn_cast<ThreadAtomicOp>(op);
  if (!atomic)
    return std::nullopt;
  Type element = atomic.getType().getElementType();
  bool isNarrowExtreme =
      elementBytes(element) == 2 &&
      llvm::is_contained({AtomicKind::Max, AtomicKind::Min, AtomicKind::UMax, AtomicKind::UMin},
                         atomic.getKind());
  if (isa<FloatType>(element) ? addsAtomically(element) : !isNarrowExtreme)
    return std::nullopt;

  int64_t count = lengthOf(atomic), width = count / lengthOf(atomic.getAddresses());
  SmallVector<Value> olds;
  for (int64_t i = 0; i < count; ++i) {
    Value address =
        add(slice(atomic.getAddresses(), i / width, 1), i % width * elementBytes(element));
    Value mask = slice(atomic.getMask(), i / width, 1), operand = slice(atomic.getValues(), i, 1);
    // The first guess is zero, which is also what a masked element gives.
    Value guess = asInteger(zero(operand.getType()));
    auto loop = scf::WhileOp::create(*this, guess.getType(), guess);
    InsertionGuard guard(*this);
    guess = createBlock(&loop.getBefore(), {}, guess.getType(), getLoc())->getArgument(0);
    Value next = updatedValue(*this, atomic.getKind(), reinterpret(guess, element), operand);
    Value seen = ThreadAtomicOp::create(*this, AtomicKind::CAS, atomic.getScope(),
                                        atomic.getSpace(), address, asInteger(next), guess, mask);
    Value failed = arith::CmpIOp::create(*this, arith::CmpIPredicate::ne, seen, guess);
    scf::ConditionOp::create(*this, extract(failed, 0), seen);
    Block *again = createBlock(&loop.getAfter(), {}, guess.getType(), getLoc());
    scf::YieldOp::create(*this, again->getArguments());
    olds.push_back(loop.getResult(0));
  }
  return reinterpret(concatenate(olds), element);
}

Value Lowering::inWordsOfPieces(Value values, int64_t pieces) {
  int64_t size = elementBytes(values.getType()), pieceBytes = size * lengthOf(values) / pieces;
  return regroup(values, getIntegerType(8 * std::max(size, std::min<int64_t>(pieceBytes, 4))));
}

Lowering::Words Lowering::forEachPiece(Value addresses, Value mask, Value words,
                                       function_ref<Words(Piece &, int64_t)> access) {
  int64_t count = lengthOf(addresses), width = lengthOf(words) / count;
  Words all;
  for (int64_t index = 0; index < count; ++index) {
    Piece piece{extract(addresses, index), extract(mask, index), {}};
    for (int64_t word = 0; word < width; ++word)
      piece.words.push_back(extract(words, index * width + word));
    bool isOff = matchPattern(piece.predicate, m_Zero());
    if (matchPattern(piece.predicate, m_One()))
      piece.predicate = nullptr;
    all.append(isOff ? piece.words : access(piece, index));
  }
  return all;
}

std::optional<Value> Lowering::lowerThreadOp(Operation *op) {
  if (auto read = dyn_cast<ThreadLoadOp>(op)) {
    Value other = inWordsOfPieces(read.getOther(), lengthOf(read.getAddresses()));
    Words words = forEachPiece(read.getAddresses(), read.getMask(), other,
                               [&](Piece &piece, int64_t) { return load(read, piece); });
    return regroup(assemble(words), read.getType().getElementType());
  }
  if (auto write = dyn_cast<ThreadStoreOp>(op)) {
    Value words = inWordsOfPieces(write.getValues(), lengthOf(write.getAddresses()));
    forEachPiece(write.getAddresses(), write.getMask(), words, [&](Piece &piece, int64_t) {
      store(write, piece);
      return Words();
    });
    return Value();
  }
  if (auto atomic = dyn_cast<ThreadAtomicOp>(op)) {
    Words olds(lengthOf(atomic), zero(atomic.getType().getElementType()));
    forEachPiece(atomic.getAddresses(), atomic.getMask(), atomic.getValues(),
                 [&](Piece &piece, int64_t index) {
                   if (atomic.getExpected())
                     piece.words.push_back(extract(atomic.getExpected(), index));
                   if (Value old = update(atomic, piece))
                     olds[index] = old;
                   return Words();
                 });
    return assemble(olds);
  }
  if (isa<ThreadTurnOp>(op)) {
    Value counter = local(getI32Type());
    Value turns = LLVM::LoadOp::create(*this, getI32Type(), counter);
    LLVM::StoreOp::create(*this, add(turns, 1), counter);
    return turns;
  }
  return isa_and_present<NereidDialect>(op->getDialect()) ? lowerMachineOp(op) : std::nullopt;
}

} // namespace nereid::target
