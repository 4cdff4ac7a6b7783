// What compiled kernels and the devices that run them agree on.
//
// Packs store code that was compiled against this file, so it may only be appended to: each
// enumerator keeps its number, each field its offset, and each name and constant its meaning.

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
    Grid,     ///< The number of programs on the axis `argument`, an i32.
    Map,      ///< The address of a `TensorMap`, made by that one of `Artifact::maps`.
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
  Phase,       ///< None: it goes on when the phase that it has asked the `HostUnits` for is over.
};

/// Lets the host look up from a long launch. Each turn of a loop takes its instructions from
/// `fuel`, and calls `refuel` if none is left. If that gives 0, the thread is `Done` at once.
struct HostMeter {
  std::int64_t fuel;
  std::uint32_t (*refuel)(HostMeter *);
};

/// The parts of a GPU that have a state of their own, or that a whole warp drives. Host code calls
/// them as `nereid_units(thread, call, a, b, c, d)`, with these arguments, all of 64 bits.
enum class HostCall : std::uint32_t {
  Copy, ///< target, source, bytes, the bytes that are read
  Commit,
  Await,   ///< the latest groups, which may go on
  CopyBox, ///< target, map, mbarrier, to both of a pair. In: corner, column, row.
  Touch,   ///< address, bytes, writes: an ordinary access of shared memory is about to be made
  Publish,
  Mailbox,      ///< bytes. Gives the address of so many, which carry what is called "in" and "out".
  LoadMatrices, ///< instructions, matrices in each, transposed. In: addresses. Out, after them:
                ///< words.
  StoreMatrices, ///< Likewise. In: addresses, words.
  Multiply,     ///< `HostElement`, left fragments, right fragments. In: left, right, sum. Out: sum.
  StartProduct, ///< `HostProduct`, the left tile or 0, the right tile. In: left, sum. Out: a ticket
                ///< in place of the sum.
  FinishProducts, ///< the latest products, which may go on
  Redeem,         ///< words. In: a ticket, or a sum. Out: the sum.
  MbarrierInit,   ///< mbarrier, arrivals
  MbarrierEnd,    ///< mbarrier
  MbarrierArrive, ///< mbarrier, bytes to expect
  MbarrierWait,   ///< mbarrier, parity. `HostWait::Phase` follows.
  Send,           ///< address, word, mbarrier
  Meet,           ///< barrier, threads. `HostWait::Phase` follows if it waits.
  ClusterArrive,
  ClusterWait, ///< `HostWait::Phase` follows.
};
enum class HostElement : std::uint32_t { F16, BF16, TF32, I8, F64, E4M3, E5M2 };

/// The `wgmma`s of one `nereid.thread.multiply`. An `Instruction` for each follows it.
struct __attribute__((packed)) HostProduct {
  /// Each is a descriptor, less its tile's address. A left one in registers is a fragment's number.
  struct Instruction {
    std::uint64_t left, right;
  };
  HostElement left, right;
  std::uint32_t leftTransposed, rightTransposed, leftBytes, columns, sums, instructions;
};
inline constexpr const char *kHostUnits = "nereid_units";
struct HostUnits {};

/// One GPU thread, as the CPU runs it. Host code is a resumable function, `kHostEntry`, that runs
/// the thread up to its next wait and keeps the live values in `frame`.
struct HostThread {
  const std::uint64_t *parameters;
  std::byte *frame;     ///< `Artifact::frameBytes` of its own, aligned to 64.
  std::byte *shared;    ///< The shared memory of the cluster's first thread block, aligned to 64.
  std::uint32_t *lanes; ///< `kHostShuffleWords` words for each lane of the warp, in lane order.
  HostMeter *meter;
  HostUnits *units;             ///< Those of its cluster.
  std::uint32_t resumeAt;       ///< 0 at the start.
  std::uint32_t thread;         ///< Its index in the thread block.
  std::uint32_t threadBlock[3]; ///< Its thread block's index in the grid.
  std::uint32_t grid[3];        ///< The grid's size in thread blocks.
};

/// The thread blocks of a cluster have their shared memory `Artifact::sharedBytes` apart.
using HostEntry = HostWait (*)(HostThread *);
inline constexpr const char *kHostEntry = "nereid_resume";
/// The entry, in that one's place, of code that runs a whole program as loops. Whatever its mapping
/// says, it is launched as teams of one thread, and waits only to `Poll`.
inline constexpr const char *kHostProgram = "nereid_program";
/// What host code calls for the time in nanoseconds, an `int64_t`.
inline constexpr const char *kHostClock = "nereid_clock";
inline constexpr int kHostShuffleWords = 16;

} // namespace nereid

#endif // NEREID_SUPPORT_KERNELABI_H
