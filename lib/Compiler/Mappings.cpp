#include "nereid/Compiler/Mappings.h"
#include "LoopMappings.h"
#include "ProductMappings.h"
#include "nereid/Error.h"

#include <algorithm>
#include <bit>
#include <climits>

namespace nereid::compiler {

/// Past this many, it takes minutes.
static constexpr int kMaxElements = 2048;
/// So many take about half a minute and 2 GB to compile.
static constexpr long long kMaxInstructions = 1'000'000;
/// So many take about a second on the CPU.
static constexpr int kMaxHostElements = 64;
static constexpr int kPackedThreadBlockSize = 128;
static constexpr int kClusterThreadBlockSize = 128;

static int floorPowerOfTwo(long long n) { return int(std::bit_floor(unsigned(std::max(n, 1LL)))); }

bool runsAsLoops(int blockElements, Mapping mapping, Target target) {
  return !target->isGpu() &&
         (mapping.threads == 1 || blockElements / mapping.threads > kMaxHostElements);
}

/// Why this workload can't have this mapping, or nothing.
static std::string objection(const Workload &workload, Mapping mapping) {
  bool sharesTurns = mapping.isCluster() && workload.traits.sumWords > 0;
  if (workload.traits.sumWords > 0 && mapping.threadBlockSize > kMaxThreadBlockSize)
    return "the blocks of a kernel with a matrix product are in one thread block, of at most " +
           std::to_string(kMaxThreadBlockSize) + " threads";
  if (std::string reason = workload.target.objectionTo(mapping); !reason.empty())
    return reason;
  if (mapping.threads != mapping.threadBlockSize && workload.traits.mayPollForever)
    return "a kernel that polls memory has one thread block for each program";
  if (sharesTurns && !workload.traits.maySplit)
    return "a cluster can't share out the turns of this kernel";
  if (mapping.persistent && !mayPersist(workload))
    return "these programs can't take turns in one thread block";
  int sharers = sharesTurns ? mapping.threadBlockSize : mapping.threads; // Of each block.
  if (int team = workload.traits.threads; team != 0 && mapping.threads != team)
    return "the kernel is written for " + std::to_string(team) + " threads";
  if (mapping.threads != mapping.threadBlockSize && workload.traits.seesThreads)
    return "inline assembly that knows of threads needs one thread block for each program";
  if (mapping.threadBlocksFor(workload.programsX) > INT_MAX)
    return "the grid would have more than 2147483647 thread blocks on its x axis";
  if (runsAsLoops(workload.traits.blockElements, mapping, workload.target))
    return {};
  if (int each = workload.traits.blockElements / sharers; each > kMaxElements)
    return "each thread would hold " + std::to_string(each) + " elements, and the limit is " +
           std::to_string(kMaxElements);
  if (long long each = workload.traits.instructionsAmong(sharers); each > kMaxInstructions)
    return "each thread would have about " + std::to_string(each) +
           " instructions, and the limit is " + std::to_string(kMaxInstructions) +
           ": unroll less, or use smaller blocks";
  return {};
}

/// Small thread blocks are best, because more of them fit on a multiprocessor and take turns.
static Mapping asCluster(Target target, int threads) {
  return {threads,
          std::clamp(threads / target->clusterSize, kClusterThreadBlockSize, kMaxThreadBlockSize)};
}

/// The usual thread block for a team of this size.
static Mapping place(const Workload &workload, int threads) {
  if (workload.traits.sumWords > 0)
    return placeProducts(workload, threads);
  if (threads <= kWarpSize && !workload.traits.polls && !workload.traits.seesThreads &&
      workload.target->isGpu()) {
    // Packing follows x alone, and a small grid should still reach all multiprocessors.
    long long programs = std::min<long long>(std::bit_ceil(uint64_t(workload.programsX)),
                                             workload.programs / workload.multiprocessors);
    return {threads, floorPowerOfTwo(std::clamp<long long>(programs * threads, kWarpSize,
                                                           kPackedThreadBlockSize))};
  }
  if (threads <= kMaxThreadBlockSize)
    return {threads, threads};
  return asCluster(workload.target, threads);
}

/// Whether the compiler may choose this mapping unasked. A grid whose programs wait for each other
/// was sized for Triton's thread blocks, and larger ones might never all run.
static bool isEligible(const Workload &workload, Mapping mapping) {
  int least = workload.traits.blockElements / kMaxElements;
  return objection(workload, mapping).empty() &&
         (!workload.traits.polls ||
          mapping.threads <= std::max<long long>(1LL * workload.numWarps * kWarpSize, least));
}

static int largestTeam(Workload workload) {
  workload.traits.ownInstructions = workload.traits.sharedInstructions = 0;
  int threads = kMaxThreadBlockSize * kMaxClusterSize;
  while (threads > 1 && !isEligible(workload, place(workload, threads)))
    threads /= 2;
  return threads;
}

Mapping mappingForThreads(const Workload &workload, int threads) {
  Mapping mapping = threads > 0 ? place(workload, threads) : Mapping{threads, 1};
  if (std::string reason = objection(workload, mapping); !reason.empty())
    throw Error(Error::Kind::Resources,
                "can't run with threads=" + std::to_string(threads) + ": " + reason);
  return withAskedPrefetches(workload, mapping);
}

/// A cluster that meets in each turn is slower than a thread block that has the registers.
static bool staysInOneThreadBlock(const Workload &workload) {
  const Traits &traits = workload.traits;
  return traits.meetsInLoop && 1LL * traits.blockElements * std::max(traits.liveBytes, 4) <=
                                   3LL * workload.target->registers;
}

/// The team that keeps enough bytes in flight without running short of registers.
static int preferredTeam(const Workload &workload) {
  const Traits &traits = workload.traits;
  int elements = traits.blockElements;
  if (!workload.target->isGpu())
    return 1;
  if (traits.sumWords > 0)
    return teamForProducts(workload);

  // A thread moves 64 bytes, or 32 if rows are short or several blocks are in flight at once.
  int perAccess = traits.accessBytes / traits.elementBytes;
  int rowBytes = (traits.rowElements ? traits.rowElements : elements) * traits.elementBytes;
  bool streamsSeveral = !traits.communicates && traits.liveBytes >= 2 * traits.elementBytes;
  int each =
      std::min((rowBytes <= 512 || streamsSeveral ? 32 : 64) / traits.elementBytes, 16 * perAccess);
  // Each instruction of a team should cover whole sectors of 32 bytes.
  each = std::min(each, std::max(elements * traits.accessBytes / 32, perAccess));
  // A long row is shared among fewer, fuller threads, which meet less often.
  int most = floorPowerOfTwo(std::min(64, 256 / traits.liveBytes));
  while (traits.communicates && each < most && elements / each > 256)
    each *= 2;
  each = std::min(each, most);
  // Beyond a thread block's worth of threads, that is worth even half of a thread's registers.
  if (traits.communicates && each < 64 && each * traits.liveBytes <= 256 && elements / each > 1024)
    each *= 2;
  // Each meeting in a loop costs more in a larger team, so it gets no more than its author's.
  while (traits.meetsInLoop && each < 64 && elements / each > 1LL * workload.numWarps * kWarpSize)
    each *= 2;
  // With few programs, more threads reach more of the GPU, until meeting costs more than it saves.
  // That is soon if they meet in each turn of a loop.
  auto mostUseful = [&] {
    return !traits.communicates ? INT_MAX : !traits.meetsInLoop ? 4096 : each > 16 ? 256 : 128;
  };
  // One warp needs no barriers there, so it stays alone if each scheduler gets one.
  auto enough = [&] { return traits.meetsInLoop && elements / each == kWarpSize ? 128LL : 256LL; };
  while (each > perAccess && elements / each < mostUseful() &&
         workload.programs * elements / each < enough() * workload.multiprocessors)
    each /= 2;
  if (staysInOneThreadBlock(workload) && elements / each > 256)
    return std::min(elements / std::min(each, 32), kMaxThreadBlockSize);
  return std::max(elements / each, 1);
}

static Mapping usualTeam(const Workload &workload) {
  int team = workload.traits.threads;
  if (team != 0 && (!workload.isTeamKept || workload.traits.sumWords > 0))
    return mappingForThreads(workload, team);
  Mapping mapping = mappingForThreads(
      workload, team != 0 ? team : std::min(preferredTeam(workload), largestTeam(workload)));
  if (workload.traits.sumWords > 0) {
    Mapping refined = refineProducts(workload, mapping);
    return isEligible(workload, refined) ? refined : mapping;
  }
  // Threads that never meet finish soon, and then starting many small thread blocks takes too long.
  if (mapping.isCluster() && !workload.traits.communicates)
    return {mapping.threads, std::max(mapping.threadBlockSize, 2 * kClusterThreadBlockSize)};
  // A thread block that fills a multiprocessor leaves it idle while it reduces. Several small ones
  // take turns.
  Mapping cluster = asCluster(workload.target, mapping.threads);
  bool fillsOne = workload.traits.blockElements * workload.traits.liveBytes >= 128 << 10;
  if (workload.target->isGpu() && fillsOne && cluster.isCluster() && !workload.traits.polls &&
      !staysInOneThreadBlock(workload) && objection(workload, cluster).empty())
    return cluster;
  return mapping;
}

Mapping heuristicMapping(const Workload &workload) {
  return withPrefetches(workload, usualTeam(workload));
}

void keepTeam(Workload &workload) {
  if (workload.traits.threads != 0)
    return;
  Workload large = workload;
  large.programs = large.programsX = Workload().programs;
  workload.isTeamKept = true;
  workload.traits.threads = large.traits.sumWords > 0 && large.target->isGpu()
                                ? std::min(authorsTeam(large), largestTeam(large))
                                : usualTeam(large).threads;
}

std::vector<Mapping> mappingsByPreference(const Workload &workload, int threads) {
  Mapping first = threads ? mappingForThreads(workload, threads) : heuristicMapping(workload);
  std::vector<Mapping> mappings{first};
  auto offer = [&](Mapping mapping) {
    if (objection(workload, mapping).empty() && std::ranges::count(mappings, mapping) == 0)
      mappings.push_back(mapping);
  };
  // A cluster gives way to fewer, larger thread blocks, and then to a smaller team.
  for (Mapping next = first; next.isCluster();) {
    if (next.threadBlockSize < kMaxThreadBlockSize && workload.traits.sumWords == 0)
      next.threadBlockSize *= 2;
    else if (threads == 0)
      next.threads /= 2;
    else
      break;
    offer(next);
  }
  if (threads == 0)
    std::ranges::for_each(candidateMappings(workload, {}), offer);
  return mappings;
}

std::optional<Mapping> mappingAfterSpill(const Workload &workload, Mapping spilled) {
  if (workload.traits.sumWords == 0)
    return withFewerEarlyLoads(workload, spilled);
  // The heuristic may halve the author's team, on a count of its registers that can be too low.
  if (workload.traits.threads != 0 ||
      spilled.threadBlockSize >= std::min(workload.numWarps, 8) * kWarpSize)
    return std::nullopt;
  return mappingForThreads(workload, 2 * spilled.threadBlockSize);
}

// The assembler takes any thread block to be alone, and spends up to half as many registers again
// as it needs. Kernels without products put those to use, for more loads in flight.
static std::vector<Mapping> withFewerRegisters(const Workload &workload, Mapping mapping,
                                               int registers, int sharedBytes,
                                               std::initializer_list<int> percents) {
  constexpr int kDriverBytes = 1024, kWorkingRegisters = 40;
  Target target = workload.target;
  if (workload.traits.sumWords == 0 || workload.traits.polls)
    return {};
  auto shareAmong = [&](int residents) {
    return target.registerShare(
        {.threadBlockSize = mapping.threadBlockSize, .residents = residents});
  };
  int residents = int(std::min<long long>(
      {(target->sharedBytes + kDriverBytes) / (sharedBytes + kDriverBytes),
       target.maxResidents(mapping.threadBlockSize),
       (mapping.threadBlocksFor(workload.programs) - 1) / workload.multiprocessors + 1}));
  std::vector<Mapping> mappings;
  for (int percent : percents) {
    // With too few for one `wgmma`, the assembler fails.
    int least = std::max(registers * percent / 100,
                         workload.traits.sumWords / mapping.threadBlockSize + kWorkingRegisters);
    while (residents > 1 && shareAmong(residents) < least)
      --residents;
    mapping.registers = shareAmong(residents);
    if (mapping.registers < registers && std::ranges::count(mappings, mapping) == 0)
      mappings.push_back(mapping);
  }
  return mappings;
}

std::vector<Mapping> leanerMappings(const Workload &workload, Mapping mapping, int registers,
                                    int sharedBytes) {
  return withFewerRegisters(workload, mapping, registers, sharedBytes, {70, 85});
}

std::vector<Mapping> refinementsOf(const Workload &workload, Mapping mapping, int registers,
                                   int sharedBytes) {
  std::vector<Mapping> others = otherPrefetches(workload, mapping);
  // A few small tiles don't repay their mbarriers, or even their rings.
  if (workload.target->copiesBoxes && workload.traits.stageBytes > 0 &&
      workload.traits.stageBytes < (16 << 10) && mapping.stages > 1 && mapping.boxes &&
      !mapping.paired && !workload.mechanisms) {
    others.emplace_back(mapping).boxes = false;
    if (!mapping.persistent)
      others.push_back({mapping.threads, mapping.threadBlockSize});
  }
  // A cluster's limit follows from an estimate of its data, which may leave it to spill.
  constexpr int kTightRegisters = 64, kAmpleRegisters = 128;
  if (mapping.isCluster() && workload.traits.sumWords == 0 && registers >= kTightRegisters &&
      registers < kAmpleRegisters &&
      kAmpleRegisters * mapping.threadBlockSize <= workload.target->registers)
    others.emplace_back(mapping).registers = kAmpleRegisters;
  llvm::append_range(others,
                     withFewerRegisters(workload, mapping, registers, sharedBytes, {55, 75}));
  return others;
}

bool isWorthFitting(const Workload &workload, Mapping mapping, bool atAnyCost) {
  if (mapping.isCluster() ||
      mapping.residents > workload.target.maxResidents(mapping.threadBlockSize))
    return false;
  long long words = 1LL * workload.traits.blockElements * workload.traits.liveBytes / 4;
  // Triton's code may hold less at once than the traits count.
  return atAnyCost || words / mapping.threads <= 2LL * workload.target.registerShare(mapping);
}

std::vector<Mapping> candidateMappings(const Workload &workload, const std::vector<int> &numWarps) {
  Mapping first = heuristicMapping(workload);
  std::vector<Mapping> mappings{first};
  auto offer = [&](Mapping mapping) {
    mapping = withPrefetches(workload, mapping);
    int each = workload.traits.blockElements / std::max(mapping.threads, 1);
    if (isEligible(workload, mapping) && each <= kMaxUsefulElements &&
        std::ranges::count(mappings, mapping) == 0)
      mappings.push_back(mapping);
  };

  if (!workload.target->isGpu())
    return mappings;
  if (workload.traits.sumWords > 0) {
    std::ranges::for_each(otherProductMappings(workload, first), offer);
    return mappings;
  }
  for (int warps : numWarps)
    if (warps > 0 && warps <= kMaxThreadBlockSize / kWarpSize)
      offer(place(workload, warps * kWarpSize));
  for (int threads = std::max(first.threads / 4, 1); threads <= first.threads * 4; threads *= 2) {
    if (threads > workload.traits.blockElements)
      break;
    offer(place(workload, threads));
    if (threads >= 512 && !workload.traits.polls)
      for (int threadBlockSize : {128, 256, 512, 1024})
        offer({threads, std::min(threadBlockSize, threads)});
  }
  return mappings;
}

} // namespace nereid::compiler
