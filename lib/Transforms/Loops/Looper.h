#ifndef NEREID_LIB_TRANSFORMS_LOOPS_LOOPER_H
#define NEREID_LIB_TRANSFORMS_LOOPS_LOOPER_H

#include "Distribute/Distributor.h"
#include "Position.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace nereid::ir {

/// Writes a program as one thread that loops over its blocks, a vector at a time. Scalars are the
/// `Distributor`'s, for a team of one.
///
/// A block is either in a **slot** of memory, or **deferred**: its op has made no code yet, and
/// `at` computes the elements that some loop asks for. Only stores, reductions, scans, products and
/// the like make loops, so all else is fused into those.
///
///     x = load(p)                   deferred, as nothing writes there
///     peak = max(x)                 loop 1 loads x
///     e = exp(x - peak)             deferred
///     total = sum(e)                loop 2 loads x again, computes e, and keeps it in a slot
///     store(q, e / total)           loop 3 reads that slot
///
/// A deferred block may read a slot much later. So a slot is overwritten only where nothing else
/// can want its old block: at the end of a turn, or by a product or a branch that is its only user.
class Looper : public Distributor {
public:
  Looper(mlir::FunctionOpInterface kernel, int vectorBytes, const StrideAnalysis &strides,
         const AccessAnalysis &accesses)
      : Distributor(kernel, {1, 1}, strides, accesses), vectorBytes(vectorBytes) {}

private:
  using Visit = llvm::function_ref<void(const Position &)>;
  using Build = llvm::function_ref<Values()>;

  /// A chain of so many deferred ops is short enough to repeat in the code.
  static constexpr int kFewOps = 12;

  /// What is known of a block.
  struct Held {
    Value slot;    ///< Null if it can be computed again wherever it is needed.
    Value copy;    ///< A slot that it got later, and has only within that one's region.
    int cost = 0;  ///< About the instructions that compute a vector of it.
    int depth = 0; ///< The longest chain of deferred ops that leads to it.
    int forks = 0; ///< The most ops in such a chain that ask for their operands at other positions.
    bool isData = false; ///< It isn't a formula of the index and of scalars.
    struct Computed {
      Position position;
      mlir::Block *scope;
      Value elements;
    };
    llvm::SmallVector<Computed, 2> computed;
  };

  // MakeLoops.cpp: which ops make loops, and the loops themselves.
  void lower(mlir::Operation *op) override;
  /// The lanes of a loop over such a block.
  int laneBitsFor(Type block) const;
  /// A loop over some index bits, which carries `initial` and returns its last values.
  Values loopOver(const Position &around, llvm::ArrayRef<int> bits, const Values &initial,
                  llvm::function_ref<Values(const Position &, const Values &)> body);
  /// Loops over a block, but for the index bits of `start` and of `skipped`.
  void forEach(Type block, const Position &start, unsigned skipped, Visit visit);
  void forEach(Type block, int laneBits, Visit visit);
  Values branch(Value condition, Build whenTrue, Build whenFalse);
  /// Leaves each chunk of the op's blocks to the `Distributor`.
  void lowerInChunks(mlir::Operation *op, int laneBits);

  // Deferring.cpp
  void defer(mlir::Operation *op);
  /// The elements of a block at a position: a vector, or a scalar if they are all equal.
  Value at(Value block, const Position &position);
  /// The same, always as vectors.
  Values vectorsAt(mlir::ValueRange blocks, const Position &position);
  Value compute(Value block, const Position &position);
  Value computeElementwise(Value block, const Position &position);
  /// The index in the source of each element of a slice or a gather.
  Value sourceIndices(mlir::Operation *op, const Position &position);
  /// Puts a block in a slot if it would be dear to compute again and again.
  void keepIfDear(Value block);

  // Slots.cpp
  /// Whether what is defined in `scope` can be used here.
  bool isWithin(mlir::Block *scope) const;
  Type elementOf(Value value) const { return threadType(getElementTypeOrSelf(value)); }
  Value makeSlot(int64_t count, Type element);
  Value makeSlot(Value block) { return makeSlot(elementCount(block.getType()), elementOf(block)); }
  /// Defines a block as what is in a slot.
  void hold(Value block, Value slot);
  /// Null if the block is deferred here.
  Value findSlot(Value block);
  /// The slot of a block, which is computed now if it was deferred.
  Value slotOf(Value block);
  void fill(Value slot, Value block);
  /// A scalar or a vector of `type`, from one index on, or from a vector of them.
  Value read(Value slot, Type type, Value indices);
  Value read(Value slot, Type element, const Position &position);
  void write(Value slot, Value index, Value elements);
  void write(Value slot, const Position &position, Value elements);

  // GlobalAccesses.cpp
  /// The index bits along which an access's elements are consecutive in memory.
  BitMap runBitsOf(AccessOpInterface op) const;
  /// The lanes of a loop that computes a block, and then may store it.
  Position lanesToCopy(Value block, AccessOpInterface store = {});
  /// Whether a mask is on in all lanes, as a scalar.
  Value isAllOn(Value mask, const Position &position);
  void prefetch(AccessOpInterface op, const Position &position);
  /// Makes a load, and returns its elements, or else a store of `values`.
  Value access(AccessOpInterface op, const Position &position, Value values);
  Value accessAt(AccessOpInterface op, const Position &position, Value address, Value values);

  // Carrying.cpp: blocks in loops and branches.
  void lowerControlFlow(mlir::Operation *op);
  /// Gives the blocks among `values` new slots. The others get null.
  Values makeSlots(mlir::ValueRange values);
  void bind(mlir::ValueRange values, const Values &slots, mlir::ValueRange scalars);
  /// Writes all blocks to their slots at once, and returns the scalars.
  Values pass(mlir::ValueRange values, const Values &slots);
  /// Whether computing a block reads one of `spoilt`, or reads `own` at other indices.
  bool conflicts(Value block, llvm::ArrayRef<Value> spoilt, Value own);
  Values lowerRegion(mlir::Region &region, const Values &targets);

  // Axes.cpp
  class Tree;
  Values accumulate(ReduceOp op, const Position &around, llvm::ArrayRef<int> bits);
  void lowerReduction(ReduceOp op);
  void lowerScan(ScanOp op);
  void lowerHistogram(HistogramOp op);

  // Dot.cpp
  Value widenOperand(Value operand, Type element);
  Value slotToReplace(Value addend, mlir::Block *scope);
  void lowerDot(DotOp op);

  int vectorBytes;
  llvm::DenseMap<Value, Held> held;
  /// The loops that are being built.
  struct Nest {
    mlir::Block *around = nullptr;
    /// The blocks that they put in slots on the way. Those are whole only after the loops.
    llvm::SmallVector<std::pair<Value, Value>> kept;
  } nest;
};

} // namespace nereid::ir

#endif // NEREID_LIB_TRANSFORMS_LOOPS_LOOPER_H
