#include "nereid/Support/Target.h"
#include "nereid/Error.h"

#include <algorithm>

namespace nereid {

// PTX 8.1 is the newest that the oldest supported driver loads; earlier ones take only 4 KB of
// parameters. Later GPUs have the first version that knows them.
// clang-format off
static constexpr Architecture kArchitectures[] = {
    {.name = "sm_80", .capability = 80, .ptxVersion = 81, .multiprocessors = 108,
     .residentThreads = 2048, .residentThreadBlocks = 32, .sharedBytes = 163 << 10},
    {.name = "sm_86", .capability = 86, .ptxVersion = 81, .multiprocessors = 84,
     .residentThreads = 1536, .residentThreadBlocks = 16, .sharedBytes = 99 << 10,
     .limitsMagnitudes = true},
    {.name = "sm_87", .capability = 87, .ptxVersion = 81, .multiprocessors = 16,
     .residentThreads = 1536, .residentThreadBlocks = 16, .sharedBytes = 163 << 10,
     .limitsMagnitudes = true},
    {.name = "sm_89", .capability = 89, .ptxVersion = 81, .multiprocessors = 128,
     .residentThreads = 1536, .residentThreadBlocks = 24, .sharedBytes = 99 << 10,
     .limitsMagnitudes = true, .convertsFloat8 = true},
    {.name = "sm_90", .capability = 90, .ptxVersion = 81, .multiprocessors = 132,
     .residentThreads = 2048, .residentThreadBlocks = 32, .sharedBytes = 227 << 10, .clusterSize = 16,
     .limitsMagnitudes = true, .convertsFloat8 = true, .computesBF16 = true, .addsVectors = true,
     .overlapsLaunches = true, .storesMatrices = true, .copiesBoxes = true, .hasWarpgroups = true},
    {.name = "sm_100", .capability = 100, .ptxVersion = 86, .multiprocessors = 148,
     .residentThreads = 2048, .residentThreadBlocks = 32, .sharedBytes = 227 << 10, .clusterSize = 16,
     .limitsMagnitudes = true, .convertsFloat8 = true, .computesBF16 = true, .addsVectors = true,
     .overlapsLaunches = true, .storesMatrices = true},
    {.name = "sm_120", .capability = 120, .ptxVersion = 87, .multiprocessors = 170,
     .residentThreads = 1536, .residentThreadBlocks = 24, .sharedBytes = 99 << 10, .clusterSize = 8,
     .limitsMagnitudes = true, .convertsFloat8 = true, .computesBF16 = true, .addsVectors = true,
     .overlapsLaunches = true, .storesMatrices = true},
    {.name = "host", .sharedBytes = 227 << 10, .clusterSize = kMaxClusterSize},
};
// clang-format on

std::span<const Architecture> detail::architectures() { return kArchitectures; }

static constexpr std::string_view kLevelNames[] = {"", "x86-64", "x86-64-v2", "x86-64-v3",
                                                   "x86-64-v4"};

static int levelOfThisCpu() {
  __builtin_cpu_init(); // A program's own constructors may come here first.
  if (__builtin_cpu_supports("x86-64-v4"))
    return 4;
  if (__builtin_cpu_supports("x86-64-v3"))
    return 3;
  return __builtin_cpu_supports("x86-64-v2") ? 2 : 1;
}

Target::Target(const Architecture &row, bool host)
    : row(&row), host(host), cpuLevel(host ? levelOfThisCpu() : 0) {}

Target::Target() : Target(detail::architectures().back(), true) {}

Target Target::parse(std::string_view name) {
  std::string known;
  for (const Architecture &row : kArchitectures) {
    for (Target target : {Target(row, true), Target(row, !row.isGpu())})
      if (name == target.name())
        return target;
    known += (known.empty() ? "" : ", ") + std::string(row.name);
  }
  Target plain;
  for (plain.cpuLevel = 1; plain.cpuLevel < std::ssize(kLevelNames); ++plain.cpuLevel) {
    if (name == plain.levelName())
      return plain;
    known += ", " + std::string(plain.levelName());
  }
  throw Error(Error::Kind::Value,
              "unknown target '" + std::string(name) + "': the targets are " + known);
}

std::optional<Target> Target::forGpu(int capability) {
  // A driver assembles older PTX for any newer GPU.
  std::optional<Target> newest;
  for (const Architecture &row : kArchitectures)
    if (row.isGpu() && row.capability <= capability)
      newest = Target(row, false);
  return newest;
}

Target Target::forCpu(int level) {
  Target plain;
  plain.cpuLevel = std::clamp<int>(level, 1, std::ssize(kLevelNames) - 1);
  return plain;
}

std::string_view Target::levelName() const { return kLevelNames[cpuLevel]; }

std::string Target::name() const {
  if (host && cpuLevel != levelOfThisCpu())
    return std::string(levelName());
  return (host && row->isGpu() ? "host-" : "") + std::string(row->name);
}

int Target::maxResidents(int threadBlockSize) const {
  return std::min(row->residentThreads / threadBlockSize, row->residentThreadBlocks);
}

int Target::registerShare(Mapping mapping) const {
  // A multiprocessor has four files of registers, and a warp takes whole groups from one of them.
  constexpr int kFiles = 4, kGroup = 8, kMost = 255;
  int warps = mapping.residents * ((mapping.threadBlockSize + kWarpSize - 1) / kWarpSize);
  int each = row->registers / kFiles / kWarpSize / std::max((warps + kFiles - 1) / kFiles, 1);
  return std::min(each / kGroup * kGroup, kMost);
}

std::string Target::objectionTo(Mapping mapping) const {
  if (std::string flaw = mapping.flaw(); !flaw.empty())
    return flaw;
  mapping = mapping.asLaunched();
  if (mapping.clusterSize() <= row->clusterSize)
    return {};
  std::string need = "a team of " + std::to_string(mapping.threads) + " threads is a cluster";
  if (row->clusterSize > 1)
    return need + " of " + std::to_string(mapping.clusterSize()) + " thread blocks, and " +
           std::string(row->name) + " allows " + std::to_string(row->clusterSize);
  auto hasClusters = [](const Architecture &other) { return other.clusterSize > 1; };
  return need + ", which needs " +
         std::string(std::ranges::find_if(kArchitectures, hasClusters)->name) + " or later";
}

} // namespace nereid
