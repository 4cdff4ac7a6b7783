// The configs and mappings that a launch may use.

#ifndef NEREID_RUNTIME_CANDIDATES_H
#define NEREID_RUNTIME_CANDIDATES_H

#include "Call.h"

namespace nereid::runtime {

/// One config under one mapping.
struct Candidate {
  const Call *call;
  Mapping mapping;
  const compiler::Traits *traits = nullptr;
  const Variant *variant = nullptr;
  std::optional<Error> failure;
  double microseconds = 0;

  /// Calls `work`. If that fails in a way that other candidates may not, notes it and goes on.
  void attempt(llvm::function_ref<void()> work);
  /// Compiles it and, given a backend, loads it.
  void build(Target target, device::Backend *backend);
  /// Its row of the tuning table.
  Trial trial() const;
};

/// The call under each config that its hooks keep and that has programs to run.
std::vector<Call> viableCalls(const Call &call);

/// What the autotuner should time. Each config that is unusable has one failed candidate.
std::vector<Candidate> listCandidates(const std::vector<Call> &calls, device::Backend &backend);

/// What an untuned launch runs: the heuristic's mapping, or the next that the device can run. It is
/// built, or else has failed.
Candidate buildUntuned(const Call &call, Target target, device::Backend *backend);

} // namespace nereid::runtime

#endif // NEREID_RUNTIME_CANDIDATES_H
