#include "Tuning/Trials.h"

#include "Tuning/Race.h"
#include "nereid/Device/Interrupts.h"
#include "nereid/Device/Threads.h"

#include <cmath>
#include <future>

namespace nereid::runtime {

using Phase = TuningProgress::Phase;

namespace {

/// Ends a trial's polling programs after a while, by claiming its record.
class Watchdog {
public:
  static constexpr std::uint32_t kGaveUp = UINT32_MAX;

  explicit Watchdog(FaultRecord &record)
      : barked(std::async(std::launch::async, [&record, dismissed = dismissal.get_future()] {
          std::uint32_t clear = 0;
          if (dismissed.wait_for(std::chrono::seconds(1)) == std::future_status::timeout)
            std::atomic_ref(record.site).compare_exchange_strong(clear, kGaveUp);
        })) {}
  Watchdog(const Watchdog &) = delete;
  Watchdog &operator=(const Watchdog &) = delete;
  ~Watchdog() { dismissal = {}; }

private:
  std::promise<void> dismissal;
  std::future<void> barked;
};

} // namespace

Trials::Trials(std::vector<Candidate> &candidates, const Venue &venue, const TuneOptions *options)
    : candidates(candidates), venue(venue), options(options),
      hooks(candidates.front().call->options.hooks),
      rehearsal(candidates, venue, hooks && hooks->inspectsTrials()),
      timer(venue.stream, /*coldCache=*/true) {}

std::string Trials::run() {
  std::deque<Probe> probes;
  std::map<std::string, Probe *> byConfig;
  for (Candidate &candidate : candidates) {
    if (!candidate.workload)
      continue;
    const KernelCall &call = *candidate.call;
    Digest digest;
    digest.add(call.signature()).add(call.kernel.config(call.config()).constants);
    digest.add(call.programs()).add(candidate.workload->traits.threads);
    Probe *&probe = byConfig[digest.str()];
    if (!probe)
      probe = &probes.emplace_back(Probe{call.withBoundsChecks()});
    probe->candidates.push_back(&candidate);
  }
  compile(probes);

  auto hasFailed = [](const Candidate &some) { return some.failure.has_value(); };
  for (Probe &probe : probes) {
    if (llvm::all_of(llvm::make_pointee_range(probe.candidates), hasFailed))
      continue;
    runTrial(probe.built, /*isProbe=*/true);
    if (probe.built.failure)
      obstacle = probe.built.failure->what();
    for (Candidate *candidate : probe.candidates) {
      candidate->failure = candidate->failure ? candidate->failure : probe.built.failure;
      candidate->failsAssertion = probe.built.failsAssertion;
    }
  }
  // A program that ends at an assertion is quick, and mustn't win for that.
  if (llvm::any_of(candidates,
                   [](const Candidate &some) { return !some.failure && !some.failsAssertion; }))
    for (Candidate &candidate : candidates)
      if (!candidate.failure && candidate.failsAssertion)
        candidate.failure = Error(Error::Kind::Assertion, "it fails an assertion");
  timeCandidates();
  return llvm::all_of(candidates, hasFailed) ? obstacle : "";
}

void Trials::report(Phase phase, int done, int total) const {
  if (options && options->progress)
    options->progress({phase, done, total});
}

void Trials::compile(std::deque<Probe> &probes) {
  int total = static_cast<int>(candidates.size()), first = -static_cast<int>(probes.size());
  std::atomic<int> next = first, done = 0;
  report(Phase::Compiling, 0, total);
  std::optional<Wait> wait(hooks);
  auto work = [&](int thread, device::MustStop mustStop) {
    for (int i = next++; i < total && !mustStop(); i = next++) {
      // The probes take longest, so they start first.
      if (i < 0) {
        probes[i - first].built = buildPreferred(probes[i - first].call, venue);
        continue;
      }
      candidates[i].build(venue);
      if (int finished = ++done; thread == 0 && finished < total && options && options->progress) {
        wait.reset();
        report(Phase::Compiling, finished, total);
        wait.emplace(hooks);
      }
    }
  };
  device::runOnThreads(std::min(device::countCores(), total - first), work);
  wait.reset();
  report(Phase::Compiling, total, total);
}

bool Trials::runTrial(Candidate &candidate, bool isProbe) {
  if (candidate.failure)
    return false;
  device::checkInterrupt();
  const KernelCall &call = *candidate.call;
  if (hooks) {
    hooks->beforeLaunch(call.config());
    hooks->beforeTrial(call.config());
  }
  bool isMeasured = false;
  candidate.attempt([&] {
    // Around the measurement, so that the time of getting a lock back isn't part of it.
    Wait wait(hooks);
    auto shifts = rehearsal.prepare(call);
    auto launch = [&](FaultRecord *record) {
      auto run = [&] {
        call.run(*candidate.variant, venue.stream, {.silent = true, .probe = record}, shifts);
      };
      isProbe ? run() : timer.measure(run);
      isMeasured = !isProbe;
    };
    isProbe || candidate.polls() ? supervise(candidate, launch) : launch(nullptr);
  });
  if (hooks)
    rehearsal.show([&] { hooks->afterTrial(call.config()); });
  return isMeasured;
}

void Trials::supervise(Candidate &candidate, llvm::function_ref<void(FaultRecord *)> launch) {
  device::Backend &backend = *venue.backend;
  FaultRecord *record = backend.faults.borrow();
  std::optional<Watchdog> watchdog;
  if (candidate.polls()) {
    backend.synchronize(venue.stream.handle());
    watchdog.emplace(*record);
  }
  launch(record);
  backend.synchronize(venue.stream.handle());
  watchdog.reset();
  FaultRecord outcome = *record;
  bool isAlarmed = *record->alarm != 0;
  backend.faults.giveBack(record);

  if (outcome.site == 0) {
    candidate.failsAssertion |= isAlarmed;
    return;
  }
  if (outcome.site == Watchdog::kGaveUp)
    obstacle = "it was still polling after a second, so it may wait for what a trial doesn't see";
  else
    obstacle =
        device::describeFault(outcome, candidate.variant->compiled.artifact.faultSites).what();
  candidate.failure = Error(Error::Kind::Resources, obstacle);
}

void Trials::timeCandidates() {
  auto runHeat = [&](int heat, llvm::ArrayRef<int> order) {
    report(Phase::Timing, heat, kHeats);
    std::vector<double> times(order.size(), INFINITY);
    std::vector<std::size_t> unread;
    auto read = [&] {
      Wait wait(hooks);
      std::vector<double> spans = timer.read();
      for (auto [position, span] : llvm::zip_equal(unread, spans))
        times[position] = candidates[order[position]].failure ? INFINITY : span;
      unread.clear();
    };
    for (auto [position, index] : llvm::enumerate(order)) {
      if (runTrial(candidates[index], /*isProbe=*/false))
        unread.push_back(position);
      // Nothing bounds the first runs' time, and what is in the stream can't be interrupted.
      if (heat == 0)
        read();
    }
    read();
    return times;
  };
  std::vector<double> times = race(static_cast<int>(candidates.size()), runHeat);
  for (auto [candidate, time] : llvm::zip_equal(candidates, times))
    candidate.microseconds = time;
  report(Phase::Timing, kHeats, kHeats);
}

} // namespace nereid::runtime
