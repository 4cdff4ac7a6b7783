#include "Turns.h"

#include "nereid/Analysis/Search.h"
#include "nereid/Dialect/ThreadOps.h"
#include "nereid/Support/Mapping.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace nereid::ir {

/// Whether each warpgroup can run an op without the other.
static bool isWithinWarps(Operation *op, int teamBits) {
  if (auto reduction = dyn_cast<ReduceOp>(op)) {
    Type block = reduction.getSources().front().getType();
    return llvm::all_of(bitsOfAxis(block, reduction.getAxis()), [&](int bit) {
      return Layout::of(block, teamBits).threadBitOf(bit) < kLaneBits;
    });
  }
  return isa<TileAllocateOp, TileCopyBoxOp, TileReadOp, TileDotOp, ThreadFinishOp, PrefetchOp,
             scf::IfOp>(op) ||
         (isMemoryEffectFree(op) && !op->hasTrait<MeetsTeam>());
}

Turn::Turn(Block &block, int teamBits, bool staggers)
    : meeting(&block.front()), refill(meeting), body(&block) {
  auto products = llvm::filter_to_vector(llvm::make_pointer_range(block), isStartedProduct);
  if (products.empty())
    return;
  if (endOf(products.back())) {
    refill = products.front()->getNextNode();
    return;
  }
  auto finishes = llvm::to_vector(block.getOps<ThreadFinishOp>());
  auto countBefore = [&](Operation *op) {
    return llvm::count_if(products, [&](Operation *some) { return some->isBeforeInBlock(op); });
  };
  meeting = refill = (*llvm::find_if(finishes, [&](ThreadFinishOp finish) {
                       return finish.getLatest() <= countBefore(finish);
                     }))->getNextNode();

  size_t first = countBefore(finishes.front()), last = countBefore(finishes.back());
  auto meets = [&](Operation &op) {
    return anyOpIn(&op, [&](Operation *part) { return !isWithinWarps(part, teamBits); });
  };
  isStaggered = staggers && 1 << teamBits == 2 * kWarpgroupSize && first > 0 &&
                last < products.size() && llvm::none_of(block, meets);
  if (isStaggered)
    std::tie(meeting, refill) = std::pair(products[last], products[first - 1]->getNextNode());
}

Operation *Turn::endOf(Operation *op) const {
  if (!isStartedProduct(op))
    return op;
  unsigned later = 0;
  while ((op = op->getNextNode())) {
    if (auto finish = dyn_cast<ThreadFinishOp>(op); finish && finish.getLatest() <= later)
      break;
    later += isStartedProduct(op);
  }
  return op;
}

/// The ops of `body` that read a tile, or hold one that does.
static SmallVector<Operation *> readersOf(Value tile, Block &body) {
  SmallVector<Operation *> readers;
  for (Operation *user : tile.getUsers()) {
    if (isa<TileViewOp>(user))
      readers.append(readersOf(user->getResult(0), body));
    else if (isa<TileReadOp, TileDotOp>(user))
      readers.push_back(body.findAncestorOpInBlock(*user));
  }
  return readers;
}

Operation *Turn::firstUseOf(Value tile) const {
  Operation *first = body->getTerminator();
  for (Operation *reader : readersOf(tile, *body))
    first = reader->isBeforeInBlock(first) ? reader : first;
  return first;
}

int Turn::lagOf(Value tile) const {
  bool endsBefore = firstUseOf(tile)->isBeforeInBlock(meeting) &&
                    llvm::all_of(readersOf(tile, *body), [&](Operation *reader) {
                      return endOf(reader) && endOf(reader)->isBeforeInBlock(meeting);
                    });
  return !endsBefore + isStaggered;
}

} // namespace nereid::ir
