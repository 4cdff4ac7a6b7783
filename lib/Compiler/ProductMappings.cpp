#include "ProductMappings.h"

#include "nereid/Error.h"

#include "llvm/ADT/StringExtras.h"

#include <algorithm>
#include <bit>

namespace nereid::compiler {

/// A product's sum may take half of a thread's registers. With very few, the operands' loads bind.
static constexpr int kLeastSumWords = 16, kMostSumWords = 128;
/// All sums of a loop may take three quarters.
static constexpr int kMostLoopWords = 192;

Mechanisms Mechanisms::parse(std::string_view words) {
  Mechanisms asked;
  for (llvm::StringRef word : llvm::split(words, ',')) {
    word = word.trim();
    llvm::StringRef size = word;
    if (word == "maps")
      asked.boxes = true;
    else if (word == "persistent")
      asked.persistent = true;
    else if (word == "paired")
      asked.paired = asked.persistent = true;
    else if (word == "staggered")
      asked.staggered = true;
    else if (size.consume_front("cluster=") && llvm::is_contained({"2", "4", "8", "16"}, size))
      asked.clusterSize = std::stoi(size.str());
    else if (word != "none")
      throw Error(Error::Kind::Value,
                  "NEREID_MECHANISMS has '" + word.str() +
                      "', and its words are maps, persistent, paired, staggered, "
                      "cluster=2 (or 4, 8, 16) and none");
  }
  return asked;
}

/// The rules below were measured on Hopper alone. Other GPUs follow the author's numbers.
static bool isTunedFor(const Workload &workload) {
  return workload.target->hasWarpgroups && workload.traits.stageBytes > 0 && !workload.traits.polls;
}

static bool usesWarpgroups(const Workload &workload, int threads) {
  return isTunedFor(workload) && workload.traits.sumRows >= 64 && threads >= kWarpgroupSize;
}

// Authors choose their tiles for `num_warps`, so that stands unless the sums would spill.
int authorsTeam(const Workload &workload) {
  const Traits &traits = workload.traits;
  int least = std::max(traits.sumWords / kMostSumWords, traits.blockElements / kMaxUsefulElements);
  auto warps = std::bit_floor(unsigned(std::clamp(workload.numWarps, 1, kWarpSize)));
  return std::max(int(warps) * kWarpSize, least);
}

// While one warpgroup computes between two products, others must keep the matrix units busy. They
// are best in thread blocks of their own, unless four with small sums fit a multiprocessor in
// pairs.
int teamForProducts(const Workload &workload) {
  const Traits &traits = workload.traits;
  int team = authorsTeam(workload), each = traits.loopWords / kWarpgroupSize;
  if (!traits.chains || !usesWarpgroups(workload, team) || team > 2 * kWarpgroupSize)
    return team;
  if (each > kMostLoopWords || (traits.sumRows >= 128 && each <= kMostSumWords))
    return 2 * kWarpgroupSize;
  bool isHalved = traits.sumRows >= 128 && workload.programs >= 2LL * workload.multiprocessors &&
                  traits.heldBytes + 2 * traits.stageBytes < workload.target->sharedBytes / 2;
  return isHalved ? kWarpgroupSize : team;
}

/// The stages that fit if a multiprocessor has so many thread blocks.
static int stagesAmong(const Workload &workload, Mapping mapping, int residents) {
  // The driver takes 1 KB for each. A persistent one stores its results while its rings fill.
  constexpr int kDriverBytes = 1024, kMbarrierBytes = 512, kStoredBytes = 64;
  int room = (workload.target->sharedBytes + kDriverBytes) / residents - kDriverBytes -
             kMbarrierBytes - workload.traits.heldBytes -
             (mapping.persistent ? kStoredBytes * mapping.threadBlockSize : 0);
  return std::clamp(room / std::max(workload.traits.stageBytes, 1), 1, kMaxStages);
}

/// Whether it waits for its operands far longer than it multiplies, as a product of few rows does.
static bool isStarved(const Traits &traits) { return 4 * traits.loopWords < traits.stageBytes; }

/// Whether its products stay under way from one turn to the next, and so hold a stage of their own.
static bool streams(const Workload &workload, int threads) {
  return usesWarpgroups(workload, threads) && !workload.traits.chains;
}

/// The thread blocks that a multiprocessor has registers for, each with its fewest useful stages.
static int mostResidents(const Workload &workload, Mapping mapping) {
  constexpr int kWorkingRegisters = 40;
  const Traits &traits = workload.traits;
  int most = 8, leastStages = 2;
  if (streams(workload, mapping.threadBlockSize)) {
    most = mapping.persistent ? 2 : 3;
    leastStages = isStarved(traits) ? 4 : 3;
  }
  int registers = traits.loopWords + kWorkingRegisters * mapping.threadBlockSize;
  int residents = std::clamp(workload.target->registers / registers, 1, most);
  while (residents > 1 && stagesAmong(workload, mapping, residents) < leastStages)
    --residents;
  return residents;
}

/// The room that so many thread blocks take. A cluster must fit one group of multiprocessors, which
/// leaves a few of them over.
static long long roomFor(long long threadBlocks, int clusterSize) {
  return clusterSize > 2 ? threadBlocks * 8 / 7 : threadBlocks;
}

/// The thread blocks that a multiprocessor should have: those that the grid has for it, if they
/// fit.
static int residentsFor(const Workload &workload, Mapping mapping) {
  long long room = roomFor(mapping.threadBlocksFor(workload.programs), mapping.clusterSize());
  long long each = std::max(room - 1, 0LL) / workload.multiprocessors + 1;
  int residents = int(std::min<long long>(each, mostResidents(workload, mapping)));
  // Of a few, the last would run alone with only its share of the stages.
  while (each <= 4 && each % residents != 0 && streams(workload, mapping.threadBlockSize) &&
         !mapping.paired)
    --residents;
  return residents;
}

static Mapping withBestStages(const Workload &workload, Mapping mapping) {
  // Only warpgroups that are alone gain from more.
  constexpr int kUsualStages = 5;
  int residents = residentsFor(workload, mapping);
  bool isDeep = residents == 1 && usesWarpgroups(workload, mapping.threadBlockSize);
  mapping.stages =
      std::min(stagesAmong(workload, mapping, residents), isDeep ? kMaxStages : kUsualStages);
  return mapping;
}

bool mayPersist(const Workload &workload) {
  return workload.traits.mayPersist && !workload.traits.polls &&
         workload.programs <= kMaxPersistentGrid;
}

/// Whether it is a plain product. Persistent thread blocks can't even out programs of different
/// lengths, and those that chain products have more to gain from other residents.
static bool suitsPersisting(const Workload &workload, int threads) {
  return mayPersist(workload) && streams(workload, threads) && workload.traits.isRegular;
}

// Rows that straddle lines take twice the requests, which the L2 can't serve. Pairs save a third of
// those, and elsewhere only cost their barrier. Short turns gain more from a third resident.
static Mechanisms usualMechanisms(const Workload &workload, Mapping plain) {
  const Traits &traits = workload.traits;
  long long room = std::max(mostResidents(workload, plain), 2) * workload.multiprocessors;
  bool pairs = traits.straddles;
  bool takesTurns = workload.programs > room && !isStarved(traits) && !traits.hasShortRows;
  return {.persistent = suitsPersisting(workload, plain.threads) && (pairs || takesTurns),
          .paired = pairs,
          .staggered = true,
          .boxes = true};
}

// Each program's tiles take so much shared memory that packing would gain nothing.
Mapping placeProducts(const Workload &workload, int threads) {
  Mapping mapping{.threads = threads, .threadBlockSize = threads};
  if (workload.traits.stageBytes == 0 || threads < kWarpSize || !workload.target->isGpu())
    return mapping;
  Mechanisms wanted = workload.mechanisms.value_or(usualMechanisms(workload, mapping));
  mapping.persistent = wanted.persistent && mayPersist(workload);
  mapping.staggered = wanted.staggered && workload.traits.chains &&
                      usesWarpgroups(workload, threads) && threads == 2 * kWarpgroupSize;
  mapping.boxes = wanted.boxes;
  mapping.paired =
      wanted.paired && mapping.persistent && !mapping.staggered && workload.target->copiesBoxes;
  if (workload.numStages == 0 && isTunedFor(workload))
    return withBestStages(workload, mapping);
  mapping.stages =
      std::min(workload.numStages > 0 ? workload.numStages : 3, stagesAmong(workload, mapping, 1));
  return mapping;
}

static Mapping inCluster(Mapping mapping, int size) {
  mapping.threads = mapping.threadBlockSize * size;
  mapping.persistent &= size == 1;
  mapping.paired &= size == 1;
  return mapping;
}

/// The largest cluster with which the whole grid still runs at once. Merging large sums takes long.
/// Warpgroups gain nothing from sharing a multiprocessor, and those that load boxes gain little.
static int clusterSizeFor(const Workload &workload, Mapping mapping) {
  constexpr int kLargeSumWords = 8192;
  const Traits &traits = workload.traits;
  if (!traits.maySplit)
    return 1;
  bool inWarpgroups = usesWarpgroups(workload, mapping.threadBlockSize);
  int each = inWarpgroups ? 1 : mostResidents(workload, mapping);
  long long programs = workload.programs, multiprocessors = workload.multiprocessors;
  auto fits = [&](int size, int residents) {
    return roomFor(programs * size, size) <= multiprocessors * std::min(each, residents);
  };
  if (traits.loopWords < kLargeSumWords && fits(8, 2) && programs * 8 <= multiprocessors)
    return 8;
  if (fits(4, traits.isRegular ? 2 : 4))
    return 4;
  // Halves also fill a second wave that would leave most of the GPU idle.
  bool isLopsided = !inWarpgroups && !traits.isRegular && programs > multiprocessors &&
                    2 * programs <= 3 * multiprocessors;
  return isLopsided || fits(2, traits.isRegular ? 1 : each) ? 2 : 1;
}

static Mapping spreadOver(const Workload &workload, Mapping mapping, int size) {
  return withBestStages(workload, inCluster(mapping, size));
}

Mapping refineProducts(const Workload &workload, Mapping mapping) {
  if (workload.mechanisms)
    return inCluster(mapping, workload.mechanisms->clusterSize);
  return isTunedFor(workload) && mapping.threads >= kWarpSize
             ? spreadOver(workload, mapping, clusterSizeFor(workload, mapping))
             : mapping;
}

/// Where no rule is known, the next teams and stages.
static std::vector<Mapping> guessesAround(Workload workload, Mapping first) {
  std::vector<Mapping> mappings;
  for (int threads : {first.threads * 2, first.threads / 2})
    if (int words = workload.traits.sumWords / std::max(threads, 1);
        threads >= 128 && threads <= 256 && words >= kLeastSumWords && words <= kMostSumWords)
      mappings.push_back(placeProducts(workload, threads));
  if (workload.numStages == 0)
    for (int stages : {2, 4}) {
      workload.numStages = stages;
      mappings.push_back(placeProducts(workload, first.threads));
    }
  return mappings;
}

/// The mappings in which one of the heuristic's close choices goes the other way.
static std::vector<Mapping> neighboursOf(const Workload &workload, Mapping first) {
  std::vector<Mapping> mappings;
  int threads = first.threadBlockSize;
  bool inWarpgroups = usesWarpgroups(workload, threads),
       isPlain = suitsPersisting(workload, threads);
  if (int residents = residentsFor(workload, first); residents > 1)
    mappings.emplace_back(first).stages = stagesAmong(workload, first, residents - 1);

  auto offer = [&](bool persistent, bool paired) {
    Mapping other = inCluster(first, 1);
    std::tie(other.persistent, other.paired) = std::pair(persistent, paired);
    mappings.push_back(withBestStages(workload, other));
  };
  if (first.persistent)
    offer(/*persistent=*/false, /*paired=*/false);
  if (workload.programs > workload.multiprocessors && (isPlain || !inWarpgroups))
    offer(/*persistent=*/true, /*paired=*/false);
  if (isPlain && !first.isCluster())
    offer(/*persistent=*/true, /*paired=*/true);

  // A few waves of programs with small sums may end more evenly in halves.
  long long room = (inWarpgroups ? 1LL : 8LL) * workload.multiprocessors;
  for (int size : {first.clusterSize() / 2, first.clusterSize() * 2})
    if (size == 1 || (size > 1 && size <= 8 && workload.programs * size <= room))
      mappings.push_back(spreadOver(workload, first, size));

  const Traits &traits = workload.traits;
  int team = threads == kWarpgroupSize ? 2 * kWarpgroupSize : kWarpgroupSize;
  if (traits.chains && traits.sumRows >= 128 && traits.loopWords / team <= kMostLoopWords)
    mappings.push_back(refineProducts(workload, placeProducts(workload, team)));
  return mappings;
}

std::vector<Mapping> otherProductMappings(const Workload &workload, Mapping first) {
  if (workload.mechanisms)
    return {};
  std::vector<Mapping> mappings =
      isTunedFor(workload) ? neighboursOf(workload, first) : guessesAround(workload, first);
  mappings.insert(mappings.begin(), placeProducts(workload, authorsTeam(workload)));
  return mappings;
}

} // namespace nereid::compiler
