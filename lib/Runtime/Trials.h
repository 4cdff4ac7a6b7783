// Compiling and timing the candidates of one tuning.
//
// Trials run on a `Rehearsal`'s memory, which is only safe for a kernel that stays within its
// tensors, and that waits for nothing outside the launch. So each config first runs once as a
// probe, with bounds checks and a time limit on its waits. One that fails is skipped.

#ifndef NEREID_RUNTIME_TRIALS_H
#define NEREID_RUNTIME_TRIALS_H

#include "Rehearsal.h"
#include "nereid/Device/Timer.h"

namespace nereid::runtime {

class Trials {
public:
  /// Throws an `Error` of kind `Resources` that says why, if trials can't be safe or have no room.
  /// `options` may be null.
  Trials(std::vector<Candidate> &candidates, const Venue &venue, const TuneOptions *options);

  /// Gives each candidate its time or its failure. Returns why no probe passed, or nothing.
  std::string run();

private:
  /// A config with bounds checks, and the candidates that it vouches for.
  struct Probe {
    Call call;
    std::vector<Candidate *> candidates;
    Candidate built{nullptr};
  };

  void compile(std::deque<Probe> &probes);
  std::optional<Error> runProbe(Probe &probe);
  void timeCandidates();
  /// `launch` runs the candidate once, given the shifts. Returns whether it has.
  bool runTrial(Candidate &candidate, llvm::function_ref<void(Call::Shifts)> launch);
  void report(TuningProgress::Phase phase, int done, int total) const;

  std::vector<Candidate> &candidates;
  const Venue &venue;
  const TuneOptions *options;
  LaunchHooks *hooks;
  Rehearsal rehearsal;
  device::Timer timer;
};

} // namespace nereid::runtime

#endif // NEREID_RUNTIME_TRIALS_H
