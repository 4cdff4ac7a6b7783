#include "Tuner.h"

#include "DiskCache.h"
#include "Keys.h"
#include "Monitoring.h"
#include "OnceMap.h"
#include "Race.h"
#include "Snapshot.h"
#include "nereid/Device/Threads.h"
#include "nereid/Device/Timer.h"

#include "llvm/ADT/Sequence.h"

#include <cmath>

namespace nereid::runtime {

using Phase = TuningProgress::Phase;

static OnceMap<Choice>::Slot &choiceFor(const std::string &digest) {
  static auto &choices = *new OnceMap<Choice>;
  return choices.slot(digest);
}

Tuner::Tuner(std::vector<Call> viable, const Stream &stream, device::Backend &backend,
             const TuneOptions *options)
    : calls(std::move(viable)), stream(stream), backend(backend), options(options),
      kernel(calls.front().kernel), hooks(calls.front().options.hooks) {
  Digest key;
  key.add(*kernel.source).add(backend.info.name).add(backend.info.target);
  key.add(backend.info.multiprocessors);
  for (const Call &call : calls) {
    const Config &config = kernel.config(call.config());
    key.add(call.signature()).add(config.numWarps).add(config.constants);
    Key circumstances;
    call.describeCircumstances(circumstances);
    for (std::uint64_t word : circumstances)
      key.add(static_cast<std::int64_t>(word));
  }
  digest = key.str();
  description = describe(*kernel.source, calls.front().signature()) + " on " + backend.info.name;
}

std::unique_lock<std::recursive_mutex> Tuner::lockChoice() const {
  Wait wait(hooks);
  return std::unique_lock(choiceFor(digest).mutex);
}

std::optional<Choice> Tuner::recall() {
  std::unique_lock lock = lockChoice();
  std::optional<Choice> &remembered = choiceFor(digest).value;
  if (!remembered) {
    remembered = disk::read<Choice>(disk::kTuning, digest);
    if (!remembered)
      return std::nullopt;
    ++totals.diskHits;
    log(LogLevel::Info, "found the tuning of " + description + " on disk");
  }
  remembered->result.fromCache = true;
  return remembered;
}

Choice Tuner::choose() {
  std::unique_lock lock = lockChoice();
  if (!options || !options->fresh)
    if (std::optional<Choice> earlier = recall())
      return *earlier;

  Elapsed elapsed;
  Choice choice = tune();
  if (!choice.result.whyUntuned.empty()) {
    log(LogLevel::Info, "didn't tune " + description + ": " + choice.result.whyUntuned);
    return choice;
  }
  choice.result.milliseconds = 1e3 * elapsed.seconds();
  ++totals.tunings;
  totals.tuningSeconds += elapsed.seconds();
  log(LogLevel::Info, "tuned " + description + " in " + elapsed.str() + ": of " +
                          std::to_string(candidates.size()) + " candidates, config " +
                          std::to_string(choice.config()) + " with " + choice.mapping.str());
  disk::write(disk::kTuning, digest, description + ": " + choice.mapping.str(), encode(choice));
  choiceFor(digest).value = choice;
  return choice;
}

Choice Tuner::fallBack(const std::string &reason) const {
  std::optional<Error> failure;
  for (const Call &call : calls) {
    Candidate candidate = buildUntuned(call, backend.target, &backend);
    if (!candidate.failure)
      return {{.trials = {candidate.trial()}, .whyUntuned = reason}, candidate.mapping};
    if (!failure)
      failure = candidate.failure;
  }
  throw Error(failure.value());
}

Choice Tuner::tune() {
  if (backend.isCapturing(stream.handle()))
    return fallBack("a graph is being captured");
  candidates = listCandidates(calls, backend);
  if (candidates.size() == 1 && !options) {
    compileCandidates();
    return pickBest();
  }

  std::vector<Extent> extents;
  if (std::string obstacle = findExtentsToSave(extents); !obstacle.empty())
    return fallBack(obstacle);
  // Only now is it a miss: no cache holds a tuning of what can't be tuned.
  if (!options || !options->fresh)
    disk::permitMiss(disk::kTuning, description);
  std::optional<device::Timer> timer;
  std::optional<Snapshot> snapshot;
  try {
    timer.emplace(stream, /*coldCache=*/true);
    snapshot.emplace(stream, std::move(extents));
  } catch (const Error &error) {
    if (error.kind() != Error::Kind::Resources)
      throw;
    return fallBack(error.what());
  }
  compileCandidates();
  timeCandidates(*snapshot, *timer);
  return pickBest();
}

/// Returns why trials can't be undone, or nothing.
std::string Tuner::findExtentsToSave(std::vector<Extent> &extents) const {
  for (const Candidate &candidate : candidates) {
    if (candidate.failure)
      continue;
    if (candidate.traits->writesUntraced)
      return "it writes through a pointer that comes from no argument";
    for (auto [index, argument] : llvm::enumerate(candidate.call->arguments())) {
      if (!candidate.call->rule(index).isResetToZero &&
          !llvm::is_contained(candidate.traits->written, static_cast<int>(index)))
        continue;
      candidate.call->requireWritable(index);
      if (!argument.extent().isKnown())
        return "it writes to '" + candidate.call->nameOf(index) + "', whose extent is unknown";
      extents.push_back(argument.extent());
    }
  }
  return {};
}

void Tuner::report(Phase phase, int done, int total) const {
  if (options && options->progress)
    options->progress({phase, done, total});
}

void Tuner::compileCandidates() {
  int total = static_cast<int>(candidates.size());
  std::atomic<int> next = 0, done = 0;
  report(Phase::Compiling, 0, total);
  std::optional<Wait> wait(hooks);
  device::runOnThreads(std::min(device::countCores(), total), [&](int thread) {
    for (int i = next++; i < total; i = next++) {
      candidates[i].build(backend.target, &backend);
      if (int finished = ++done; thread == 0 && finished < total && options && options->progress) {
        wait.reset();
        report(Phase::Compiling, finished, total);
        wait.emplace(hooks);
      }
    }
  });
  wait.reset();
  report(Phase::Compiling, total, total);
}

/// Whether a trial should zero an argument. The gaps of a strided tensor may hold another.
static bool isZeroed(const Call &call, std::size_t index) {
  Extent extent = call.arguments()[index].extent();
  return call.rule(index).isResetToZero &&
         llvm::none_of(llvm::seq(call.arguments().size()), [&](std::size_t other) {
           Extent near = call.arguments()[other].extent();
           return !call.rule(other).isResetToZero && near.isKnown() && near.begin < extent.end &&
                  extent.begin < near.end;
         });
}

/// Returns whether the timer has measured it.
bool Tuner::runTrial(Candidate &candidate, const Snapshot &snapshot, device::Timer &timer) const {
  if (candidate.failure)
    return false;
  const Call &call = *candidate.call;
  snapshot.restore();
  for (auto [index, argument] : llvm::enumerate(call.arguments()))
    if (isZeroed(call, index))
      stream.fill(std::bit_cast<void *>(argument.extent().begin), 0, argument.extent().bytes());
  if (hooks) {
    hooks->beforeLaunch(call.config());
    hooks->beforeTrial(call.config());
  }
  {
    // Around the measurement, so that the time of getting a lock back isn't part of it.
    Wait wait(stream.device().isCuda() ? nullptr : hooks);
    candidate.attempt(
        [&] { timer.measure([&] { call.run(*candidate.variant, stream, /*silent=*/true); }); });
  }
  if (hooks)
    hooks->afterTrial(call.config());
  return !candidate.failure;
}

void Tuner::timeCandidates(const Snapshot &snapshot, device::Timer &timer) {
  auto runHeat = [&](int heat, llvm::ArrayRef<int> order) {
    report(Phase::Timing, heat, kHeats);
    std::vector<std::size_t> measured;
    for (auto [position, candidate] : llvm::enumerate(order))
      if (runTrial(candidates[candidate], snapshot, timer))
        measured.push_back(position);
    Wait wait(hooks);
    std::vector<double> spans = timer.read(), times(order.size(), INFINITY);
    for (auto [position, span] : llvm::zip_equal(measured, spans))
      times[position] = span;
    return times;
  };
  std::vector<double> times = race(static_cast<int>(candidates.size()), runHeat);
  for (auto [candidate, time] : llvm::zip_equal(candidates, times))
    candidate.microseconds = time;
  report(Phase::Timing, kHeats, kHeats);
}

Choice Tuner::pickBest() const {
  auto best = std::ranges::min_element(candidates, {}, [](const Candidate &candidate) {
    return std::pair(candidate.failure.has_value(), candidate.failure ? 0 : candidate.microseconds);
  });
  if (const std::optional<Error> &failure = best->failure)
    throw failure->kind() == Error::Kind::Source
        ? Error(*failure)
        : Error(failure->kind(), kernel.name() + ": no config can run: " + failure->what());
  Choice choice{{.best = static_cast<int>(best - candidates.begin())}, best->mapping};
  for (const Candidate &candidate : candidates) {
    const Trial &trial = choice.result.trials.emplace_back(candidate.trial());
    if (candidate.failure)
      log(LogLevel::Info, kernel.name() + ": skipped config " + std::to_string(trial.config) +
                              ": " + trial.failure);
  }
  return choice;
}

} // namespace nereid::runtime
