// Neighbouring programs of a matrix product usually need the same tiles of one operand. The thread
// blocks of a pair run the programs p and p ^ 1, and neither asks the other what it needs:
//
//     column = f(p)                        column = f(p)
//     for k in range(n):                   shared = p ^ 1 < programs and f(p ^ 1) == column
//         copy(b + column * n + k)         for k in range(n):
//                                              copy(b + column * n + k) shared
//
// Both come to the same answer, since nothing that is read from memory has a part in it.

#include "nereid/Analysis/Lookahead.h"
#include "nereid/Dialect/Kernel.h"
#include "nereid/Dialect/ThreadBuilder.h"
#include "nereid/Dialect/TileOps.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace nereid::ir {

#define GEN_PASS_DEF_PAIRPROGRAMS
#include "nereid/Transforms/Passes.h.inc"

static bool isScalarArithmetic(Operation *op) {
  return op->getNumRegions() == 0 && isMemoryEffectFree(op) &&
         llvm::all_of(op->getResultTypes(), llvm::IsaPred<IntegerType, PointerType>);
}

/// The values from before its loop that decide what a box brings in each turn, if any alone do.
static std::optional<SetVector<Value>> findInputs(TileCopyBoxOp box, scf::ForOp loop,
                                                  const AccessAnalysis &accesses) {
  Lookahead ahead = findLookahead(loop, accesses, [&](Operation *op) { return op == box; });
  if (!llvm::all_of(ahead.ops, isScalarArithmetic))
    return std::nullopt;
  SetVector<Value> inputs;
  inputs.insert_range(loop->getOperands().take_front(3));
  inputs.insert_range(std::array<Value, 3>{box.getPointer(), box.getColumn(), box.getRow()});
  for (unsigned number : ahead.carried)
    inputs.insert_range(std::array{loop.getInitArgs()[number], loop.getYieldedValues()[number]});
  for (Operation &op : *loop.getBody())
    if (ahead.ops.contains(&op))
      inputs.insert_range(op.getOperands());
  inputs.remove_if([&](Value value) { return value.getParentBlock() != loop->getBlock(); });
  return inputs;
}

/// Computes a value of a program again for its partner, if that is only arithmetic.
static Value inPartner(Value value, Block *program, IRMapping &partner, OpBuilder &b) {
  if (value.getParentBlock() != program || partner.contains(value))
    return partner.lookupOrDefault(value);
  Operation *op = value.getDefiningOp();
  if (!op || !isScalarArithmetic(op) || !llvm::all_of(op->getOperands(), [&](Value operand) {
        return bool(inPartner(operand, program, partner, b));
      }))
    return {};
  b.clone(*op, partner);
  return partner.lookup(value);
}

namespace {

struct PairPrograms : impl::PairProgramsBase<PairPrograms> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    setParts(kernel, 2);
    for (scf::ForOp programs : kernel.getOps<scf::ForOp>())
      if (programs->hasAttr(kProgramsAttr))
        for (scf::ForOp loop : programs.getOps<scf::ForOp>())
          pair(programs, loop);
  }

  void pair(scf::ForOp programs, scf::ForOp loop) {
    ThreadBuilder b(loop);
    Value other = b.bitXor(programs.getInductionVar(), 1);
    Value exists = arith::CmpIOp::create(b, CmpIPredicate::ult, other, programs.getUpperBound());
    IRMapping partner;
    partner.map(programs.getInductionVar(), other);
    auto asInteger = [&](Value value) {
      return value.getType().isInteger() ? value : PointerCastOp::create(b, b.getI64Type(), value);
    };
    for (TileCopyBoxOp box : loop.getOps<TileCopyBoxOp>()) {
      std::optional<SetVector<Value>> inputs = findInputs(box, loop, getAnalysis<AccessAnalysis>());
      auto theirs = [&](Value own) { return inPartner(own, programs.getBody(), partner, b); };
      if (!inputs || !llvm::all_of(*inputs, [&](Value own) { return bool(theirs(own)); }) ||
          !halve(box))
        continue;
      Value isShared = exists;
      for (Value own : *inputs)
        isShared = b.bitAnd(isShared, arith::CmpIOp::create(b, CmpIPredicate::eq, asInteger(own),
                                                            asInteger(theirs(own))));
      box.getSharedMutable().assign(isShared);
    }
  }

  /// Sees to it that a tile has two boxes or more, each of which starts where its swizzle does.
  bool halve(TileCopyBoxOp box) {
    constexpr int kLeastRows = 8;
    std::vector<MapRecipe> maps = mapsOf(getOperation());
    TensorMap &map =
        maps[parameterOf(getOperation(), cast<BlockArgument>(box.getMap()).getArgNumber()).argument]
            .whole;
    if (map.box == map.extent && map.box[1] >= 2 * kLeastRows)
      map.box[1] /= 2;
    setMaps(getOperation(), maps);
    return map.box != map.extent;
  }
};

} // namespace

} // namespace nereid::ir
