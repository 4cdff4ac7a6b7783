#ifndef NEREID_SUPPORT_MAPPING_H
#define NEREID_SUPPORT_MAPPING_H

#include <compare>
#include <cstdint>
#include <string>

namespace nereid {

/// The lowest bits of a thread's index, which number the lanes of its warp.
inline constexpr int kLaneBits = 5;
inline constexpr int kWarpSize = 1 << kLaneBits;
inline constexpr int kWarpgroupSize = 4 * kWarpSize;
inline constexpr int kMaxThreadBlockSize = 1024;
inline constexpr int kMaxClusterSize = 16;
/// The L2 serves requests of at most one line.
inline constexpr int kLineBytes = 128;
inline constexpr int kMaxStages = 8, kMaxAhead = 8, kMaxUnrolled = 16;
/// The most programs, and the most thread blocks, on the axes of a grid.
inline constexpr std::int64_t kMaxGridX = INT32_MAX, kMaxGridYZ = UINT16_MAX;
/// The most programs, on all axes together, that persistent thread blocks count through.
inline constexpr std::int64_t kMaxPersistentGrid = 1 << 30;

/// Which threads run a program. Both counts are powers of two, and their ratio gives the kind of
/// team:
///
///     {4, 128}      packed: 32 programs share a thread block, 4 threads each
///     {256, 256}    one program has the thread block
///     {2048, 256}   one program has a cluster of 8 thread blocks
///
/// Only teams of at most one warp are packed. Packing and clusters use the grid's x axis. In a
/// kernel with matrix products, a cluster's thread blocks share out the turns of a loop, and not
/// its blocks.
struct Mapping {
  int threads = 128;         ///< The size of a program's team.
  int threadBlockSize = 128; ///< The size of a thread block.
  /// If not 0, so many thread blocks must fit a multiprocessor at once, because their programs wait
  /// for each other. Each then makes do with its share of the registers and the shared memory.
  int residents = 0;
  /// The tiles that each load in a loop of products has. All but one are for later steps. With 0,
  /// operands wait in registers, and shared memory holds those of one product at a time.
  int stages = 1;
  /// No more thread blocks start than fit the GPU at once, and each runs programs in turn.
  bool persistent = false;
  /// Persistent thread blocks run in clusters of two, which load a tile once if both need it.
  bool paired = false;
  /// Two warpgroups take turns at the matrix units, so that one computes while the other
  /// multiplies.
  bool staggered = false;
  /// Tiles travel as boxes where they can. A launch whose strides no tensor map holds goes without.
  bool boxes = true;
  /// If not 0, loads that would wait are prefetched: those in loops by so many turns.
  int ahead = 0;
  /// If not 0, the most that a thread may have, so that one more thread block fits.
  int registers = 0;
  /// The turns that become one, in a loop whose turns are too short to hide their loads.
  int unrolled = 1;

  int programsPerThreadBlock() const {
    return threads < threadBlockSize ? threadBlockSize / threads : 1;
  }
  int clusterSize() const { return threads > threadBlockSize ? threads / threadBlockSize : 1; }
  /// As a device sees it, to which a pair is a cluster like any other.
  Mapping asLaunched() const { return {paired ? 2 * threads : threads, threadBlockSize}; }
  bool isPacked() const { return threads < threadBlockSize; }
  bool isCluster() const { return threads > threadBlockSize; }

  /// How many thread blocks the x axis needs for `programs` programs.
  long long threadBlocksFor(long long programs) const {
    return (programs + programsPerThreadBlock() - 1) / programsPerThreadBlock() * clusterSize();
  }

  /// Why no device can run this mapping, or nothing if it is well formed.
  std::string flaw() const;
  /// "4 threads, 32 programs a thread block", or "2048 threads, cluster of 8".
  std::string str() const;

  auto operator<=>(const Mapping &) const = default;
};

} // namespace nereid

#endif // NEREID_SUPPORT_MAPPING_H
