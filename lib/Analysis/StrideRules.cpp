// What each op does to strides.

#include "nereid/Analysis/Ranges.h"
#include "nereid/Analysis/Strides.h"
#include "nereid/Dialect/BlockOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace nereid::ir {

static auto bitsOf(const Strides &strides) { return llvm::seq(int(strides.ofBit.size())); }

static int widthOf(Type type) {
  Type element = getElementTypeOrSelf(type);
  return element.isIntOrFloat() ? int(element.getIntOrFloatBitWidth()) : 64;
}

static int zerosOf(int64_t constant) {
  return std::min(llvm::countr_zero(uint64_t(constant)), Strides::kMaxZeros);
}

static Strides uniform(Type type, int zeros) {
  Strides result{{}, zeros};
  result.ofBit.assign(indexBitsOf(type), 0);
  return result;
}

/// Any elementwise op is constant wherever all its operands are.
static Strides keepConstancy(Type type, ArrayRef<Strides> operands, int zeros = 0) {
  Strides result = uniform(type, zeros);
  for (const Strides &operand : operands)
    for (int bit : bitsOf(operand))
      if (!operand.isConstantOver(bit))
        result.ofBit[bit].reset();
  return result;
}

static Strides scale(Strides a, int64_t factor) {
  for (std::optional<int64_t> &stride : a.ofBit)
    if (stride)
      stride = int64_t(uint64_t(*stride) * uint64_t(factor));
  a.zeros += zerosOf(factor);
  return a;
}

static Strides add(Strides a, Strides b) {
  for (int bit : bitsOf(a)) {
    if (std::optional<int64_t> x = a.ofBit[bit], y = b.ofBit[bit]; x && y) {
      a.ofBit[bit] = int64_t(uint64_t(*x) + uint64_t(*y));
    } else {
      a.forget(bit);
      b.forget(bit);
    }
  }
  a.zeros = std::min(a.zeros, b.zeros);
  return a;
}

namespace {

/// The rules that need to know the values' ranges.
struct Rules {
  Operation *op;
  ArrayRef<Strides> in;
  const RangeAnalysis &ranges;

  Type type() const { return op->getResult(0).getType(); }
  int operandWidth() const { return widthOf(op->getOperand(0).getType()); }
  std::optional<int64_t> constant(int operand) const {
    return ranges.constantOf(op->getOperand(operand));
  }
  /// The factor that a shift by a constant stands for.
  std::optional<int64_t> shiftFactor() const {
    int64_t amount = constant(1).value_or(-1);
    if (amount < 0 || amount >= operandWidth() - 1)
      return std::nullopt;
    return int64_t(1) << amount;
  }

  Strides multiply() const {
    for (int side : {0, 1})
      if (std::optional<int64_t> factor = constant(side))
        return scale(in[1 - side], *factor);
    return keepConstancy(type(), in, in[0].zerosOfAll() + in[1].zerosOfAll());
  }

  /// A stride holds modulo 2^width. It survives widening if the values can't be that far apart, or
  /// if it never carries.
  Strides extend(int operand, bool isSigned) const {
    Value value = op->getOperand(operand);
    int width = widthOf(value.getType());
    Strides result = in[operand];
    if (width == 64)
      return result;
    ConstantIntRanges range = ranges.of(value);
    auto spread = int64_t(
        (isSigned ? range.smax() - range.smin() : range.umax() - range.umin()).getZExtValue());
    int run = result.alignedRun(width - 1);
    // `addptr` may take small steps up as not wrapping: its definition says why.
    int64_t harmless = isa<AddPtrOp>(op) ? 1 << 19 : 0;
    for (int bit : bitsOf(result)) {
      int64_t stride = result.ofBit[bit].value_or(0);
      if (spread + std::abs(stride) >= int64_t(1) << width && !result.isWithinRun(bit, run) &&
          (stride < 0 || stride > harmless))
        result.forget(bit);
    }
    return result;
  }

