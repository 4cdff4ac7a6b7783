#ifndef NEREID_LIB_TRANSFORMS_DISTRIBUTE_DISTRIBUTOR_H
#define NEREID_LIB_TRANSFORMS_DISTRIBUTE_DISTRIBUTOR_H

#include "Movement.h"
#include "Tiles.h"
#include "nereid/Analysis/Accesses.h"
#include "nereid/Analysis/Strides.h"
#include "nereid/Dialect/Kernel.h"
#include "nereid/Dialect/TileOps.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/IRMapping.h"

namespace nereid::ir {

/// Writes thread IR for each op of block IR, in order. The block IR stays whole until the end, so
/// that its layouts and analyses can be consulted throughout. There is a file for each op family.
class Distributor : public Team {
public:
  Distributor(mlir::FunctionOpInterface kernel, Mapping mapping, const StrideAnalysis &strides,
              const AccessAnalysis &accesses)
      : Team(kernel, mapping), kernel(kernel), strides(strides), accesses(accesses) {}

  virtual ~Distributor() = default;

  mlir::LogicalResult run();

protected:
  /// The elements of a block from index `first` on, as many as `bits` count.
  struct Chunk {
    int bits;
    Value first;
  };

  // Distribute.cpp: elementwise ops, control flow and shapes.
  Type threadType(Type type) const;
  Layout layoutOf(Value value) const;
  /// The registers that hold a value of block IR, as a vector even if it is a scalar.
  Value registersOf(Value value) { return spread(lowered.lookup(value), 1); }
  Distributed registersOf(mlir::ValueRange values);
  Tile tileOf(Value tile);
  void define(Value value, Value registers);
  void define(mlir::ValueRange values, const Values &registers);
  mlir::UnrealizedConversionCastOp standIn(Type type);
  /// After an error, defines an op's results for the lowerings that are under way.
  void skip(mlir::Operation *op);
  virtual void lower(mlir::Operation *op);
  /// Lowers an op that means the same on a thread's registers as on the block.
  void lowerAlike(mlir::Operation *op);
  void lower(ViewOpInterface view);
  Value advance(Value pointers, Value offsets, AddPtrOp op);
  void lower(AddPtrOp op);
  void lower(GatherOp op);

  // Comparisons.cpp
  void lower(mlir::arith::CmpIOp op);

  // Slices.cpp
  void lower(SliceOp op);

  // Memory.cpp
  struct Pieces;
  Pieces cut(AccessOpInterface access, bool mayBeWide);
  /// Only the order and the addresses, for pieces that cover the index bits `inner`.
  Pieces locate(Value pointers, const BitMap &inner);
  void lower(TileCopyOp op);
  void lower(LoadOp op);
  void lower(PrefetchOp op);
  void lower(StoreOp op);
  void lower(AtomicOp op);

  // Products.cpp
  void lower(TileDotOp op);

  // Warpgroups.cpp
  void startProduct(TileDotOp op);
  void lower(TileCopyBoxOp op);

  // Merge.cpp
  void lower(MergeOp op);

  // Histogram.cpp
  void lower(HistogramOp op);

  // Combining.cpp
  Values combine(mlir::Region &combiner, const Values &first, const Values &second,
                 bool mayContract);
  void lower(ReduceOp op);
  void lower(ScanOp op);
  /// Reduces the index bits in `mask` by a bitwise or.
  Value mergeBits(Value registers, const Layout &layout, unsigned mask);
  /// Gives all threads that hold copies the registers of the first.
  Value shareFirstCopy(Value registers, const Layout &layout);

  // Foreign.cpp
  /// For each place in a pack of neighbouring elements, the registers of those that have it.
  Values unpack(Value block, unsigned pack);
  /// Defines the op's result as what the first thread has in `own`.
  void defineByFirst(mlir::Operation *op, Value own);
  void lower(AssemblyOp op);
  void lower(MapOp op);
  void lower(ClockOp op);
  void lower(MultiprocessorOp op);

  // Debugging.cpp
  void lower(AssertOp op);
  void lower(PrintOp op);
  /// Starts a turn of a loop that may wait for another program.
  void poll();
  /// The address of the `FaultRecord` for bounds checks, or for all else. It is 0 if they are
  /// silent.
  Value faultRecord(bool forBounds);
  /// Reports the last of `faults`.
  void report(bool isBoundsCheck);

  mlir::FunctionOpInterface kernel;
  const StrideAnalysis &strides;
  const AccessAnalysis &accesses;
  mlir::IRMapping lowered;
  llvm::SmallVector<Fault> faults;
  /// If there is one, the op is lowered for that part of its blocks, which is all that `lowered`
  /// has.
  std::optional<Chunk> chunk;
  bool asserts = false;
  mlir::LogicalResult status = mlir::success();
};

/// Whether a combiner is plain arithmetic, which works on whole vectors as it does on scalars.
bool isVectorizable(mlir::Block &body);
/// Whether a reduction must be a balanced tree over the indices, so that its bits are reproducible.
bool keepsOrder(ReduceOp op);

/// Whether any element of a vector of `i1` is true.
mlir::Value anyOf(ThreadBuilder &b, mlir::Value flags);

} // namespace nereid::ir

#endif // NEREID_LIB_TRANSFORMS_DISTRIBUTE_DISTRIBUTOR_H
