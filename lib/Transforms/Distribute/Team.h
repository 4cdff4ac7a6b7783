#ifndef NEREID_LIB_TRANSFORMS_DISTRIBUTE_TEAM_H
#define NEREID_LIB_TRANSFORMS_DISTRIBUTE_TEAM_H

#include "nereid/Dialect/Layout.h"
#include "nereid/Dialect/ThreadBuilder.h"
#include "nereid/Support/Mapping.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace nereid::ir {

/// A builder that knows the mapping: who this thread is, how it meets the rest of its team, and
/// where the team's shared memory is. All that differs between the three kinds of team starts here.
class Team : public ThreadBuilder {
public:
  /// Starts to build at the top of the kernel.
  Team(mlir::FunctionOpInterface kernel, Mapping mapping);

  const Mapping mapping;
  const int bits;            ///< Of a thread's index in the team.
  const int laneBits;        ///< The low ones of them, which stay within a warp.
  const int threadBlockBits; ///< The low ones of them, which stay within a thread block.
  const int parts;           ///< The teams that share out each program's turns.
  const bool storesMatrices;
  /// Whether programs that share a warp may take different paths to the op being built.
  bool mayDiverge = false;

  Value thread() const { return threadIndex; }
  /// The index of this thread's warp, known to be the same in its lanes.
  Value warp();
  Value programId(unsigned axis);
  Value programCount(unsigned axis);
  /// Whether this thread has none of the bits of `mask` in its index.
  Value isFirstAmong(unsigned mask);
  /// The row-major index of the element in each of this thread's registers.
  Value indices(const Layout &layout);

  /// Waits for the whole team, or only for its threads in this thread block.
  void barrier(bool acrossCluster = true);
  /// Waits for the lanes of a whole warp.
  void meetWarp();
  /// The words of the thread whose index differs from this one's in the lane bits of `mask`, or
  /// with `lowest`, has none of them but those of `plus`.
  Value shuffle(Value words, unsigned mask, bool lowest = false, Value plus = {});

  /// The most scratch memory that an op should use if it can work in several rounds.
  int scratchBudget() const;
  /// The address of shared memory for this team, which lasts until its last use.
  Value allocate(int64_t bytes, int64_t alignment = 16);
  /// The offset of shared memory for one op alone, while there is any left.
  std::optional<int> reserve(int64_t bytes);
  int reservedBytes() const { return reserved; }
  /// The address at an offset of the thread block's shared memory.
  Value sharedAt(int offset);
  /// This team's number in a packed thread block.
  Value programInThreadBlock() { return shift(localThread, -bits); }

private:
  Value specialRegister(Register which, int64_t bound);
  Value laneMask();

  mlir::FunctionOpInterface kernel;
  int sharedBudget;
  Value localThread, threadBlockIndex, threadIndex, warpIndex;
  int reserved = 0;
};

} // namespace nereid::ir

#endif // NEREID_LIB_TRANSFORMS_DISTRIBUTE_TEAM_H
