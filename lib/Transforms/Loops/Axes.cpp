// Reductions, scans and histograms. An axis has its lowest bits in the lanes of a vector, if they
// reach it, and the others in a loop.

#include "Distribute/Scan.h"
#include "Looper.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace nereid::ir {

/// Combines what a loop's turns bring as a balanced tree, which is a GPU's order for scans and for
/// reproducible sums. It works like a binary counter, with a sum in place of each 1:
///
///     after turn    level 2      level 1    level 0
///     4             a+b+c+d                 e
///     5             a+b+c+d      e+f
class Looper::Tree {
public:
  Tree(Looper &b, Region &combiner, ValueRange blocks, int64_t lanes, int levels)
      : b(b), combiner(combiner), lanes(lanes) {
    for (Value block : blocks) {
      types.push_back(VectorType::get(lanes, b.elementOf(block)));
      sums.push_back(b.makeSlot((levels + 1) * lanes, b.elementOf(block)));
      prefixes.push_back(b.makeSlot((levels + 1) * lanes, b.elementOf(block)));
    }
  }

  /// Returns the sum that it leaves at the highest level. After the last turn that is the whole.
  Values add(Value turn, const Values &values) {
    auto carry = scf::ForOp::create(b, b.zero(turn.getType()), levelOf(b.add(turn, 1)),
                                    b.integer(turn.getType(), 1), values);
    {
      InsertionGuard guard(b);
      b.setInsertionPointToStart(carry.getBody());
      scf::YieldOp::create(b, b.combine(combiner, load(sums, carry.getInductionVar()),
                                        Values(carry.getRegionIterArgs()), true));
    }
    store(sums, carry.getUpperBound(), carry.getResults());
    return carry.getResults();
  }

  /// The same, but returns the sum of all turns so far.
  Values addAndTotal(Value turn, const Values &values) {
    Values latest = add(turn, values);
    Value count = b.add(turn, 1), above = b.bitAnd(count, turn);
    Values total = b.branch(
        b.compare(CmpIPredicate::eq, above, 0), [&] { return latest; },
        [&] { return b.combine(combiner, load(prefixes, levelOf(above)), latest, true); });
    store(prefixes, levelOf(count), total);
    return total;
  }

  Values zeros() {
    return llvm::map_to_vector<2>(types, [&](Type type) { return b.zero(type); });
  }

private:
  Value levelOf(Value count) { return math::CountTrailingZerosOp::create(b, count); }

  Values load(const Values &slots, Value level) {
    Values values;
    for (auto [slot, type] : llvm::zip(slots, types))
      values.push_back(b.read(slot, type, b.mul(level, lanes)));
    return values;
  }

  void store(const Values &slots, Value level, ValueRange values) {
    for (auto [slot, value] : llvm::zip(slots, values))
      b.write(slot, b.mul(level, lanes), value);
  }

  Looper &b;
  Region &combiner;
  int64_t lanes;
  SmallVector<Type> types;
  Values sums, prefixes;
};

/// The value that changes no other in a reduction of one op, or null.
static TypedAttr neutralOf(ReduceOp op) {
  if (op.getSources().size() > 1 || !op.commutesExactly())
    return {};
  Operation *step = op.getCombiner().front().back().getOperand(0).getDefiningOp();
  if (isa<arith::AddFOp>(step))
    return FloatAttr::get(step->getResult(0).getType(), -0.0);
  return isa<arith::AddIOp, arith::MaxNumFOp, arith::MinNumFOp, arith::MaxSIOp, arith::MinSIOp>(
             step)
             ? *arith::getNeutralElement(step)
             : TypedAttr();
}

Values Looper::accumulate(ReduceOp op, const Position &around, ArrayRef<int> bits) {
  if (bits.empty())
    return vectorsAt(op.getSources(), around);
  // Sums of sums keep the rounding errors of a long axis small.
  constexpr size_t kMostBits = 6;
  size_t inner = (bits.size() - 1) / kMostBits * kMostBits;
  TypedAttr neutral = neutralOf(op);
  Values initial = llvm::map_to_vector<2>(op.getSources(), [&](Value source) {
    Value each = neutral ? arith::ConstantOp::create(*this, neutral) : zero(elementOf(source));
    return spread(each, around.count());
  });
  return loopOver(
      around, bits.drop_front(inner), initial, [&](const Position &turn, const Values &sums) {
        Values next = accumulate(op, turn, bits.take_front(inner));
        Value isFirst =
            neutral ? boolean(false) : compare(CmpIPredicate::eq, turn.counters.back().value, 0);
        return branch(
            isFirst, [&] { return next; },
            [&] { return combine(op.getCombiner(), sums, next, /*mayContract=*/true); });
      });
}

namespace {
/// The bits of an axis, as they fall among lanes and loops.
struct AxisBits {
  AxisBits(Type block, unsigned axis, int laneBits) {
    for (int bit : bitsOfAxis(block, axis))
      (bit < laneBits ? inLanes : inLoop).push_back(bit);
  }
  BitMap inLanes, inLoop;
};
} // namespace

