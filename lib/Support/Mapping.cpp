#include "nereid/Support/Mapping.h"

#include <bit>

namespace nereid {

static bool isPowerOfTwoUpTo(int count, int limit) {
  return count > 0 && count <= limit && std::has_single_bit(unsigned(count));
}

std::string Mapping::flaw() const {
  if (!isPowerOfTwoUpTo(threads, kMaxThreadBlockSize * kMaxClusterSize))
    return "a team has a power of two of threads, from 1 to 16384";
  if (!isPowerOfTwoUpTo(threadBlockSize, kMaxThreadBlockSize))
    return "a thread block has a power of two of threads, from 1 to 1024";
  if (isPacked() && threads > kWarpSize)
    return "only teams of at most 32 threads share a thread block";
  if (isCluster() && (threadBlockSize < kWarpSize || clusterSize() > kMaxClusterSize))
    return "a cluster has at most 16 thread blocks, of whole warps";
  if (stages < 0 || stages > kMaxStages)
    return "a loop has 0 to " + std::to_string(kMaxStages) + " stages";
  if (ahead < 0 || ahead > kMaxAhead)
    return "a loop prefetches by 0 to " + std::to_string(kMaxAhead) + " turns";
  if (!isPowerOfTwoUpTo(unrolled, kMaxUnrolled))
    return "a loop is unrolled by a power of two, from 1 to " + std::to_string(kMaxUnrolled);
  if (persistent && threads != threadBlockSize)
    return "a persistent team is one thread block";
  if (paired && (!persistent || staggered))
    return "only persistent teams that aren't staggered run in pairs";
  return {};
}

std::string Mapping::str() const {
  std::string text = std::to_string(threads) + (threads == 1 ? " thread" : " threads");
  if (stages != 1)
    text += ", " + std::to_string(stages) + " stages";
  for (auto [applies, word] : {std::pair(persistent, ", persistent"),
                               {paired, ", paired"},
                               {staggered, ", staggered"},
                               {!boxes, ", no tensor maps"}})
    text += applies ? word : "";
  if (unrolled > 1)
    text += ", unrolled by " + std::to_string(unrolled);
  if (ahead > 0)
    text += ", prefetches by " + std::to_string(ahead);
  if (registers > 0)
    text += ", at most " + std::to_string(registers) + " registers";
  if (isPacked())
    return text + ", " + std::to_string(programsPerThreadBlock()) + " programs a thread block";
  if (isCluster())
    return text + ", cluster of " + std::to_string(clusterSize());
  if (residents > 0)
    return text + ", " + std::to_string(residents) + " programs a multiprocessor";
  return text;
}

} // namespace nereid
