#include "ProductMappings.h"

#include "nereid/Error.h"

#include "llvm/ADT/StringExtras.h"

#include <algorithm>
#include <bit>

namespace nereid::compiler {

/// A product's sum may take half of a thread's registers. With very few, the operands' loads bind.
static constexpr int kLeastSumWords = 16, kMostSumWords = 128;
static constexpr int kPortableClusterSize = 8;

Mechanisms Mechanisms::parse(std::string_view words) {
  Mechanisms asked;
  for (llvm::StringRef word : llvm::split(words, ',')) {
    word = word.trim();
    llvm::StringRef size = word;
    if (word == "maps")
      asked.boxes = true;
    else if (word == "persistent")
      asked.persistent = true;
    else if (word == "staggered")
      asked.staggered = true;
    else if (size.consume_front("cluster=") && llvm::is_contained({"2", "4", "8", "16"}, size))
      asked.clusterSize = std::stoi(size.str());
    else if (word != "none")
      throw Error(Error::Kind::Value, "NEREID_MECHANISMS has '" + word.str() +
                                          "', and its words are maps, persistent, staggered, "
                                          "cluster=2 (or 4, 8, 16) and none");
  }
  return asked;
}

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

bool mayPersist(const Workload &workload) {
  return workload.traits.mayPersist && !workload.traits.polls &&
         workload.programs <= kMaxPersistentGrid;
}

static bool mayStagger(const Workload &workload, Mapping mapping) {
  return workload.traits.chains && workload.target->hasWarpgroups && mapping.stages > 1 &&
         mapping.threadBlockSize == 2 * kWarpgroupSize;
}

// Each program's tiles take so much shared memory that packing would gain nothing.
Mapping placeProducts(const Workload &workload, int threads) {
  Mapping mapping{.threads = threads, .threadBlockSize = threads, .stages = stagesFor(workload, threads)};
  if (const char *x = getenv("X_BITS")) mapping.x = atoi(x); // XXX
  if (const std::optional<Mechanisms> &asked = workload.mechanisms) {
    mapping.persistent = asked->persistent && mayPersist(workload);
    mapping.staggered = asked->staggered && mayStagger(workload, mapping);
    mapping.boxes = asked->boxes;
    return mapping;
  }
  return mapping;
}

static Mapping asCluster(Mapping mapping, int size) {
  mapping.threads = mapping.threadBlockSize * size;
  mapping.persistent &= size == 1;
  return mapping;
}

Mapping spreadProducts(const Workload &workload, Mapping mapping) {
  if (workload.mechanisms)
    return asCluster(mapping, workload.mechanisms->clusterSize);
  return mapping;
}

std::vector<Mapping> otherProductMappings(const Workload &workload, Mapping first) {
  std::vector<Mapping> mappings;
  const Traits &traits = workload.traits;
  if (workload.mechanisms)
    return mappings;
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
    if (other.persistent = true; traits.chains && m.threads == 256 && traits.sumRows >= 128)
      mappings.push_back(other);
    for (int parts : {2, 4, 8, 16})
      if (other = m, other.threads *= parts; workload.programs * parts <= 4 * workload.multiprocessors && stages == first.stages)
        mappings.push_back(other);
  }
  Mapping other = first;
  other.boxes = false;
  mappings.push_back(other);
  if (first.stages > 2) {
    other = first;
    other.stages = 2;
    mappings.push_back(other);
  }
  for (int threads : {first.threads * 2, first.threads / 2})
    if (int words = traits.sumWords / threads; threads >= 128 && threads <= 256 && words >= kLeastSumWords && words <= kMostSumWords)
      mappings.push_back(placeProducts(workload, threads));
  if (const char *x = getenv("X_SKIP"))
    std::erase_if(mappings, [&](Mapping m) { return (m.persistent && strchr(x, 'p')) || (m.isCluster() && strchr(x, 'c')); });
  if (const char *x = getenv("X_TRY")) {
    size_t n = mappings.size();
    for (char *p = (char *)x; *p; p += *p == ',') {
      int bits = int(strtol(p, &p, 10));
      for (size_t i = 0; i < n; ++i)
        mappings.push_back(mappings[i]), mappings.back().x = bits;
    }
  }
  return mappings;
}

} // namespace nereid::compiler
