// A warpgroup's product runs on its own, so it starts as early as it can and is finished as late:
//
//     for ...:                               for ...:
//         s = dot(q, k)                          s = dot(q, k)
//         p = exp(s)                             d = dot(g, v)
//         d = dot(g, v)                          s = finish but 1
//         total = dot(p * d, k, total)           p = exp(s)
//                                                d = finish but 0
//                                                total = dot(p * d, k, total)
//                                            total = finish but 0
//
// Products end in the order in which they start. A sum may go on to the next product, or into the
// next turn, while it is under way.

#include "Fragments.h"
#include "nereid/Analysis/Lookahead.h"
#include "nereid/Analysis/Search.h"
#include "nereid/Dialect/Kernel.h"
#include "nereid/Dialect/ThreadOps.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/IR/Dominance.h"

using namespace mlir;

namespace nereid::ir {

#define GEN_PASS_DEF_OVERLAPPRODUCTS
#include "nereid/Transforms/Passes.h.inc"

/// Whether products may stay under way while `op` runs. The thread mustn't end there, or start
/// others that this pass doesn't count.
static bool mayRunUnderProducts(Operation *op) {
  auto isObstacle = [&](Operation *part) {
    auto assertion = dyn_cast<AssertOp>(part);
    return isa<LoopLikeOpInterface, AssemblyOp, MergeOp>(part) ||
           (assertion && !assertion.getBounds()) || (part != op && isStartedProduct(part));
  };
  return !anyOpIn(op, isObstacle);
}

/// The product that takes over this sum, which `maker` starts, while it is under way.
static TileDotOp heirOf(Value sum, TileDotOp maker) {
  auto next = sum.hasOneUse() ? dyn_cast<TileDotOp>(*sum.user_begin()) : nullptr;
  return isStartedProduct(next) && next.getAddend() == sum &&
                 next->getBlock() == sum.getParentBlock() &&
                 Product(next).size == Product(maker).size
             ? next
             : nullptr;
}

namespace {

/// `lasts` says whether a tile is filled before a turn begins, and kept until the next one ends.
class Overlap {
public:
  Overlap(Block &block, int teamBits) : block(block), teamBits(teamBits) {}

  /// Moves a product that needs nothing from the one before it up to that, if registers allow.
  void startEarly(function_ref<bool(Value)> lasts) {
    constexpr int kMostWords = 208;
    auto wordsOf = [&](Value value) {
      return isa<TensorType>(value.getType()) ? Layout::of(value.getType(), teamBits).registers() *
                                                    elementBytes(value.getType()) / 4
                                              : 0;
    };
    int words = 0;
    for (Value carried : block.getArguments())
      words += wordsOf(carried);
    DominanceInfo dominance;
    TileDotOp last;
    for (TileDotOp product : findProducts()) {
      SmallVector<Operation *> moved;
      auto isReady = [&](Value operand) {
        if (isa_and_present<TileViewOp, arith::ConstantOp>(operand.getDefiningOp()) &&
            !dominance.properlyDominates(operand, last))
          moved.push_back(operand.getDefiningOp());
        return operand.getDefiningOp<arith::ConstantOp>() ||
               (isa<TileType>(operand.getType()) && lasts(tileBehind(operand)) &&
                dominance.properlyDominates(tileBehind(operand), last));
      };
      if (last && (words + wordsOf(product) > kMostWords >> std::max(teamBits - 8, 0) ||
                   !llvm::all_of(product->getOperands(), isReady)))
        continue;
      words += wordsOf(product);
      if (last) {
        product->moveAfter(last);
        for (Operation *op : moved)
          op->moveBefore(product);
      }
      last = product;
    }
  }

  /// Moves the products whose sums are only carried down to the last of them. Otherwise one's left
  /// operand is computed while another is under way, and ptxas then waits for each instruction.
  void gatherLast() {
    TileDotOp last;
    SmallVector<TileDotOp> products = findProducts();
    for (TileDotOp product : llvm::reverse(products)) {
      if (!product->hasOneUse() || *product->user_begin() != block.getTerminator() ||
          isa<TileType>(product.getLeft().getType()))
        continue;
      if (last)
        product->moveBefore(last);
      last = product;
    }
  }

