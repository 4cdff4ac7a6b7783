#include "Candidates.h"

#include "Keys.h"
#include "Monitoring.h"
#include "nereid/Device/Threads.h"

#include <numeric>

namespace nereid::runtime {

void Candidate::attempt(llvm::function_ref<void()> work) {
  try {
    if (!failure)
      work();
  } catch (const Error &error) {
    if (error.kind() != Error::Kind::Resources && error.kind() != Error::Kind::Assertion)
      throw;
    // To the caller, a failed `static_assert` is a mistake in the source like any other.
    bool isStaticAssert = error.kind() == Error::Kind::Assertion;
    failure = isStaticAssert ? Error(Error::Kind::Source, error.what()) : error;
  }
}

void Candidate::build(Target target, device::Backend *backend) {
  attempt([&] {
    variant = &getVariant(call->kernel.source, call->signature(), mapping, target, backend);
  });
}

Trial Candidate::trial() const {
  Trial row{.config = call->config(), .failure = failure ? failure->what() : ""};
  if (traits) {
    row.threads = mapping.threads;
    row.mapping = mapping.str();
  }
  if (!failure && variant) {
    row.registers = variant->executable->registers;
    row.sharedBytes = variant->compiled.artifact.sharedBytes;
    row.microseconds = microseconds;
  }
  return row;
}

std::vector<Call> viableCalls(const Call &call) {
  std::vector<int> configs(call.kernel.countConfigs());
  std::iota(configs.begin(), configs.end(), 0);
  if (call.options.hooks && configs.size() > 1)
    call.options.hooks->prune(configs);
  if (configs.empty())
    throw Error(Error::Kind::Value, call.kernel.name() + ": pruning left no config");

  std::vector<Call> calls;
  for (int config : configs) {
    if (config < 0 || config >= call.kernel.countConfigs())
      throw Error(Error::Kind::Value, call.kernel.name() + ": pruning gave an unknown config");
    calls.emplace_back(call).configure(config);
    if (calls.back().isEmpty())
      calls.pop_back();
  }
  return calls;
}

/// The one mapping that `threads` allows. Or else those worth timing, the heuristic's first.
static std::vector<Candidate> candidatesOf(const Call &call, Target target, int multiprocessors,
                                           const std::vector<int> &numWarps) {
  Candidate first{&call};
  std::vector<Mapping> others;
  first.attempt([&] {
    const compiler::Traits &traits = getTraits(call.kernel.source, call.signature());
    compiler::Workload workload = call.workload(traits, target, multiprocessors);
    if (call.options.threads != 0) {
      first.mapping = compiler::mappingForThreads(workload, call.options.threads);
    } else {
      first.mapping = compiler::heuristicMapping(workload);
      others = compiler::candidateMappings(workload, numWarps);
    }
    first.traits = &traits;
  });
  std::vector<Candidate> candidates{first};
  for (Mapping mapping : others)
    if (mapping != first.mapping)
      candidates.push_back({&call, mapping, first.traits});
  return candidates;
}

Candidate buildUntuned(const Call &call, Target target, device::Backend *backend) {
  Wait wait(call.options.hooks);
  int multiprocessors =
      backend ? backend->info.multiprocessors : device::typicalMultiprocessors(target);
  std::vector<Candidate> candidates = candidatesOf(call, target, multiprocessors, {});
  for (Candidate &candidate : candidates) {
    candidate.build(target, backend);
    if (!candidate.failure)
      return candidate;
    if (candidates.size() > 1)
      log(LogLevel::Info, call.kernel.name() + ": " + candidate.failure->what());
  }
  return candidates.front();
}

/// Configs that differ only in `num_warps` offer many of the same candidates. Each is kept once,
/// under the config that asked for its team if there is one.
static std::vector<Candidate> dropDuplicates(const std::vector<std::vector<Candidate>> &byCall) {
  std::vector<Candidate> kept;
  std::map<std::pair<std::string, Mapping>, std::size_t> positions;
  for (const std::vector<Candidate> &candidates : byCall) {
    const Call &call = *candidates.front().call;
    const Config &config = call.kernel.config(call.config());
    Digest digest;
    digest.add(call.signature()).add(config.constants);
    for (const Candidate &candidate : candidates) {
      auto [position, isNew] =
          positions.try_emplace({digest.str(), candidate.mapping}, kept.size());
      if (isNew)
        kept.push_back(candidate);
      else if (candidate.mapping.threads == std::int64_t{config.numWarps} * kWarpSize)
        kept[position->second] = candidate;
    }
  }
  return kept;
}

std::vector<Candidate> listCandidates(const std::vector<Call> &calls, device::Backend &backend) {
  Wait wait(calls.front().options.hooks);
  std::vector<std::vector<Candidate>> byCall(calls.size());
  std::atomic<std::size_t> next = 0;
  device::runOnThreads(std::min(device::countCores(), static_cast<int>(calls.size())), [&](int) {
    for (std::size_t i = next++; i < calls.size(); i = next++) {
      const Call &call = calls[i];
      std::vector<int> numWarps;
      for (int warps : {call.kernel.config(call.config()).numWarps, call.options.numWarps})
        if (warps > 0)
          numWarps.push_back(warps);
      byCall[i] = candidatesOf(call, backend.target, backend.info.multiprocessors, numWarps);
    }
  });
  return dropDuplicates(byCall);
}

} // namespace nereid::runtime
