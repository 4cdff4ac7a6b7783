// The configs and mappings that a launch may use.

#ifndef NEREID_RUNTIME_CANDIDATES_H
#define NEREID_RUNTIME_CANDIDATES_H

#include "Cache/Keys.h"
#include "Workloads.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace nereid::runtime {

/// Where a launch is to run.
struct Venue {
  /// To compile for a target, and load nothing.
  explicit Venue(Target target) : target(target) {}
  Venue(const Stream &stream, device::Backend &backend)
      : target(backend.target), stream(stream), backend(&backend) {}

  int multiprocessors() const {
    return backend ? backend->info.multiprocessors : device::typicalMultiprocessors(target);
  }

  Target target;
  Stream stream{Device::cpu()};
  device::Backend *backend = nullptr;
};

/// One config under one mapping.
struct Candidate {
  const KernelCall *call;
  Mapping mapping;
  std::optional<compiler::Workload> workload; ///< Nothing if the config itself has failed.
  const Variant *variant = nullptr;
  std::optional<Error> failure;
  double microseconds = 0;
  bool failsAssertion = false; ///< In a trial, at run time.

  bool polls() const { return workload && workload->traits.polls; }

  /// Calls `work`. If that fails in a way that other candidates may not, notes it and goes on.
  void attempt(llvm::function_ref<void()> work);
  /// Compiles it and, given a backend, loads it and sees that the stream has room for it. If it
  /// needs too much, `mapping` loses stages.
  void build(const Venue &venue);
  /// Its row of the tuning table.
  Trial trial() const;

private:
  void buildAsItIs(const Venue &venue);
  void makeRoom(const Venue &venue);
};

/// What the autotuner should time of one config, the heuristic's mapping first. If the config is
/// unusable, that is one failed candidate.
std::vector<Candidate> candidatesOf(const KernelCall &call, const Venue &venue);
/// The same for several configs, without duplicates.
std::vector<Candidate> listCandidates(llvm::ArrayRef<KernelCall> calls, const Venue &venue);

/// The first mapping that the venue can run, of `ranking` and then of the compiler's. It is built,
/// or else has failed.
Candidate buildPreferred(const KernelCall &call, const Venue &venue,
                         llvm::ArrayRef<Mapping> ranking = {});
/// The same, of the first call that has one. Throws the first call's failure if none has.
Candidate buildFirstUsable(llvm::ArrayRef<KernelCall> calls, const Venue &venue);

} // namespace nereid::runtime

#endif // NEREID_RUNTIME_CANDIDATES_H
