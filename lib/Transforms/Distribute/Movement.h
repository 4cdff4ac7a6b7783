// Moving elements between the threads of a team.

#ifndef NEREID_LIB_TRANSFORMS_DISTRIBUTE_MOVEMENT_H
#define NEREID_LIB_TRANSFORMS_DISTRIBUTE_MOVEMENT_H

#include "Team.h"

namespace nereid::ir {

using Values = llvm::SmallVector<mlir::Value, 2>;

/// Blocks of one shape and layout, as one thread sees them: a vector of registers for each.
struct Distributed {
  Values values;
  Layout layout;
};

/// `layout` for a block that lacks one index bit. If threads differed in it, they now hold copies.
Layout withoutBit(const Layout &layout, int bit);

/// The halves of the blocks in which an index bit is 0 and 1, so that elements which differ in it
/// meet in one thread. That is free for a register bit, a shuffle for a lane bit, and goes through
/// shared memory otherwise. Unless `ordered`, each thread may get the halves either way round.
std::pair<Distributed, Distributed> splitAt(Team &team, const Distributed &blocks, int bit,
                                            bool ordered = true);
/// The inverse, which never communicates. `layout` is the result's.
Distributed joinAt(Team &team, const Values &low, const Values &high, const Layout &layout,
                   int bit);

/// Swaps the places of an index bit of the lanes and one of the registers. Each thread sends half
/// of its values, where `splitAt` would send all.
///
///     lane 0    a0 a1          a0 b0
///     lane 1    b0 b1    ->    a1 b1
Distributed trade(Team &team, const Distributed &blocks, int laneBit, int registerBit);

/// The elements at any row-major `indices` of a block, through shared memory. `isLocal` promises
/// that this thread block holds them all.
mlir::Value fetch(Team &team, mlir::Value block, const Layout &layout, mlir::Value indices,
                  bool isLocal);
/// A block in another layout.
mlir::Value convert(Team &team, mlir::Value block, const Layout &from, const Layout &to);

/// Lays equally long vectors of any types end to end as 32-bit words.
mlir::Value toWords(ThreadBuilder &b, const Values &vectors);
/// Takes such words apart into vectors with the element types of `like`, of any one length.
Values fromWords(ThreadBuilder &b, mlir::Value words, const Values &like);

/// Memory holds a bool as a byte, and knows nothing of 8-bit floats.
mlir::Type storedType(mlir::Type type);
mlir::Value toStored(ThreadBuilder &b, mlir::Value values);
mlir::Value fromStored(ThreadBuilder &b, mlir::Value stored, mlir::Type element);

/// `base` plus each of the i32 `indices` times `size`.
mlir::Value addressesOf(ThreadBuilder &b, mlir::Value base, mlir::Value indices, int size);
/// The same places in the thread blocks of `ranks`, if there is a cluster.
std::pair<Space, mlir::Value> inPeers(Team &team, mlir::Value addresses, mlir::Value ranks);
/// Plain accesses. The mask may be a scalar.
mlir::Value load(ThreadBuilder &b, Space space, mlir::Value addresses, mlir::Value mask,
                 mlir::Value other);
void store(ThreadBuilder &b, Space space, mlir::Value addresses, mlir::Value values,
           mlir::Value mask);

} // namespace nereid::ir

#endif // NEREID_LIB_TRANSFORMS_DISTRIBUTE_MOVEMENT_H
