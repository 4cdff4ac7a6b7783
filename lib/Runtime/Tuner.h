#ifndef NEREID_RUNTIME_TUNER_H
#define NEREID_RUNTIME_TUNER_H

#include "Candidates.h"

namespace nereid::device {
class Timer;
} // namespace nereid::device

namespace nereid::runtime {

class Snapshot;

/// Chooses a config and a mapping for one launch.
class Tuner {
public:
  /// `calls` comes from `viableCalls`, and isn't empty. `options` is null unless the user has asked
  /// for a tuning as such.
  Tuner(std::vector<Call> calls, const Stream &stream, device::Backend &backend,
        const TuneOptions *options = nullptr);

  /// An earlier choice, from memory or from disk.
  std::optional<Choice> recall();
  /// The first usable config under the heuristic's mapping.
  Choice fallBack(const std::string &reason) const;
  /// An earlier choice, or else a new one. Threads that ask at once share one tuning.
  Choice choose();

private:
  std::unique_lock<std::recursive_mutex> lockChoice() const;
  Choice tune();

  std::string findExtentsToSave(std::vector<Extent> &extents) const;
  void compileCandidates();
  void timeCandidates(const Snapshot &snapshot, device::Timer &timer);
  bool runTrial(Candidate &candidate, const Snapshot &snapshot, device::Timer &timer) const;
  Choice pickBest() const;
  void report(TuningProgress::Phase phase, int done, int total) const;

  std::vector<Call> calls;
  const Stream &stream;
  device::Backend &backend;
  const TuneOptions *options;
  const Definition &kernel;
  LaunchHooks *hooks;
  std::string digest, description;

  std::vector<Candidate> candidates;
};

} // namespace nereid::runtime

#endif // NEREID_RUNTIME_TUNER_H