  /// Division and remainder. Truncating ones treat negative values differently, so `floors` says
  /// that this one doesn't, or that there are none.
  Strides divide(std::optional<int64_t> divisor, int divisorZeros, bool floors,
                 bool isRemainder) const {
    Strides result = keepConstancy(type(), in);
    bool isNonNegative = ranges.isNonNegative(op->getOperand(0));
    if (!floors && !isNonNegative)
      return result;
    int run = in[0].alignedRun(std::min(divisorZeros, operandWidth() - 1));
    int64_t by = isNonNegative ? divisor.value_or(0) : 0;
    for (int bit : bitsOf(result)) {
      std::optional<int64_t> stride = in[0].ofBit[bit];
      if (in[0].isWithinRun(bit, run) && !in[1].isConstantOver(bit))
        return keepConstancy(type(), in);
      if (in[0].isWithinRun(bit, run))
        result.ofBit[bit] = isRemainder ? stride : 0;
      else if (stride && by > 0 && *stride % by == 0)
        result.ofBit[bit] = isRemainder ? 0 : *stride / by;
    }
    result.zeros = isRemainder ? run : 0;
    return result;
  }
  Strides divide(bool floors, bool isRemainder) const {
    Strides result = divide(constant(1), in[1].zerosOfAll(), floors, isRemainder);
    // An exact quotient keeps the other zeros, whatever its sign: `K // 2` of a multiple of 16.
    if (int64_t by = constant(1).value_or(0); by > 0 && llvm::isPowerOf2_64(by) && !isRemainder)
      result.zeros = std::max(result.zeros, in[0].zerosOfAll() - zerosOf(by));
    return result;
  }

  Strides shiftRight() const {
    std::optional<int64_t> factor = shiftFactor();
    return factor ? divide(factor, zerosOf(*factor), true, false) : keepConstancy(type(), in);
  }

  Strides bitwiseAnd() const {
    Strides result = keepConstancy(type(), in, std::max(in[0].zerosOfAll(), in[1].zerosOfAll()));
    std::optional<int64_t> mask = constant(1);
    int run = in[0].alignedRun(operandWidth() - 1);
    // Within a run, index bits may be the value's own bits, which the mask keeps or clears.
    Strides masked = result;
    int64_t seen = 0;
    for (int bit : bitsOf(result)) {
      if (!in[0].isWithinRun(bit, run))
        continue;
      int64_t stride = in[0].ofBit[bit].value_or(0);
      if (!mask || (seen & stride))
        return result;
      seen |= stride;
      masked.ofBit[bit] = stride & *mask;
    }
    masked.zeros = std::max(result.zeros, run);
    return masked;
  }

  /// `x < limit` can't change within an aligned run of `x` if `limit` is a multiple of its length.
  Strides compare(arith::CmpIPredicate predicate) const {
    using enum arith::CmpIPredicate;
    Strides result = keepConstancy(type(), in);
    if (predicate == eq || predicate == ne)
      return result;
    int strictSide = llvm::is_contained({slt, sge, ult, uge}, predicate) ? 0 : 1;
    for (int side : {0, 1}) {
      const Strides &x = in[side], &limit = in[1 - side];
      // On the other side it reads `x <= limit`, which is `x < limit + 1`.
      int zeros = side == strictSide
                      ? limit.zerosOfAll()
                      : zerosOf(int64_t(uint64_t(constant(1 - side).value_or(0)) + 1));
      int run = x.alignedRun(std::min(zeros, operandWidth() - 1));
      for (int bit : bitsOf(result))
        if (x.isWithinRun(bit, run) && limit.isConstantOver(bit))
          result.ofBit[bit] = 0;
    }
    return result;
  }

  Strides select() const {
    Strides result = Strides::join(in[1], in[2]);
    for (int bit : bitsOf(in[0]))
      if (!in[0].isConstantOver(bit))
        result.forget(bit);
    return result;
  }

  Strides hint(HintOp hint) const {
    Strides result = in[0];
    bool isPointer = isa<PointerType>(getElementTypeOrSelf(type()));
    int64_t unit = isPointer ? elementBytes(pointeeLike(type())) : 1;
    auto promised = [](std::optional<ArrayRef<int64_t>> promise, int axis) {
      return promise ? zerosOf((*promise)[axis]) : 0;
    };
    auto block = dyn_cast<RankedTensorType>(type());
    int zeros = block ? 0 : promised(hint.getDivisibility(), 0), cap = Strides::kMaxZeros;
    for (int axis = 0; block && axis < block.getRank(); ++axis) {
      BitMap bits = bitsOfAxis(block, axis);
      int run = 0;
      for (auto [place, bit] : llvm::enumerate(bits)) {
        if (int(place) < promised(hint.getContiguity(), axis))
          result.ofBit[bit] = unit << place;
        else if (int(place) < promised(hint.getConstancy(), axis))
          result.ofBit[bit] = 0;
        if (run == int(place) && result.ofBit[bit] == unit << place)
          ++run;
      }
      zeros = std::max(zeros, promised(hint.getDivisibility(), axis));
      // The author may have had longer runs in mind than are known here, and promised nothing
      // about where ours start.
      bool mayBeLonger = run > 0 || hint.getSource().getDefiningOp<arith::RemSIOp>();
      if (mayBeLonger && run < int(bits.size()))
        cap = std::min(cap, run + zerosOf(unit));
    }
    result.zeros = std::max(result.zeros, std::min(zeros, cap));
    return result;
  }

