// What compiled kernels and the devices that run them agree on.

#ifndef NEREID_SUPPORT_KERNELABI_H
#define NEREID_SUPPORT_KERNELABI_H

#include <cstddef>
#include <cstdint>

namespace nereid {

/// One parameter of a compiled kernel. A launch gives each one an 8-byte slot, with a narrower
/// value in the slot's first bytes.
struct KernelParameter {
  enum class Kind : std::uint8_t {
    Argument, ///< The scalar or pointer that is the kernel's argument number `argument`.
    GridX,    ///< The number of programs on the x axis, an i32.
    Fault,    ///< The address of a `FaultRecord`. Null silences assertions and prints.
    Begin,    ///< The lowest address in the tensor `argument`, or 0 if unknown.
    End,      ///< The address past that tensor's last byte, or the highest one if unknown.
  };
  Kind kind = Kind::Argument;
  int argument = 0; ///< Counts constexprs too, like `Signature::arguments`.
};

/// Where a kernel reports its first failed assertion or bounds check. Once `site` isn't 0, programs
/// that poll end, since the one that they wait for may have.
struct FaultRecord {
  std::uint32_t site;       ///< One more than an index into `Artifact::faultSites`.
  std::uint32_t program[3]; ///< The program's id.
  std::uint32_t *alarm;     ///< A word that the kernel then sets, and that many records share.
};

/// Added to a record's address, it silences prints, and leaves `site` to the bounds checks.
inline constexpr std::uint64_t kOnlyBounds = 1;

/// Why a host thread stopped: it goes on once all threads of this scope have stopped alike.
enum class HostWait : std::uint32_t {
  Done,
  Warp,        ///< Those of its team that are in its warp.
  ThreadBlock, ///< Those of its team that are in its thread block.
  Cluster,     ///< Its whole team.
  Poll,        ///< Its whole team, and other programs should get a turn: it waits for one of them.
};

/// Lets the host look up from a long launch. Each turn of a loop takes its instructions from
/// `fuel`, and calls `refuel` if none is left. If that gives 0, the thread is `Done` at once.
struct HostMeter {
  std::int64_t fuel;
  std::uint32_t (*refuel)(HostMeter *);
};

/// One GPU thread, as the CPU runs it. Host code is a resumable function, `kHostEntry`, that runs
/// the thread up to its next wait and keeps the live values in `frame`.
struct HostThread {
  const std::uint64_t *parameters;
  std::byte *frame;     ///< `Artifact::frameBytes` of its own, aligned to 64.
  std::byte *shared;    ///< The shared memory of the cluster's first thread block, aligned to 64.
  std::uint32_t *lanes; ///< `kHostShuffleWords` words for each lane of the warp, in lane order.
  HostMeter *meter;
  std::uint32_t resumeAt;       ///< 0 at the start.
  std::uint32_t thread;         ///< Its index in the thread block.
  std::uint32_t threadBlock[3]; ///< Its thread block's index in the grid.
  std::uint32_t grid[3];        ///< The grid's size in thread blocks.
};

/// The thread blocks of a cluster have their shared memory `Artifact::sharedBytes` apart.
using HostEntry = HostWait (*)(HostThread *);
inline constexpr const char *kHostEntry = "nereid_resume";
inline constexpr int kHostShuffleWords = 16;

} // namespace nereid

#endif // NEREID_SUPPORT_KERNELABI_H
