#include "Windows.h"

#include "Corners.h"
#include "nereid/Dialect/Kernel.h"
#include "nereid/Dialect/ThreadBuilder.h"
#include "nereid/Dialect/TileOps.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace nereid::ir {
namespace {

class Window {
public:
  explicit Window(LoadOp load) : b(load), kernel(load->getParentOfType<FunctionOpInterface>()) {}

  void copy(LoadOp load, const Box &box, Value tile) {
    int size = elementBytes(load.getType());
    isOn = b.boolean(true);
    for (Value part : box.switches)
      isOn = b.bitAnd(isOn, corners.firstOf(part));
    Value column = placeOn(box.axes[0]), row = placeOn(box.axes[1]);
    Value stride = b.binary<arith::ShRSIOp>(evaluate(box.stride), llvm::Log2_32(size));
    Value before = b.add(widen(column), b.mul(widen(row), stride));
    Value corner = AddPtrOp::create(b, corners.firstOf(load.getPointer()),
                                    b.sub(b.zero(b.getI64Type()), before));
    Value map = mapParameter(
        kernel, {panelsOf(box, size).map(), box.stride, {box.axes[0].length, box.axes[1].length}});
    TileCopyBoxOp::create(b, corner, column,
                          b.select(isOn, row, b.i32(1 << box.axes[1].bits.size())), map, tile,
                          Value(), Value());
  }

private:
  Value widen(Value value) {
    return value.getType().isInteger(64) ? value
                                         : b.createOrFold<arith::ExtSIOp>(b.getI64Type(), value);
  }

  /// What the launch will compute.
  Value evaluate(const Formula &formula) {
    using Kind = Formula::Kind;
    SmallVector<Value> stack;
    for (auto [kind, operand] : formula.steps) {
      if (kind == Kind::Number) {
        stack.push_back(b.integer(b.getI64Type(), operand));
      } else if (kind == Kind::Parameter) {
        stack.push_back(widen(kernel.getArgument(operand)));
      } else if (kind == Kind::Narrow) {
        stack.back() = widen(b.resize(stack.back(), operand));
      } else if (kind == Kind::ShiftRight) {
        stack.back() = b.binary<arith::ShRSIOp>(stack.back(), operand);
      } else {
        Value other = stack.pop_back_val();
        stack.back() = kind == Kind::Add ? b.add(stack.back(), other) : b.mul(stack.back(), other);
      }
    }
    return stack.back();
  }

  /// The coordinate of the tile's first element, such that the window ends where the mask does.
  Value placeOn(const Box::Axis &axis) {
    using namespace arith;
    int length = 1 << axis.bits.size();
    Value extent = b.i32(length), left = extent;
    for (auto [index, limit, isInclusive] : axis.ends) {
      Value from = corners.firstOf(index), to = corners.firstOf(limit);
      Value some =
          CmpIOp::create(b, isInclusive ? CmpIPredicate::sle : CmpIPredicate::slt, from, to);
      Value count = b.resize(b.binary<MinUIOp>(b.sub(to, from), length - isInclusive), 32);
      left = b.binary<MinUIOp>(left, b.select(some, b.add(count, isInclusive), b.i32(0)));
    }
    if (!axis.length.steps.empty()) {
      Value whole = evaluate(axis.length);
      isOn = b.bitAnd(isOn, b.compare(CmpIPredicate::sgt, whole, 0));
      extent = b.resize(b.binary<MinSIOp>(whole, length), 32);
    }
    Value place = b.sub(extent, left);
    if (!axis.start)
      return place;
    Value start = corners.firstOf(axis.start);
    return b.select(b.compare(CmpIPredicate::slt, start, 0),
                    b.resize(b.binary<MaxSIOp>(start, -length), 32), place);
  }

  ThreadBuilder b;
  FunctionOpInterface kernel;
  Corners corners;
  Value isOn; ///< Otherwise all of the tile is zero.
};

} // namespace

void copyAsBox(LoadOp load, const Box &box, Value tile) { Window(load).copy(load, box, tile); }

} // namespace nereid::ir
