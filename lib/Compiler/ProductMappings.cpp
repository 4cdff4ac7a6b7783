#include "ProductMappings.h"

#include <algorithm>
#include <bit>
#include <cstdio>

namespace nereid::compiler {

/// A product's sum may take half of a thread's registers. With very few, the operands' loads bind.
static constexpr int kLeastSumWords = 16, kMostSumWords = 128;
static constexpr int kPortableClusterSize = 8;

// Authors choose their tiles for `num_warps`, so that stands unless the sums would spill.
int teamForProducts(const Workload &workload) {
  const Traits &traits = workload.traits;
  int least = std::max(traits.sumWords / kMostSumWords, traits.blockElements / kMaxUsefulElements);
  auto warps = std::bit_floor(unsigned(std::clamp(workload.numWarps, 1, kWarpSize)));
  return std::max(int(warps) * kWarpSize, least);
}

static int mostStages(const Workload &workload) {
  const Traits &traits = workload.traits;
  return std::clamp((workload.target->sharedBytes - traits.heldBytes) / std::max(traits.stageBytes, 1), 1, kMaxStages);
}

/// The stages that were asked for, or three, as far as they help and there is room for them.
static int stagesFor(const Workload &workload, int threads) {
  if (workload.traits.stageBytes == 0 || threads < kWarpSize || !workload.target->isGpu())
    return 1;
  return std::min(workload.numStages > 0 ? workload.numStages : 3, mostStages(workload));
}

// Each program's tiles take so much shared memory that packing would gain nothing.
Mapping placeProducts(const Workload &workload, int threads) {
  int size = threads;
  if (threads > kMaxThreadBlockSize || (workload.traits.maySplit && threads > 8 * kWarpSize && workload.target->isGpu() && workload.target->clusterSize > 1))
    size = std::min({std::max(teamForProducts(workload), threads / kPortableClusterSize), threads, kMaxThreadBlockSize});
  Mapping mapping{.threads = threads, .threadBlockSize = size, .stages = stagesFor(workload, size)};
  if (const char *x = getenv("X_MAP")) {
    int p, s, b, c;
    sscanf(x, "%d,%d,%d,%d,%d", &mapping.stages, &p, &s, &b, &c);
    mapping.persistent = p && workload.traits.mayPersist, mapping.staggered = s, mapping.boxes = b;
    if (workload.traits.maySplit && threads <= 256) mapping.threads *= c;
    if (mapping.isCluster()) mapping.persistent = false;
  }
  return mapping;
}

Mapping spreadProducts(const Workload &workload, Mapping mapping) { return mapping; }

std::vector<Mapping> otherProductMappings(const Workload &workload, Mapping first) {
  std::vector<Mapping> mappings;
  const Traits &traits = workload.traits;
  for (int stages : {first.stages, first.stages + 1, mostStages(workload)}) {
    Mapping m = first;
    m.stages = std::min(stages, mostStages(workload));
    mappings.push_back(m);
    Mapping other = m;
    other.persistent = true;
    if (workload.programs > workload.multiprocessors)
      mappings.push_back(other);
    other = m;
    other.staggered = true;
    if (traits.chains && m.threads == 256 && traits.sumRows >= 128)
      mappings.push_back(other);
    for (int parts : {2, 4, 8})
      if (other = m, other.threads *= parts; workload.programs * parts <= 4 * workload.multiprocessors && stages == first.stages)
        mappings.push_back(other);
  }
  Mapping other = first;
  other.boxes = false;
  mappings.push_back(other);
  for (int threads : {first.threads * 2, first.threads / 2})
    if (int words = traits.sumWords / threads; threads >= 128 && threads <= 256 && words >= kLeastSumWords && words <= kMostSumWords)
      mappings.push_back(placeProducts(workload, threads));
  return mappings;
}

} // namespace nereid::compiler