  void finishLate(function_ref<bool(Value)> lasts) {
    auto loop = dyn_cast<scf::ForOp>(block.getParentOp());
    SmallVector<Value> results;
    size_t kept = 0;
    if (loop) {
      for (TileDotOp product : findLastProducts(lasts)) {
        ++kept;
        OpOperand &use = *product->use_begin();
        bool isCarried = use.getOwner() == block.getTerminator();
        queue.push_back(
            {product, isCarried ? loop.getRegionIterArg(use.getOperandNumber()) : Value(), true});
        if (isCarried)
          results.push_back(loop.getResult(use.getOperandNumber()));
      }
    }
    for (Operation &op : llvm::make_early_inc_range(block.without_terminator()))
      visit(&op);

    // All of the last turn ends in this one, and at once if nothing has needed it.
    if (size_t old = llvm::count_if(queue, [](Started some) { return some.isOld; });
        old > 0 && queue.size() > old) {
      Operation *after = queue[old].product->getNextNode();
      bool isFree = llvm::none_of(ArrayRef(queue).take_front(old), needsFinish);
      isFree ? finish(after, old, 1) : finish(block.getTerminator(), old, queue.size() - old);
    }
    if (queue.size() > kept)
      finish(block.getTerminator(), queue.size() - kept, kept);
    if (kept > 0)
      passOn(loop->getNextNode(), 0, results);
  }

private:
  struct Started {
    TileDotOp product;
    Value sum;  ///< Null if a later product has taken it over.
    bool isOld; ///< It is from the turn before.
  };

  static bool needsFinish(const Started &started) {
    return started.sum && !heirOf(started.sum, started.product);
  }

  SmallVector<TileDotOp> findProducts() const {
    return llvm::filter_to_vector(block.getOps<TileDotOp>(), isStartedProduct);
  }

  /// Those that may still be under way when a turn ends.
  SmallVector<TileDotOp> findLastProducts(function_ref<bool(Value)> lasts) const {
    SmallVector<TileDotOp> last;
    for (Operation &op : llvm::reverse(block)) {
      auto product = dyn_cast<TileDotOp>(op);
      if (!mayRunUnderProducts(&op))
        break;
      if (!isStartedProduct(product))
        continue;
      bool goesOn = product->hasOneUse() &&
                    (*product->user_begin() == block.getTerminator() || heirOf(product, product));
      auto stays = [&](Value operand) {
        return isa<TileType>(operand.getType()) ? lasts(tileBehind(operand))
                                                : !isa<BlockArgument>(operand);
      };
      if (!goesOn || !stays(product.getLeft()) || !stays(product.getRight()))
        break;
      last.insert(last.begin(), product);
    }
    return last;
  }

  void visit(Operation *op) {
    size_t needed = mayRunUnderProducts(op) ? 0 : queue.size();
    for (auto [place, started] : llvm::enumerate(queue)) {
      // An operand in registers is read until its product ends.
      bool isNeeded = started.isOld && started.product.getLeft().getDefiningOp() == op &&
                      !isa<TileType>(started.product.getLeft().getType());
      if (needsFinish(started))
        isNeeded |= llvm::any_of(started.sum.getUsers(),
                                 [&](Operation *user) { return op->isAncestor(user); });
      needed = isNeeded ? std::max(needed, place + 1) : needed;
    }
    if (needed > 0)
      finish(op, needed, queue.size() - needed);
    if (!isStartedProduct(op))
      return;
    auto product = cast<TileDotOp>(op);
    for (Started &started : queue)
      started.sum = started.sum == product.getAddend() ? Value() : started.sum;
    queue.push_back({product, product, false});
  }

  /// Finishes the first `count` of the queue, after which `latest` have started.
  void finish(Operation *before, size_t count, size_t latest) {
    SmallVector<Value> sums;
    for (const Started &started : ArrayRef(queue).take_front(count))
      if (needsFinish(started))
        sums.push_back(started.sum);
    queue.erase(queue.begin(), queue.begin() + count);
    passOn(before, latest, sums);
  }

  static void passOn(Operation *before, size_t latest, ArrayRef<Value> sums) {
    ImplicitLocOpBuilder b(before->getLoc(), before);
    auto finish = ThreadFinishOp::create(b, ValueRange(sums).getTypes(), latest, sums);
    for (auto [sum, result] : llvm::zip(sums, finish.getResults()))
      Value(sum).replaceAllUsesExcept(result, finish);
  }

  Block &block;
  int teamBits;
  SmallVector<Started> queue;
};

struct OverlapProducts : impl::OverlapProductsBase<OverlapProducts> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Mapping> mapping = mappingOf(getOperation());
    if (failed(mapping))
      return signalPassFailure();
    llvm::SmallSetVector<Block *, 4> blocks;
    getOperation().walk([&](TileDotOp product) {
      if (product.getInWarpgroups())
        blocks.insert(product->getBlock());
    });
    if (blocks.empty())
      return markAllAnalysesPreserved();

    DenseSet<Value> rings;
    if (stages > 1)
      getOperation().walk([&](scf::ForOp loop) {
        for (Operation *copy : findCopiesAhead(loop, getAnalysis<AccessAnalysis>()).reads)
          rings.insert(targetOf(copy));
      });
    for (Block *block : blocks) {
      Overlap overlap(*block, int(llvm::Log2_32(mapping->threads)));
      auto lasts = [&](Value tile) {
        return rings.contains(tile) || tile.getParentBlock() != block;
      };
      overlap.startEarly(lasts);
      overlap.gatherLast();
      overlap.finishLate(lasts);
    }
  }
};

} // namespace

} // namespace nereid::ir
