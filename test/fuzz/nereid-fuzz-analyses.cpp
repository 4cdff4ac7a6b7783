// Builds random index arithmetic in block IR, computes every element of it, and checks that all
// that the stride and range analyses claim is true.

#include "Campaign.h"
#include "Random.h"
#include "nereid/Analysis/Ranges.h"
#include "nereid/Analysis/Strides.h"
#include "nereid/Dialect/BlockOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::arith;
using namespace nereid;
using namespace nereid::ir;
using fuzz::Random;
using fuzz::Shape;

namespace {

using Elements = SmallVector<APInt>;

unsigned widthOf(Value value) {
  Type element = getElementTypeOrSelf(value);
  return element.isInteger() ? element.getIntOrFloatBitWidth() : 64;
}

APInt integer(unsigned width, int64_t value) { return APInt(64, value).trunc(width); }

/// Writes a kernel `(ptr, i32, i32, i32)` whose blocks all have one 2-D shape.
class Writer : Random, ImplicitLocOpBuilder {
public:
  Writer(MLIRContext &context, uint64_t seed)
      : Random(seed), ImplicitLocOpBuilder(UnknownLoc::get(&context), &context),
        shape(shapeOf(between(1, 6), 2)) {}

  OwningOpRef<func::FuncOp> write() {
    Type i32 = getI32Type(), pointer = PointerType::get(getIntegerType(among({8, 16, 32})));
    auto kernel =
        func::FuncOp::create(getLoc(), "f", getFunctionType({pointer, i32, i32, i32}, {}));
    kernel.setArgAttr(0, kDivisibilityAttr, getI32IntegerAttr(16));
    kernel.setArgAttr(1, kDivisibilityAttr, getI32IntegerAttr(16));
    setInsertionPointToStart(kernel.addEntryBlock());
    scalars.assign(kernel.args_begin() + 1, kernel.args_end());
    scalars.push_back(ProgramIdOp::create(*this, 1));
    Value pointers = SplatOp::create(*this, blockOf(pointer), kernel.getArgument(0));
    for (int count = 0; count < 2; ++count)
      pointers = AddPtrOp::create(*this, pointers, block(among({32, 32, 64}), between(1, 5)));
    func::ReturnOp::create(*this);
    return kernel;
  }

private:
  RankedTensorType blockOf(Type element) { return RankedTensorType::get(shape, element); }
  Value i32(int64_t value) { return ConstantIntOp::create(*this, int32_t(value), 32); }
  Value uniform(unsigned width, int64_t value) {
    return ConstantOp::create(
        *this, DenseElementsAttr::get(blockOf(getIntegerType(width)), integer(width, value)));
  }

  Value resize(Value value, unsigned width) {
    Type type = like(value.getType(), getIntegerType(width));
    if (widthOf(value) >= width)
      return widthOf(value) == width ? value : TruncIOp::create(*this, type, value);
    return oneIn(2) ? Value(ExtSIOp::create(*this, type, value))
                    : ExtUIOp::create(*this, type, value);
  }

  Value leaf() {
    if (oneIn(3))
      return SplatOp::create(*this, blockOf(getI32Type()), scalars[below(scalars.size())]);
    if (!carried.empty() && oneIn(2))
      return carried[below(carried.size())];
    Shape part = shape;
    if (!oneIn(3))
      part[below(2)] = 1;
    Value line = ArangeOp::create(*this, RankedTensorType::get(part[0] * part[1], getI32Type()));
    Value tile = ReshapeOp::create(*this, RankedTensorType::get(part, getI32Type()), line);
    return BroadcastOp::create(*this, blockOf(getI32Type()), tile);
  }

  Value transposed(Value source) {
    Type element = getElementTypeOrSelf(source);
    Value turned = TransposeOp::create(*this, RankedTensorType::get({shape[1], shape[0]}, element),
                                       source, ArrayRef{1, 0});
    return ReshapeOp::create(*this, source.getType(), turned);
  }

  Value compare(int depth) {
    unsigned width = among({8, 32, 32, 64});
    Value a = block(width, depth), b = oneIn(2) ? uniform(width, interesting()) : block(width, 1);
    if (oneIn(2))
      std::swap(a, b);
    return CmpIOp::create(*this, CmpIPredicate(below(10)), a, b);
  }

  Value loop(unsigned width, int depth) {
    Value first = oneIn(2) ? scalars[below(scalars.size())] : i32(interesting());
    int step = among({1, 3, 4, 16});
    Value end = AddIOp::create(*this, first, i32(between(0, 3 * step)));
    Value initial = block(width, depth);
    auto op = scf::ForOp::create(*this, first, end, i32(step), initial);
    InsertionGuard guard(*this);
    setInsertionPointToStart(op.getBody());
    scalars.push_back(op.getInductionVar());
    carried.push_back(op.getRegionIterArg(0));
    scf::YieldOp::create(*this, oneIn(2) ? binary(carried.back(), depth) : block(width, depth));
    scalars.pop_back();
    carried.pop_back();
    return op.getResult(0);
  }

