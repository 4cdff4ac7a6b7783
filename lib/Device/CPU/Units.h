// What a cluster has besides its threads: copies under way, mbarriers and matrix units.
//
// They are stricter than a GPU's. A copy arrives at the last moment, when its thread waits for it,
// and to touch its target until then is a mistake. So a wait that is missing fails every time.
// Every other piece is read only then, and the rest at once, so a store on the wrong side shows
// too.

#ifndef NEREID_DEVICE_CPU_UNITS_H
#define NEREID_DEVICE_CPU_UNITS_H

#include "nereid/Support/KernelABI.h"

#include <array>
#include <map>
#include <span>
#include <vector>

namespace nereid::device::cpu {

class Units : public HostUnits {
public:
  /// `threads` is a team, and `shared` the memory of all its thread blocks.
  Units(std::span<const HostThread> threads, std::span<std::byte> shared)
      : threads(threads), shared(shared) {}

  /// What host code calls as `kHostUnits`. It throws nothing, and notes a `mistake` instead.
  static std::uint64_t call(const HostThread *thread, HostCall which, std::uint64_t a,
                            std::uint64_t b, std::uint64_t c, std::uint64_t d) noexcept;

  /// Forgets the last team.
  void reset();
  /// Whether the phase is over for which this thread has stopped.
  bool isReleased(std::size_t thread) const;

  /// The first thing that a GPU wouldn't have done reliably, or null.
  const char *mistake = nullptr;

private:
  /// A phase is over when all have arrived, and all the bytes that they expect have too.
  struct Mbarrier {
    std::int64_t arrivals = 0, missing = 0, bytes = 0;
    std::uint64_t phase = 0;

    void advance(std::int64_t arrived, std::int64_t expected);
  };
  struct Copy {
    std::uint64_t target, bytes, group, source, unread;
    std::array<std::byte, 16> data;

    void fetch();
  };
  struct Thread {
    std::vector<Copy> copies;
    std::uint64_t groups = 0; ///< Those that it has committed.
    std::vector<std::byte> mailbox;
    const Mbarrier *awaited = nullptr;
    std::uint64_t parity = 0;
  };

  std::uint64_t run(std::size_t index, HostCall which, std::uint64_t a, std::uint64_t b,
                    std::uint64_t c, std::uint64_t d);
  void startCopy(Thread &thread, std::uint64_t target, std::uint64_t source, std::uint64_t bytes,
                 std::uint64_t read);
  void finishCopies(Thread &thread, std::uint64_t latest);
  /// The shared memory at an address, which must be aligned and have no copy under way. After a
  /// mistake it is some other memory.
  std::byte *reach(std::uint64_t address, std::uint64_t bytes);
  void markInFlight(const Copy &copy, bool isInFlight);
  Mbarrier &mbarrierAt(std::uint64_t address);
  void note(const char *cause) { mistake = mistake ? mistake : cause; }

  std::span<const HostThread> threads;
  std::span<std::byte> shared;
  std::vector<Thread> states; ///< Empty until the first call.
  std::vector<bool> inFlight; ///< For each word of shared memory.
  std::map<std::uint64_t, Mbarrier> mbarriers;
  Mbarrier ofCluster;
  std::array<std::byte, 16> nowhere{};
  bool isUsed = false;
};

} // namespace nereid::device::cpu

#endif // NEREID_DEVICE_CPU_UNITS_H
