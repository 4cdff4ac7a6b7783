// Which tuning serves a launch.
//
// A key chooses its config once, as in Triton. The mapping is Nereid's own, and depends on more:
//
//     the launch differs from the tuned one in      its mapping is
//     a constexpr or an option                      tuned, under the key's config
//     its grid, or what is known of its arguments   the tuned one if the grids are alike, or else
//                                                   the heuristic's, until `Kernel::tune` times it
//
// So what a launch gets follows from the stored tunings alone, not from the launches before it.

#ifndef NEREID_RUNTIME_TUNING_TUNER_H
#define NEREID_RUNTIME_TUNING_TUNER_H

#include "Candidates.h"

namespace nereid::runtime {

/// Chooses a config, and ranks its mappings, for one launch.
class Tuner {
public:
  /// `calls` comes from `viableCalls`, and isn't empty. `options` is null unless the user has asked
  /// for a tuning as such.
  Tuner(std::vector<KernelCall> calls, const Venue &venue, const TuneOptions *options = nullptr);

  /// Tunes what no earlier tuning serves. Threads that ask at once share one tuning.
  Choice choose() { return decide(/*mayTune=*/true); }
  /// Tunes nothing, and takes the first usable config if the key has none yet.
  Choice recall() { return decide(/*mayTune=*/false); }

private:
  Choice decide(bool mayTune);
  /// The choice of this name, from memory, from disk, or else from a tuning of `among`.
  Choice obtain(const Digest &name, llvm::ArrayRef<KernelCall> among, bool mayTune);
  std::optional<Choice> find(const std::string &digest);
  Choice tune(llvm::ArrayRef<KernelCall> among);
  /// Times small changes to the fastest candidates beside them, and adds those.
  void refine(std::vector<Candidate> &candidates) const;
  Choice pickBest(llvm::ArrayRef<Candidate> candidates) const;
  /// The first usable config under the heuristic's mapping.
  Choice fallBack(llvm::ArrayRef<KernelCall> among, const std::string &reason) const;
  /// The same, for this launch alone.
  Choice postpone(llvm::ArrayRef<KernelCall> among, const std::string &reason) const;
  /// The mappings of `choice` that suit a launch which it wasn't made for.
  std::vector<Mapping> carryOver(const Choice &choice, const KernelCall &call) const;
  const KernelCall &callFor(int config) const;
  /// A digest of the caller's constexprs and options.
  static std::string familyOf(const KernelCall &call);
  /// One of those, of the specialization and of the grid's buckets.
  std::string occasionOf(const KernelCall &call) const;
  std::string nameOfRefusal(const Digest &name) const;

  std::vector<KernelCall> calls;
  const Venue &venue;
  const TuneOptions *options;
  const ResolvedKernel &kernel;
  LaunchHooks *hooks;
  /// The calls' configs, sorted by their contents. A stored choice counts in this order, since
  /// pruning may add configs to a kernel in any other.
  std::vector<int> configs;
  Digest key;
  std::string description;
};

} // namespace nereid::runtime

#endif // NEREID_RUNTIME_TUNING_TUNER_H