  Value branch(unsigned width, int depth) {
    Value condition = CmpIOp::create(*this, CmpIPredicate::slt, scalars[0], scalars.back());
    auto op = scf::IfOp::create(*this, blockOf(getIntegerType(width)), condition, true);
    InsertionGuard guard(*this);
    for (Block *arm : {op.thenBlock(), op.elseBlock()}) {
      setInsertionPointToStart(arm);
      scf::YieldOp::create(*this, block(width, depth));
    }
    return op.getResult(0);
  }

  Value binary(Value a, int depth) {
    StringRef name = oneIn(2) ? among({"addi", "addi", "subi", "muli"})
                              : among({"divsi", "divui", "remsi", "remui", "shli", "shrsi", "shrui",
                                       "andi", "andi", "ori", "xori", "minsi", "maxui"});
    unsigned width = widthOf(a);
    bool shifts = name.starts_with("sh");
    Value b = oneIn(2) ? uniform(width, shifts ? below(oneIn(3) ? width : 4) : interesting())
                       : block(width, depth - 1);
    if (!shifts && oneIn(5))
      std::swap(a, b);
    return Base::create(getLoc(), getStringAttr("arith." + name), {a, b}, a.getType())
        ->getResult(0);
  }

  Value block(unsigned width, int depth) {
    if (depth-- <= 0)
      return resize(leaf(), width);
    switch (below(16)) {
    case 0:
    case 1:
    case 2:
      return resize(block(among({8, 8, 16, 32, 64}), depth), width);
    case 3:
      return resize(compare(depth), width);
    case 4: {
      Value condition = compare(depth), a = block(width, depth);
      return SelectOp::create(*this, condition, a, block(width, depth));
    }
    case 5:
      return transposed(block(width, depth));
    case 6:
      return oneIn(3) ? branch(width, depth) : loop(width, depth);
    default:
      return binary(block(width, depth), depth);
    }
  }

  using Base = OpBuilder;
  Shape shape;
  SmallVector<Value> scalars, carried;
};

/// `a` and `b` under an `arith` op, or nothing if that is undefined.
std::optional<APInt> compute(Operation *op, const APInt &a, const APInt &b) {
  if (isa<DivSIOp, DivUIOp, RemSIOp, RemUIOp>(op) && b.isZero())
    return isa<RemSIOp, RemUIOp>(op) ? a : b;
  if (isa<DivSIOp, RemSIOp>(op) && a.isMinSignedValue() && b.isAllOnes())
    return std::nullopt;
  if (isa<ShLIOp, ShRSIOp, ShRUIOp>(op) && b.uge(a.getBitWidth()))
    return std::nullopt;
  unsigned width = widthOf(op->getResult(0));
#define RULE(OP, RESULT) .Case([&]([[maybe_unused]] OP rule) { return RESULT; })
  // clang-format off
  return llvm::TypeSwitch<Operation *, std::optional<APInt>>(op)
      RULE(AddIOp, a + b) RULE(SubIOp, a - b) RULE(MulIOp, a * b)
      RULE(DivSIOp, a.sdiv(b)) RULE(DivUIOp, a.udiv(b))
      RULE(RemSIOp, a.srem(b)) RULE(RemUIOp, a.urem(b))
      RULE(ShLIOp, a.shl(b)) RULE(ShRSIOp, a.ashr(b)) RULE(ShRUIOp, a.lshr(b))
      RULE(AndIOp, a & b) RULE(OrIOp, a | b) RULE(XOrIOp, a ^ b)
      RULE(MinSIOp, a.slt(b) ? a : b) RULE(MaxUIOp, a.ugt(b) ? a : b)
      RULE(ExtSIOp, a.sext(width)) RULE(ExtUIOp, a.zext(width)) RULE(TruncIOp, a.trunc(width))
      RULE(CmpIOp, APInt(1, applyCmpPredicate(rule.getPredicate(), a, b)))
      RULE(AddPtrOp, a + b.sext(64) * elementBytes(pointeeLike(rule.getType())));
  // clang-format on
#undef RULE
}

/// Runs a kernel on random arguments, and checks each value as it is computed.
class Checker : Random {
public:
  Checker(func::FuncOp kernel, uint64_t seed)
      : Random(~seed), kernel(kernel), strides(kernel), ranges(kernel) {}

  std::string run() {
    for (int trial = 0; trial < 6 && report.empty(); ++trial) {
      for (BlockArgument argument : kernel.getArguments()) {
        int64_t value = oneIn(4) ? bits() : interesting();
        values[argument] = {
            integer(widthOf(argument), argument.getArgNumber() < 2 ? value & -16 : value)};
      }
      programId = oneIn(4) ? UINT16_MAX - 1 : below(5);
      execute(kernel.front());
    }
    return report;
  }

private:
  /// The first thing that the analyses say of `value` and that isn't true of `elements`.
  std::string falsehood(Value value, const Elements &elements) const {
    Strides claimed = strides.of(value);
    ConstantIntRanges range = ranges.of(value);
    unsigned width = widthOf(value);
    bool isInteger = getElementTypeOrSelf(value).isInteger();
    for (auto [index, element] : llvm::enumerate(elements)) {
      if (isInteger && (element.slt(range.smin()) || element.sgt(range.smax()) ||
                        element.ult(range.umin()) || element.ugt(range.umax())))
        return "the range, at element " + std::to_string(index);
      bool isStart = true;
      for (auto [bit, stride] : llvm::enumerate(claimed.ofBit)) {
        if (!stride || !(index >> bit & 1))
          continue;
        isStart &= *stride == 0;
        if (element - elements[index ^ (size_t(1) << bit)] != integer(width, *stride))
          return "bit " + std::to_string(bit) + "'s stride, at element " + std::to_string(index);
      }
      if (isStart && !element.isZero() && int(element.countr_zero()) < claimed.zeros)
        return "the divisibility, at element " + std::to_string(index);
    }
    return {};
  }

