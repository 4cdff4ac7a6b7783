#ifndef NEREID_DEVICE_CPU_QUEUE_H
#define NEREID_DEVICE_CPU_QUEUE_H

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <vector>

namespace nereid::device::cpu {

/// The clusters of a launch that no worker has taken yet, in consecutive shares. A worker that
/// starts with the same share in each launch finds its data in its core's caches.
class Queue {
public:
  struct Batch {
    std::uint64_t next = 0, end = 0;
    bool empty() const { return next == end; }
  };

  // Batches keep the workers off the counters, and small ones let them finish together.
  Queue(std::uint64_t clusters, int workers, int shareCount)
      : batch(std::clamp<std::uint64_t>(clusters / workers / 16, 1, 1024)), shares(shareCount) {
    std::uint64_t each = clusters / shareCount, extra = clusters % shareCount, first = 0;
    for (std::size_t number = 0; number < shares.size(); ++number) {
      shares[number].next = first;
      shares[number].end = first += each + (number < extra);
    }
  }

  /// From that share, or else from the next that has any left.
  Batch take(std::size_t preferred) {
    for (std::size_t tried = 0; tried < shares.size(); ++tried) {
      Share &share = shares[(preferred + tried) % shares.size()];
      if (share.next < share.end)
        if (std::uint64_t first = share.next.fetch_add(batch); first < share.end)
          return {first, std::min(first + batch, share.end)};
    }
    return {};
  }

private:
  struct Share {
    std::atomic<std::uint64_t> next;
    std::uint64_t end;
    std::byte apart[112]; ///< Each has cache lines of its own.
  };

  std::uint64_t batch;
  std::vector<Share> shares;
};

} // namespace nereid::device::cpu

#endif // NEREID_DEVICE_CPU_QUEUE_H
