// How a `Tuner` chooses where no earlier tuning serves.

#include "Cache/DiskCache.h"
#include "Tuning/Trials.h"
#include "Tuning/Tuner.h"
#include "nereid/Launch/Monitoring.h"

namespace nereid::runtime {

Choice Tuner::fallBack(llvm::ArrayRef<KernelCall> among, const std::string &reason) const {
  Wait wait(hooks);
  return {{.trials = {buildFirstUsable(among, venue).trial()}, .whyUntuned = reason}};
}

Choice Tuner::postpone(llvm::ArrayRef<KernelCall> among, const std::string &reason) const {
  Choice choice = fallBack(among, reason);
  choice.isPostponed = true;
  return choice;
}

Choice Tuner::tune(llvm::ArrayRef<KernelCall> among) {
  if (venue.backend->isCapturing(venue.stream.handle()))
    return postpone(among, "a graph is being captured");
  std::vector<Candidate> candidates;
  {
    Wait wait(hooks);
    candidates = listCandidates(among, venue);
    // A team that is kept leaves no rival, but its prefetches may still be worth a trial.
    const std::optional<compiler::Workload> &only = candidates.front().workload;
    if (candidates.size() == 1 && !options && !(only && only->isTeamKept && venue.target->isGpu()))
      return pickBest(buildPreferred(*candidates.front().call, venue));
  }

  std::optional<Trials> trials;
  try {
    trials.emplace(candidates, venue, options);
  } catch (const Error &error) {
    if (error.kind() != Error::Kind::Resources)
      throw;
    return fallBack(among, error.what());
  }
  // Only now is it a miss: no cache holds a tuning of what can't be tuned.
  if (!options || !options->fresh)
    disk::permitMiss(disk::kTuning, description);
  if (std::string obstacle = trials->run(); !obstacle.empty())
    return fallBack(among, obstacle);
  trials.reset();
  refine(candidates);
  Choice choice = pickBest(candidates);
  // The launch is about to fail, and those times say nothing of one that doesn't.
  return candidates[choice.result.best].failsAssertion && !options
             ? postpone(among, "it fails an assertion")
             : choice;
}

void Tuner::refine(std::vector<Candidate> &candidates) const {
  constexpr std::size_t kFinalists = 3;
  std::multimap<double, std::size_t> byTime;
  for (auto [index, candidate] : llvm::enumerate(candidates))
    if (!candidate.failure && !candidate.failsAssertion)
      byTime.emplace(candidate.microseconds, index);
  auto leaders = llvm::to_vector(llvm::make_second_range(byTime));
  leaders.truncate(std::min(leaders.size(), kFinalists));

  std::vector<Candidate> finalists, others;
  for (std::size_t index : leaders) {
    const Candidate &leader = finalists.emplace_back(candidates[index]);
    Trial row = leader.trial();
    for (Mapping mapping :
         compiler::refinementsOf(*leader.workload, leader.mapping, row.registers, row.sharedBytes))
      others.push_back({leader.call, mapping, leader.workload});
  }
  if (others.empty())
    return;
  llvm::append_range(finalists, others);
  try {
    if (!Trials(finalists, venue, options).run().empty())
      return;
  } catch (const Error &error) {
    // Others may have taken the memory of the first trials meanwhile.
    if (error.kind() != Error::Kind::Resources)
      throw;
    return;
  }
  for (auto [index, finalist] : llvm::zip_first(leaders, finalists))
    candidates[index].microseconds = finalist.microseconds;
  llvm::append_range(candidates, llvm::drop_begin(finalists, leaders.size()));
}

Choice Tuner::pickBest(llvm::ArrayRef<Candidate> candidates) const {
  std::multimap<double, const Candidate *> byTime;
  for (const Candidate &candidate : candidates)
    if (!candidate.failure)
      byTime.emplace(candidate.microseconds, &candidate);
  const Candidate &best = byTime.empty() ? candidates.front() : *byTime.begin()->second;
  if (const std::optional<Error> &failure = best.failure)
    throw failure->kind() == Error::Kind::Source
        ? Error(*failure)
        : Error(failure->kind(), kernel.name() + ": no config can run: " + failure->what());

  const KernelCall &call = *best.call;
  Choice choice{.result = {.best = static_cast<int>(&best - candidates.begin())},
                .family = familyOf(call),
                .occasion = occasionOf(call),
                .usual = candidatesOf(call, venue).front().mapping,
                .programs = best.workload->programs};
  // Configs that differ only in `num_warps` have shared their candidates. Those that poll keep
  // to their own, since their grids may count on it.
  auto codeOf = [&](const KernelCall &some) { return Digest().add(some.signature()).str(); };
  for (const Candidate *candidate : llvm::make_second_range(byTime))
    if (candidate->call == &call || (!best.polls() && codeOf(*candidate->call) == codeOf(call)))
      choice.ranking.push_back(candidate->mapping);
  for (const Candidate &candidate : candidates) {
    const Trial &trial = choice.result.trials.emplace_back(candidate.trial());
    if (candidate.failure)
      log(LogLevel::Info, kernel.name() + ": skipped config " + std::to_string(trial.config) +
                              ": " + trial.failure);
  }
  return choice;
}

} // namespace nereid::runtime
