// In a combiner, `assert a >= 0` becomes
//
//     site = site_a or site_b              what the two sides have found
//     site = site or (0 if a >= 0 else 1)  each assertion has a number
//
// and `assert site != 1` follows the reduction. In a map's function, `site` starts at 0.

#include "nereid/Dialect/BlockOps.h"
#include "nereid/Dialect/ThreadBuilder.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace nereid::ir {

#define GEN_PASS_DEF_LIFTASSERTIONS
#include "nereid/Transforms/Passes.h.inc"

static void append(Operation *op, Value operand) {
  op->insertOperands(op->getNumOperands(), operand);
}

/// Replaces `op` with one that has another result, and returns that result.
static Value addResult(Operation *op, Type type) {
  OperationState state(op->getLoc(), op->getName(), op->getOperands(), op->getResultTypes(),
                       op->getAttrs());
  state.addTypes(type);
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *wider = OpBuilder(op).create(state);
  op->replaceAllUsesWith(wider->getResults().drop_back());
  op->erase();
  return wider->getResults().back();
}

static Value isClear(ThreadBuilder &b, Value site) {
  return b.compare(arith::CmpIPredicate::eq, site, 0);
}

namespace {

class Lifting {
public:
  void run(Operation *op) {
    ThreadBuilder b(op);
    Block &body = op->getRegion(0).front();
    if (auto map = dyn_cast<MapOp>(op)) {
      Value site = carry(body, b.i32(0));
      for (unsigned place = 0; place < map.getPack(); ++place)
        append(body.getTerminator(), site);
    } else {
      Value first = body.insertArgument(op->getNumOperands(), b.getI32Type(), op->getLoc());
      Value second = body.addArgument(b.getI32Type(), op->getLoc());
      append(op, b.zero(like(op->getOperand(0).getType(), b.getI32Type())));
      b.setInsertionPointToStart(&body);
      append(body.getTerminator(), carry(body, b.select(isClear(b, first), second, first)));
    }

    b.setInsertionPointAfter(op);
    Value found = addResult(op, like(op->getResult(0).getType(), b.getI32Type()));
    for (auto [index, assertion] : llvm::enumerate(assertions)) {
      Attribute number = b.getI32IntegerAttr(int(index) + 1);
      if (auto block = dyn_cast<ShapedType>(found.getType()))
        number = DenseElementsAttr::get(block, number);
      Value holds = arith::CmpIOp::create(b, arith::CmpIPredicate::ne, found,
                                          arith::ConstantOp::create(b, cast<TypedAttr>(number)));
      assertion.getConditionMutable().set(holds);
      assertion->moveAfter(holds.getDefiningOp());
    }
  }

private:
  /// Returns the site at the end of `block`, given that at its start.
  Value carry(Block &block, Value site) {
    for (Operation &op : llvm::make_early_inc_range(block)) {
      if (auto assertion = dyn_cast<AssertOp>(op)) {
        assertions.push_back(assertion);
        ThreadBuilder b(assertion);
        Value own = b.select(assertion.getCondition(), site, b.i32(int64_t(assertions.size())));
        site = b.select(isClear(b, site), own, site);
      } else if (auto load = dyn_cast<LoadOp>(op)) {
        // It may rely on an assertion for its address.
        ThreadBuilder b(load);
        Value mask = load.getMask() ? load.getMask() : b.boolean(true);
        load.getMaskMutable().assign(b.bitAnd(mask, isClear(b, site)));
      } else if (op.getNumRegions() > 0) {
        site = carryThrough(&op, site);
      }
    }
    return site;
  }

  /// A loop may rely on an assertion to end, so none runs after one has failed.
  Value carryThrough(Operation *op, Value site) {
    ThreadBuilder b(op);
    bool isLoop = !isa<scf::IfOp>(op);
    if (auto loop = dyn_cast<scf::ForOp>(op))
      loop.setUpperBound(b.select(isClear(b, site), loop.getUpperBound(), loop.getLowerBound()));
    if (isLoop)
      append(op, site);
    for (Region &region : op->getRegions()) {
      if (region.empty()) {
        b.createBlock(&region);
        scf::YieldOp::create(b);
      }
      Block &body = region.front();
      Value last = carry(body, isLoop ? body.addArgument(site.getType(), op->getLoc()) : site);
      b.setInsertionPoint(body.getTerminator());
      if (auto end = dyn_cast<scf::ConditionOp>(body.getTerminator()))
        end.getConditionMutable().set(b.bitAnd(end.getCondition(), isClear(b, last)));
      append(body.getTerminator(), last);
    }
    return addResult(op, site.getType());
  }

  SmallVector<AssertOp> assertions;
};

struct LiftAssertions : impl::LiftAssertionsBase<LiftAssertions> {
  void runOnOperation() override {
    SmallVector<Operation *> asserting;
    getOperation().walk([&](Operation *op) {
      if (op->hasTrait<HasCombiner>() &&
          op->walk([](AssertOp) { return WalkResult::interrupt(); }).wasInterrupted())
        asserting.push_back(op);
    });
    for (Operation *op : asserting)
      Lifting().run(op);
  }
};

} // namespace

} // namespace nereid::ir