  bool define(Value value, const Elements &elements) {
    if (std::string wrong = falsehood(value, elements); !wrong.empty()) {
      llvm::raw_string_ostream os(report);
      os << kernel << "\n" << value << "\n";
      strides.of(value).print(os);
      os << ", " << ranges.of(value) << "\nis wrong in " << wrong << " of ";
      llvm::interleaveComma(elements, os);
      return false;
    }
    values[value] = elements;
    return true;
  }

  std::optional<APInt> elementOf(Operation *op, int64_t index) {
    auto in = [&](unsigned operand, int64_t at) { return values[op->getOperand(operand)][at]; };
    if (auto constant = dyn_cast<ConstantOp>(op)) {
      auto block = dyn_cast<SplatElementsAttr>(constant.getValue());
      return block ? block.getSplatValue<APInt>()
                   : cast<IntegerAttr>(constant.getValue()).getValue();
    }
    if (isa<ArangeOp, ProgramIdOp>(op))
      return APInt(32, isa<ArangeOp>(op) ? index : programId);
    if (isa<SplatOp, ReshapeOp>(op))
      return in(0, isa<SplatOp>(op) ? 0 : index);
    if (isa<BroadcastOp, TransposeOp>(op)) {
      ArrayRef<int64_t> from = cast<ShapedType>(op->getOperand(0).getType()).getShape();
      int64_t columns = cast<ShapedType>(op->getResult(0).getType()).getDimSize(1);
      int64_t row = index / columns, column = index % columns;
      if (isa<TransposeOp>(op))
        std::swap(row, column);
      return in(0, row % from[0] * from[1] + column % from[1]);
    }
    if (isa<SelectOp>(op))
      return in(in(0, index).isOne() ? 1 : 2, index);
    // `addptr` leaves offsets undefined that are just past the point where an i32 wraps around.
    if (isa<AddPtrOp>(op) && widthOf(op->getOperand(1)) == 32 &&
        in(1, index).slt(INT32_MIN + (1 << 24)))
      return std::nullopt;
    return compute(op, in(0, index), in(op->getNumOperands() - 1, index));
  }

  /// Returns false at a false claim, or at something undefined, after which anything may be
  /// claimed.
  bool execute(Block &block) {
    auto yielded = [&](Block *body) { return values[body->getTerminator()->getOperand(0)]; };
    for (Operation &op : block.without_terminator()) {
      Elements result;
      if (auto loop = dyn_cast<scf::ForOp>(op)) {
        auto bound = [&](int number) { return values[op.getOperand(number)][0].getSExtValue(); };
        result = values[loop.getInitArgs()[0]];
        for (int64_t i = bound(0); i < bound(1); i += bound(2)) {
          if (!define(loop.getInductionVar(), {integer(32, i)}) ||
              !define(loop.getRegionIterArg(0), result) || !execute(*loop.getBody()))
            return false;
          result = yielded(loop.getBody());
        }
      } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
        Block *arm = values[op.getOperand(0)][0].isOne() ? branch.thenBlock() : branch.elseBlock();
        if (!execute(*arm))
          return false;
        result = yielded(arm);
      } else {
        for (int64_t index = 0; index < elementCount(op.getResult(0).getType()); ++index) {
          std::optional<APInt> element = elementOf(&op, index);
          if (!element)
            return false;
          result.push_back(*element);
        }
      }
      if (!define(op.getResult(0), result))
        return false;
    }
    return true;
  }

  func::FuncOp kernel;
  StrideAnalysis strides;
  RangeAnalysis ranges;
  DenseMap<Value, Elements> values;
  int programId = 0;
  std::string report;
};

} // namespace

int main(int argc, char **argv) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<NereidDialect, ArithDialect, func::FuncDialect, scf::SCFDialect>();
  bool passed = true;
  auto fuzz = [&](const tools::CommandLine &line) {
    line.allowOperands(0);
    passed = fuzz::runCampaign(line, "index expressions", [&](uint64_t seed) -> std::string {
      OwningOpRef<func::FuncOp> kernel = Writer(context, seed).write();
      return failed(verify(*kernel)) ? "the generator's IR is invalid"
                                     : Checker(*kernel, seed).run();
    });
  };
  int status = tools::execute({"nereid-fuzz-analyses", "",
                               "Checks the stride and range analyses against concrete values.",
                               fuzz::campaignOptions(), "", fuzz},
                              {argv + 1, argv + argc});
  return status ? status : !passed;
}
