// Compiling and timing the candidates of one tuning.
//
// Trials run on a `Rehearsal`'s memory, which is only safe for a kernel that stays within its
// tensors. So each config first runs once as a probe, with bounds checks, and is skipped if that
// fails. A trial could also wait for ever for a write to the real tensors, so polling has a limit.

#ifndef NEREID_RUNTIME_TUNING_TRIALS_H
#define NEREID_RUNTIME_TUNING_TRIALS_H

#include "Tuning/Rehearsal.h"
#include "nereid/Device/Timer.h"

namespace nereid::runtime {

class Trials {
public:
  /// Throws an `Error` of kind `Resources` that says why, if trials can't be safe or have no room.
  /// `options` may be null.
  Trials(std::vector<Candidate> &candidates, const Venue &venue, const TuneOptions *options);

  /// Gives each candidate its time or its failure. Returns why no trial was safe, or nothing.
  std::string run();

private:
  /// A config with bounds checks, and the candidates that it vouches for.
  struct Probe {
    KernelCall call;
    std::vector<Candidate *> candidates;
    Candidate built{nullptr};
  };

  void compile(std::deque<Probe> &probes);
  void timeCandidates();
  /// Runs a candidate once, between its hooks. Returns whether the timer has measured it.
  bool runTrial(Candidate &candidate, bool isProbe);
  /// Waits for a run that may leave its tensors or poll, and fails the candidate if it does so.
  void supervise(Candidate &candidate, llvm::function_ref<void(FaultRecord *)> launch);
  void report(TuningProgress::Phase phase, int done, int total) const;

  std::vector<Candidate> &candidates;
  const Venue &venue;
  const TuneOptions *options;
  LaunchHooks *hooks;
  Rehearsal rehearsal;
  device::Timer timer;
  std::string obstacle; ///< The last reason why a trial wasn't safe.
};

} // namespace nereid::runtime

#endif // NEREID_RUNTIME_TUNING_TRIALS_H
