// Which mappings suit a kernel.

#ifndef NEREID_COMPILER_MAPPINGS_H
#define NEREID_COMPILER_MAPPINGS_H

#include "nereid/Compiler/Compiler.h"

namespace nereid::compiler {

/// The mechanisms that a kernel with products gets where it can, and no others. Tests and
/// experiments name them, in place of the heuristic and the tuner.
struct Mechanisms {
  bool persistent = false, paired = false, staggered = false, boxes = false;
  int clusterSize = 1;

  /// From words such as "maps,persistent,staggered" or "cluster=4", or else "none".
  static Mechanisms parse(std::string_view words);
};

/// What a mapping is chosen for.
struct Workload {
  Traits traits;
  Target target;
  /// The programs in the grid, on all axes and on x. The runtime passes the largest values of
  /// a bucket.
  long long programs = 1 << 20, programsX = 1 << 20;
  int multiprocessors = 1;
  /// Triton's team for this launch. Programs that wait for each other take no more room than that,
  /// and those with matrix products start from it.
  int numWarps = 4;
  int numStages = 0; ///< The author's hint, or 0.
  std::optional<Mechanisms> mechanisms;
  bool isTeamKept = false; ///< `traits.threads` comes from `keepTeam`, and not from the kernel.
};

/// Whether one thread runs each program, as loops over the CPU's vectors. A team that `threads`
/// asks for is run thread by thread instead, as on a GPU, unless its code would be long.
bool runsAsLoops(int blockElements, Mapping mapping, Target target);

/// The mapping for `threads=N`. Throws an `Error` of kind `Resources` that says why if there is
/// none.
Mapping mappingForThreads(const Workload &workload, int threads);

/// The mapping of an untuned launch.
Mapping heuristicMapping(const Workload &workload);

/// Leaves a reproducible launch one team, whatever its grid is. The team decides which instructions
/// multiply, and which values are constants that the assembler works out in its own way.
void keepTeam(Workload &workload);

/// The mappings to try, in order, until the device can run one. They are those of `threads` unless
/// that is 0, and else start with the heuristic's.
std::vector<Mapping> mappingsByPreference(const Workload &workload, int threads);

/// What to try if the heuristic's mapping turns out to spill registers.
std::optional<Mapping> mappingAfterSpill(const Workload &workload, Mapping spilled);

/// What to try, until one doesn't spill, if the code for `mapping` has so many `registers` that
/// fewer thread blocks share a multiprocessor than its `sharedBytes` and the grid would let.
std::vector<Mapping> leanerMappings(const Workload &workload, Mapping mapping, int registers,
                                    int sharedBytes);

/// What else the autotuner should time of a mapping that is among the fastest.
std::vector<Mapping> refinementsOf(const Workload &workload, Mapping mapping, int registers,
                                   int sharedBytes);

/// Whether to compile a polling kernel again so that `mapping.residents` of its thread blocks share
/// a multiprocessor. Unless `atAnyCost`, that is so only if they might under Triton: many such
/// kernels only take a lock, and spilling all their data would slow them for nothing.
bool isWorthFitting(const Workload &workload, Mapping mapping, bool atAnyCost);

/// What the autotuner should time: the heuristic's mapping first, then a team for each of
/// `numWarps` and the compiler's own candidates, less duplicates and hopeless ones.
std::vector<Mapping> candidateMappings(const Workload &workload, const std::vector<int> &numWarps);

} // namespace nereid::compiler

#endif // NEREID_COMPILER_MAPPINGS_H