void Looper::lowerReduction(ReduceOp op) {
  Type block = op.getSources().front().getType();
  int laneBits = isVectorizable(op.getCombiner().front()) ? laneBitsFor(block) : 0;
  AxisBits axis(block, op.getAxis(), laneBits);
  // A sum of 16-bit floats would soon be too large for its terms.
  bool isTree = keepsOrder(op) || llvm::any_of(op.getSources(), [&](Value source) {
                  return isa<FloatType>(elementOf(source)) && elementBytes(elementOf(source)) < 4;
                });
  // Halves are the quickest to pair, but a tree starts with neighbours.
  auto reduceLanes = [&](const Values &vectors) {
    Distributed rest{vectors, {laneBits, {}}};
    for (int bit : llvm::reverse(axis.inLanes)) {
      auto [low, high] = splitAt(*this, rest, isTree ? axis.inLanes.front() : bit);
      rest = {combine(op.getCombiner(), low.values, high.values, /*mayContract=*/true), low.layout};
    }
    return rest.values;
  };

  Values slots = makeSlots(op.getResults()), totals;
  forEach(
      block, Position::start(laneBits), scatterBits(~0U, axis.inLoop), [&](const Position &row) {
        if (isTree && !axis.inLoop.empty()) {
          Tree tree(*this, op.getCombiner(), op.getSources(), row.count() >> axis.inLanes.size(),
                    int(axis.inLoop.size()));
          totals =
              loopOver(row, axis.inLoop, tree.zeros(), [&](const Position &turn, const Values &) {
                return tree.add(turn.counters.back().value,
                                reduceLanes(vectorsAt(op.getSources(), turn)));
              });
        } else {
          totals = reduceLanes(accumulate(op, row, axis.inLoop));
        }
        Position result = row.inResult(*op.getLayoutDemand().relation);
        llvm::erase(result.lanes, kNoBit);
        for (auto [total, slot] : llvm::zip(totals, slots))
          if (slot)
            write(slot, result, total);
          else
            total = extract(total, 0);
      });
  bind(op.getResults(), slots, totals);
}

void Looper::lowerScan(ScanOp op) {
  Type block = op.getSources().front().getType();
  int laneBits = isVectorizable(op.getCombiner().front()) ? laneBitsFor(block) : 0;
  AxisBits axis(block, op.getAxis(), laneBits);
  auto apply = [&](const Values &first, const Values &second, bool) {
    return combine(op.getCombiner(), first, second, /*mayContract=*/false);
  };
  Values slots = makeSlots(op.getResults());
  auto scanAt = [&](const Position &position, std::optional<Scan::Rest> rest) {
    Scan scan(*this, axis.inLanes.empty() ? 0 : axis.inLanes.front(), op.getReverse(),
              {apply, false}, rest);
    Values sums = scan.inclusive({vectorsAt(op.getSources(), position), {laneBits, {}}},
                                 int(axis.inLanes.size()));
    for (auto [slot, values] : llvm::zip(slots, sums))
      write(slot, position, values);
  };

  forEach(
      block, Position::start(laneBits), scatterBits(~0U, axis.inLoop), [&](const Position &row) {
        if (axis.inLoop.empty())
          return scanAt(row, std::nullopt);
        Tree tree(*this, op.getCombiner(), op.getSources(), row.count() >> axis.inLanes.size(),
                  int(axis.inLoop.size()));
        loopOver(row, axis.inLoop, tree.zeros(), [&](Position position, const Values &before) {
          Value turn = position.counters.back().value,
                isFirst = compare(CmpIPredicate::eq, turn, 0);
          if (op.getReverse())
            position.counters.back().value = bitXor(turn, (int64_t(1) << axis.inLoop.size()) - 1);
          Values total;
          // A combiner may assert, so even what is thrown away consists of real elements.
          auto exchange = [&](const Values &own) {
            total = tree.addAndTotal(turn, own);
            return branch(isFirst, [&] { return own; }, [&] { return before; });
          };
          scanAt(position, Scan::Rest{exchange, isFirst});
          return total;
        });
      });
  bind(op.getResults(), slots, {});
}

void Looper::lowerHistogram(HistogramOp op) {
  slotOf(op.getSource());
  Value counts = makeSlot(op);
  forEach(op.getType(), laneBitsFor(op.getType()),
          [&](const Position &position) { write(counts, position, i32(0)); });
  forEach(op.getSource().getType(), 0, [&](const Position &position) {
    Value value = at(op.getSource(), position);
    int64_t bins = elementCount(op.getType());
    Value bin = resize(bitAnd(value, bins - 1), 64);
    Value step = resize(compare(CmpIPredicate::ult, value, bins), 32);
    write(counts, bin, add(read(counts, getI32Type(), bin), step));
  });
  hold(op, counts);
}

} // namespace nereid::ir
