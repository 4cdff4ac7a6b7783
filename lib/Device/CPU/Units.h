// What a cluster has besides its threads: copies under way, mbarriers and matrix units.
//
// They are stricter than a GPU's. A copy arrives at the last moment, when a thread waits for it,
// and to touch its target until then is a mistake. So a wait that is missing fails every time.
// Every other piece is read only then, and the rest at once, so a store on the wrong side shows
// too. Likewise a warpgroup's product holds its tiles until it is finished, and until then its sum
// is only a ticket, which is a NaN.

#ifndef NEREID_DEVICE_CPU_UNITS_H
#define NEREID_DEVICE_CPU_UNITS_H

#include "MatrixUnit.h"
#include "SharedWatch.h"
#include "nereid/Support/TensorMap.h"

#include <deque>
#include <map>

namespace nereid::device::cpu {

class Units : public HostUnits {
public:
  /// `threads` is a team, and `shared` the memory of all its thread blocks, of which it has so
  /// many.
  Units(std::span<const HostThread> threads, std::span<std::byte> shared, std::size_t threadBlocks)
      : threads(threads), threadBlocks(threadBlocks), sharedBytes(shared.size() / threadBlocks),
        watch(shared) {}

  /// What host code calls as `kHostUnits`. It throws nothing, and notes a `mistake` instead.
  static std::uint64_t call(const HostThread *thread, HostCall which, std::uint64_t a,
                            std::uint64_t b, std::uint64_t c, std::uint64_t d) noexcept;

  /// Forgets the team, which has ended.
  void reset();
  /// Whether the phase is over for which this thread has stopped.
  bool isReleased(std::size_t thread);

  /// The first thing that a GPU wouldn't have done reliably, or null.
  const char *mistake() const { return watch.mistake; }

private:
  struct Copy {
    std::uint64_t target, bytes, group, source, unread;
    std::array<std::byte, 16> data;

    void fetch();
  };
  /// A phase is over when all have arrived, and all the bytes that they expect have too.
  struct Mbarrier {
    std::int64_t arrivals = 0, missing = 0, bytes = 0;
    std::uint64_t phase = 0;
    std::vector<Copy> copies; ///< The pieces of the boxes that will count on it.

    void advance(std::int64_t arrived, std::int64_t expected);
  };
  struct Thread {
    std::vector<Copy> copies;
    std::uint64_t groups = 0; ///< Those that it has committed.
    std::vector<std::byte> mailbox;
    Mbarrier *awaited = nullptr;
    std::uint64_t parity = 0;
    std::map<std::uint32_t, std::vector<std::uint32_t>> sums; ///< By their products' numbers.
  };
  struct Warp {
    std::uint32_t started = 0;
    std::deque<std::vector<std::uint64_t>> held; ///< By each unfinished product, oldest first.
  };

  // Units.cpp
  std::uint64_t run(std::size_t index, HostCall which, std::uint64_t a, std::uint64_t b,
                    std::uint64_t c, std::uint64_t d);
  void runInWarp(std::size_t warp, HostCall which, std::uint64_t a, std::uint64_t b,
                 std::uint64_t c);
  Mbarrier &mbarrierAt(std::uint64_t address);
  std::uint64_t sharedOf(std::size_t thread) const;

  // Copies.cpp
  void startCopy(std::vector<Copy> &queue, Copy copy);
  void startBox(std::size_t thread, std::uint64_t target, const TensorMap &map, Mbarrier &mbarrier);
  void finishCopies(std::size_t thread, std::uint64_t latest);
  void finishBoxes(Mbarrier &mbarrier);

  // Warpgroups.cpp
  void startProduct(std::size_t warp, const Mailboxes &lanes, const HostProduct &product,
                    std::uint64_t left, std::uint64_t right);
  void finishProducts(std::size_t warp, std::uint64_t latest);
  /// If `sum` is a ticket, puts the real one in its place.
  void redeem(std::size_t thread, std::span<std::byte> sum, bool mustBeFinished);

  std::span<const HostThread> threads;
  std::size_t threadBlocks, sharedBytes;
  SharedWatch watch;
  std::vector<Thread> states; ///< Empty until the first call.
  std::vector<Warp> warps;
  std::map<std::uint64_t, Mbarrier> mbarriers;
  std::map<std::pair<std::uint64_t, std::uint64_t>, Mbarrier> meetings; ///< By thread block too.
  Mbarrier ofCluster;
  bool isUsed = false;
};

} // namespace nereid::device::cpu

#endif // NEREID_DEVICE_CPU_UNITS_H
