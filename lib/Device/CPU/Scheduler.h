// Runs a grid of GPU threads on the CPU.
//
// Host code is a function that runs one thread up to its next wait. For a team of two warps that
// shuffles, meets at a barrier and ends, the calls are:
//
//     threads  0..31 -> Warp,  threads  0..31 -> ThreadBlock,
//     threads 32..63 -> Warp,  threads 32..63 -> ThreadBlock,
//     threads  0..31 -> Done,  threads 32..63 -> Done
//
// A warp thus runs as far ahead of the others as it may, and so does a thread block in its cluster.
// A missing barrier gives a wrong result every time, where a GPU would hide it most of the time.
// A warp that waits for an mbarrier gives way until its phase is over. If no warp can run, that is
// a deadlock, and an error.
//
// With `interleaves`, a few programs take turns at random, thread by thread. Memory that programs
// race for then changes between the threads of a team, in the same way on every run.

#ifndef NEREID_DEVICE_CPU_SCHEDULER_H
#define NEREID_DEVICE_CPU_SCHEDULER_H

#include "nereid/Support/KernelABI.h"
#include "nereid/Support/Mapping.h"

#include <array>

namespace nereid::device::cpu {

inline constexpr std::size_t kHostAlignment = 64;

struct HostLaunch {
  HostEntry entry;
  Mapping mapping;
  std::size_t frameBytes, sharedBytes, codeBytes;
  const std::uint64_t *parameters;
  std::array<std::uint32_t, 3> grid; ///< In thread blocks.
  bool isLooped;                     ///< A call runs a whole program, unless that polls.
  bool interleaves;
};

/// Runs every program, on up to `threads` threads. Returns the microseconds that they were busy.
double run(const HostLaunch &launch, int threads);

} // namespace nereid::device::cpu

#endif // NEREID_DEVICE_CPU_SCHEDULER_H
