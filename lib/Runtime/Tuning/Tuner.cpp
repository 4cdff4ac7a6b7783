#include "Tuning/Tuner.h"

#include "Cache/DiskCache.h"
#include "nereid/Cache.h"
#include "nereid/Device/Interrupts.h"
#include "nereid/Launch/Monitoring.h"
#include "nereid/Launch/OnceMap.h"
#include "nereid/Support/Constants.h"

namespace nereid::runtime {

static OnceMap<Choice>::Slot &choiceFor(const std::string &digest) {
  static auto &choices = *new OnceMap<Choice>;
  return choices.slot(digest);
}

static std::string contentsOf(const Config &config) {
  return Digest().add(config.numWarps).add(config.numStages).add(config.constants).str();
}

/// A `Key` may hold a constant's address, and a digest must be the same in every process.
static void describeValue(const Argument &argument, Digest &digest) {
  if (argument.kind() == Argument::Kind::Constant) {
    digest.add(fingerprintOf(argument.constant()));
    return;
  }
  Key key;
  KernelCall::describeValue(argument, key);
  digest.add(static_cast<std::int64_t>(key[0])).add(static_cast<std::int64_t>(key[1]));
}

/// What Triton's tuner tells apart: the values of the key, and the tensors' dtypes.
static void describeTuningKey(const KernelCall &call, Digest &digest) {
  for (auto [i, argument] : llvm::enumerate(call.arguments()))
    if (call.rule(i).isTuningKey || call.kindOf(i) == ArgumentType::Kind::Pointer)
      describeValue(argument, digest.add(static_cast<std::int64_t>(call.ownerOf(i))));
}

std::string Tuner::familyOf(const KernelCall &call) {
  Digest digest;
  for (auto [i, argument] : llvm::enumerate(call.arguments()))
    if (call.isGiven(i) && call.kindOf(i) == ArgumentType::Kind::Constant)
      describeValue(argument, digest.add(static_cast<std::int64_t>(i)));
  digest.add(call.options.threads).add(call.requested.numWarps).add(call.requested.numStages);
  return digest.add(call.options.cooperative).str();
}

std::string Tuner::occasionOf(const KernelCall &call) const {
  KernelCall::Buckets grid = call.buckets(venue.backend->info.multiprocessors);
  return Digest().add(familyOf(call)).add(call.signature()).add(grid.all).add(grid.x).str();
}

/// Configs may add in different orders, so a reproducible launch has only the first that can run.
static std::vector<KernelCall> eligibleCalls(std::vector<KernelCall> viable, const Venue &venue) {
  if (!viable.front().isReproducible || viable.size() == 1)
    return viable;
  Wait wait(viable.front().options.hooks);
  return {*buildFirstUsable(viable, venue).call};
}

Tuner::Tuner(std::vector<KernelCall> viable, const Venue &venue, const TuneOptions *options)
    : calls(eligibleCalls(std::move(viable), venue)), venue(venue), options(options),
      kernel(calls.front().kernel), hooks(calls.front().options.hooks) {
  const DeviceInfo &device = venue.backend->info;
  key.add(*kernel.source).add(device.name).add(device.target).add(device.multiprocessors);
  key.add(kernel.mechanisms).add(calls.front().isReproducible);
  std::multimap<std::string, const KernelCall *> sorted;
  for (const KernelCall &call : calls)
    sorted.emplace(contentsOf(kernel.config(call.config())), &call);
  for (const auto &[contents, call] : sorted) {
    key.add(contents);
    configs.push_back(call->config());
  }
  describeTuningKey(*sorted.begin()->second, key);
  description = describe(*kernel.source, calls.front().signature()) + " on " + device.name;
}

const KernelCall &Tuner::callFor(int config) const {
  return *std::ranges::find(calls, config, &KernelCall::config);
}

Choice Tuner::decide(bool mayTune) {
  auto isFinal = [&](const Choice &choice) {
    return !choice.result.whyUntuned.empty() ||
           choice.occasion == occasionOf(callFor(choice.config()));
  };
  auto canRun = [&](const Choice &choice) {
    std::vector<Mapping> ranking = carryOver(choice, callFor(choice.config()));
    Wait wait(hooks);
    return !buildPreferred(callFor(choice.config()), venue, ranking).failure;
  };

  Digest name = key;
  Choice choice = obtain(name, calls, mayTune);
  // A `static_assert` may refuse the key's config for these arguments, and let another through.
  if (!isFinal(choice) && !canRun(choice)) {
    for (int config : configs)
      name.add(occasionOf(callFor(config)));
    choice = obtain(name, calls, mayTune);
  }
  if (isFinal(choice))
    return choice;

  const KernelCall &call = callFor(choice.config());
  name.add(llvm::find(configs, call.config()) - configs.begin()).add(familyOf(call));
  if (choice.family != familyOf(call))
    choice = obtain(name, call, mayTune);
  if (isFinal(choice))
    return choice;

  // Without configs, the mapping is all that there is to tune.
  const Config &config = kernel.config(call.config());
  bool isBare = kernel.countConfigs() == 1 && config.constants.empty() && config.numWarps == 0;
  name.add(occasionOf(call));
  if (mayTune && (options || isBare))
    return obtain(name, call, mayTune);
  if (std::optional<Choice> own = find(name.str()))
    return *own;
  choice.ranking = carryOver(choice, call);
  return choice;
}

std::vector<Mapping> Tuner::carryOver(const Choice &choice, const KernelCall &call) const {
  // A grid that fills the GPU many times over behaves like any larger one.
  constexpr long long kLarge = 1 << 14;
  Wait wait(hooks);
  std::vector<Candidate> offered = candidatesOf(call, venue);
  const Candidate &usual = offered.front();
  if (!usual.workload || choice.family != familyOf(call) || usual.mapping != choice.usual ||
      std::min(usual.workload->programs, kLarge) != std::min(choice.programs, kLarge))
    return {};
  std::vector<Mapping> ranking = choice.ranking;
  std::erase_if(ranking, [&](Mapping mapping) {
    return llvm::none_of(offered, [&](const Candidate &candidate) {
      // It may have lost stages when it was built, and have been refined.
      Mapping built = candidate.mapping;
      std::tie(built.ahead, built.unrolled, built.registers, built.boxes) =
          std::tie(mapping.ahead, mapping.unrolled, mapping.registers, mapping.boxes);
      built.stages = std::min(built.stages, mapping.stages);
      return built == mapping;
    });
  });
  return ranking;
}

//===----------------------------------------------------------------------===//
// Stored choices
//===----------------------------------------------------------------------===//

/// Waits for another thread's tuning of the same.
static auto lockChoice(const std::string &digest, LaunchHooks *hooks) {
  Wait wait(hooks);
  std::unique_lock lock(choiceFor(digest).mutex, std::defer_lock);
  while (!lock.try_lock_until(std::chrono::system_clock::now() + device::kInterruptPeriod))
    device::checkInterrupt();
  return lock;
}

std::optional<Choice> Tuner::find(const std::string &digest) {
  std::unique_lock lock = lockChoice(digest, hooks);
  std::optional<Choice> &remembered = choiceFor(digest).value;
  if (!remembered) {
    remembered = disk::read<Choice>(disk::kTuning, digest);
    if (!remembered)
      return std::nullopt;
    ++totals.diskHits;
    log(LogLevel::Info, "found the tuning of " + description + " on disk");
  }
  Choice choice = *remembered;
  choice.result.fromCache = true;
  for (Trial &trial : choice.result.trials)
    trial.config = configs.at(trial.config);
  return choice;
}

std::string Tuner::nameOfRefusal(const Digest &name) const {
  return Digest(name).add(occasionOf(callFor(configs.front()))).str();
}

Choice Tuner::obtain(const Digest &name, llvm::ArrayRef<KernelCall> among, bool mayTune) {
  std::string digest = name.str();
  // What kept a launch from being tuned may depend on its data, so that stands only where nothing
  // new may be compiled. There it goes before what a later launch of the key has chosen.
  if (!options && cache::options().missIsError)
    if (auto refusal = disk::read<Refusal>(disk::kRefusal, nameOfRefusal(name)))
      return fallBack(among, refusal->message);
  std::unique_lock lock = lockChoice(digest, hooks);
  if (!options || !options->fresh)
    if (std::optional<Choice> earlier = find(digest))
      return *earlier;
  if (!mayTune)
    return fallBack(among, "it has only been warmed up");

  Elapsed elapsed;
  Choice choice = tune(among);
  if (!choice.result.whyUntuned.empty()) {
    log(LogLevel::Info, "didn't tune " + description + ": " + choice.result.whyUntuned);
    if (!choice.isPostponed)
      disk::write(disk::kRefusal, nameOfRefusal(name), description,
                  encode(Refusal{Error::Kind::Resources, choice.result.whyUntuned}));
    return choice;
  }
  choice.result.milliseconds = 1e3 * elapsed.seconds();
  ++totals.tunings;
  totals.tuningSeconds += elapsed.seconds();
  std::string mapping = choice.ranking.front().str();
  log(LogLevel::Info, "tuned " + description + " in " + elapsed.str() + ": of " +
                          std::to_string(choice.result.trials.size()) + " candidates, config " +
                          std::to_string(choice.config()) + " with " + mapping);

  Choice &stored = choiceFor(digest).value.emplace(choice);
  for (Trial &trial : stored.result.trials)
    trial.config = static_cast<int>(llvm::find(configs, trial.config) - configs.begin());
  disk::write(disk::kTuning, digest, description + ": " + mapping, encode(stored));
  return choice;
}

} // namespace nereid::runtime