  Strides view(const BitRelation &relation) const {
    Strides result = uniform(type(), in[0].zeros);
    for (auto [part, whole] : llvm::enumerate(relation.bits)) {
      if (relation.partIsResult)
        result.ofBit[part] = in[0].ofBit[whole];
      else
        result.ofBit[whole] = in[0].ofBit[part];
    }
    return result;
  }

  Strides apply() const {
    using namespace arith;
    if (std::optional<int64_t> value = ranges.constantOf(op->getResult(0));
        value && op->getNumResults() == 1)
      return uniform(type(), zerosOf(*value));

    return llvm::TypeSwitch<Operation *, Strides>(op)
        .Case([&](ArangeOp) {
          Strides result = uniform(type(), Strides::kMaxZeros);
          for (int bit : bitsOf(result))
            result.ofBit[bit] = int64_t(1) << bit;
          return result;
        })
        .Case([&](ConstantOp constant) {
          return isa<SplatElementsAttr>(constant.getValue()) ? uniform(type(), 0)
                                                             : Strides::unknown(type());
        })
        .Case<AgreeOp, ConvertLayoutOp, PointerCastOp, TruncIOp>([&](auto) { return in[0]; })
        .Case([&](HintOp promise) { return hint(promise); })
        .Case([&](ViewOpInterface other) { return view(other.getBitRelation()); })
        .Case([&](AddPtrOp) {
          return add(in[0], scale(extend(1, true), elementBytes(pointeeLike(type()))));
        })
        .Case([&](AddIOp) { return add(in[0], in[1]); })
        .Case([&](SubIOp) { return add(in[0], scale(in[1], -1)); })
        .Case([&](MulIOp) { return multiply(); })
        .Case([&](ShLIOp) {
          std::optional<int64_t> factor = shiftFactor();
          return factor ? scale(in[0], *factor) : keepConstancy(type(), in, in[0].zerosOfAll());
        })
        .Case<ShRSIOp, ShRUIOp>([&](auto) { return shiftRight(); })
        .Case<DivSIOp, DivUIOp, RemSIOp, RemUIOp>(
            [&](auto) { return divide(isa<DivUIOp, RemUIOp>(op), isa<RemSIOp, RemUIOp>(op)); })
        .Case([&](AndIOp) { return bitwiseAnd(); })
        .Case<OrIOp, XOrIOp, MinSIOp, MinUIOp, MaxSIOp, MaxUIOp>([&](auto) {
          return keepConstancy(type(), in, std::min(in[0].zerosOfAll(), in[1].zerosOfAll()));
        })
        .Case<ExtSIOp, ExtUIOp>([&](auto) { return extend(0, isa<ExtSIOp>(op)); })
        .Case([&](CmpIOp cmp) { return compare(cmp.getPredicate()); })
        .Case([&](SelectOp) { return select(); })
        .Case([&](LoadOp load) {
          return load.getIsVolatile() ? Strides::unknown(type()) : keepConstancy(type(), in);
        })
        .Default([&](Operation *) {
          return op->hasTrait<OpTrait::Elementwise>() ? keepConstancy(type(), in)
                                                      : Strides::unknown(type());
        });
  }
};

} // namespace

Strides inferStrides(Operation *op, ArrayRef<Strides> operands, const RangeAnalysis &ranges) {
  Strides result = Rules{op, operands, ranges}.apply();
  int width = widthOf(op->getResult(0).getType());
  for (std::optional<int64_t> &stride : result.ofBit)
    if (stride)
      stride = llvm::SignExtend64(*stride, width);
  result.zeros = std::min(result.zeros, Strides::kMaxZeros);
  return result;
}

} // namespace nereid::ir
