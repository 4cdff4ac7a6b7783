#include "Dispatcher.h"

#include "Monitoring.h"
#include "Tuning/Tuner.h"

namespace nereid::runtime {

static Key guessKey(const KernelCall &call) {
  Key key;
  call.describeGiven(key);
  return key;
}

static Key planKey(const KernelCall &call, const device::Backend &backend) {
  Key key{reinterpret_cast<std::uintptr_t>(&backend)};
  call.describeSpecialization(key);
  call.describeCircumstances(key, backend.info.multiprocessors);
  return key;
}

Kernel Dispatcher::makeKernel(SourcePtr source, std::optional<Autotune> autotune) {
  return Kernel(
      std::make_shared<Dispatcher>(ResolvedKernel(std::move(source), std::move(autotune))));
}

/// Binds the call under the config that it will most likely use. Returns whether anything runs.
bool Dispatcher::configure(KernelCall &call) const {
  if (kernel.countConfigs() == 1) {
    call.configure(0);
    return !call.isEmpty();
  }
  if (const int *guess = guesses.find(guessKey(call))) {
    call.configure(*guess);
    if (!call.isEmpty())
      return true;
  }
  std::vector<KernelCall> calls = viableCalls(call);
  if (!calls.empty())
    call.configure(calls.front().config());
  return !calls.empty();
}

static Candidate build(const KernelCall &call, const Venue &venue, const Choice *choice) {
  Wait wait(call.options.hooks);
  Candidate built =
      choice ? buildPreferred(call, venue, choice->ranking) : buildPreferred(call, venue);
  if (built.failure)
    throw Error(*built.failure);
  return built;
}

const Variant &Dispatcher::variantFor(const KernelCall &call, const Venue &venue,
                                      const Plan &plan) {
  if (plan.variant && call.suits(*plan.variant))
    return *plan.variant;
  device::Partition partition = venue.backend->partitionOf(venue.stream.handle());
  Key key = planKey(call, *venue.backend);
  key.append({reinterpret_cast<std::uintptr_t>(plan.choice), partition.id,
              static_cast<std::uint64_t>(residentsFor(call, partition))});
  // The launches of one plan may differ in whether their strides fit tensor maps.
  for (const Variant *const *found = nullptr; (found = variants.find(key)); key.push_back(0))
    if (call.suits(**found))
      return **found;
  const Variant *variant = build(call, venue, plan.choice).variant;
  variants.put(key, variant);
  return *variant;
}

/// Makes launches like `call` follow `choice`, and leaves the call under the chosen config.
Dispatcher::Plan Dispatcher::adopt(KernelCall &call, const Venue &venue,
                                   std::optional<Choice> choice) {
  Plan plan;
  if (choice) {
    std::scoped_lock lock(mutex);
    plan = {choice->config(), &choices.emplace_back(std::move(*choice))};
  }
  if (call.config() != plan.config) {
    plans.put(planKey(call, *venue.backend), plan);
    call.configure(plan.config);
  }
  Candidate built = build(call, venue, plan.choice);
  if (!built.mapping.isCluster() && !built.polls() && built.mapping.boxes &&
      venue.backend->partitionOf(venue.stream.handle()).id == 0)
    plan.variant = built.variant;
  plans.put(planKey(call, *venue.backend), plan);
  if (kernel.countConfigs() > 1)
    guesses.put(guessKey(call), plan.config);
  return plan;
}

/// Returns nothing if only pruned configs have programs to run.
std::optional<Dispatcher::Plan> Dispatcher::makePlan(KernelCall &call, const Venue &venue) {
  if (!kernel.autotune)
    return adopt(call, venue, std::nullopt);
  std::vector<KernelCall> calls = viableCalls(call);
  if (calls.empty())
    return std::nullopt;
  Choice choice = Tuner(std::move(calls), venue).choose();
  if (choice.isPostponed)
    return Plan{choice.config()};
  return adopt(call, venue, std::move(choice));
}

void Dispatcher::launch(KernelCall &call, const Stream &stream) {
  if (!configure(call))
    return;
  call.requireValues();
  device::CurrentDevice current(stream.device());
  device::Backend &backend = current.backend();
  backend.raiseFaults(stream.handle());
  Venue venue(stream, backend);

  const Plan *found = plans.find(planKey(call, backend));
  if (found)
    totals.memoryHits.fetch_add(1, std::memory_order_relaxed);
  std::optional<Plan> foundOrMade = found ? *found : makePlan(call, venue);
  if (!foundOrMade)
    return;
  const Plan &plan = *foundOrMade;
  if (plan.config != call.config()) {
    call.configure(plan.config);
    if (call.isEmpty())
      return;
  }
  call.requireWritable(venue.target);
  const Variant &variant = variantFor(call, venue, plan);
  if (plan.choice && &plan.choice->result != lastTuning.load(std::memory_order_relaxed))
    lastTuning = &plan.choice->result;
  if (LaunchHooks *hooks = call.options.hooks) {
    hooks->decided(plan.config, CompiledKernel(variant));
    hooks->beforeLaunch(plan.config);
  }
  if (stream.device().isCuda()) {
    call.run(variant, stream);
    return;
  }
  Wait wait(call.options.hooks);
  call.run(variant, stream);
  backend.raiseFaults(stream.handle());
}

TuningResult Dispatcher::tune(KernelCall &call, const Stream &stream, const TuneOptions &options) {
  std::vector<KernelCall> calls = viableCalls(call);
  if (calls.empty() || !configure(call))
    throw Error(Error::Kind::Value, kernel.name() + ": an empty grid has nothing to tune");
  call.requireValues();
  device::CurrentDevice current(stream.device());
  Venue venue(stream, current.backend());
  Choice choice = Tuner(std::move(calls), venue, &options).choose();
  if (choice.result.whyUntuned.empty())
    lastTuning = &adopt(call, venue, choice).choice->result;
  return choice.result;
}

const Variant &Dispatcher::warmup(KernelCall &call, const Stream &stream) {
  if (!configure(call))
    call.configure(0);
  device::CurrentDevice current(stream.device());
  Venue venue(stream, current.backend());
  if (const Plan *plan = plans.find(planKey(call, current.backend()))) {
    call.configure(plan->config);
    return variantFor(call, venue, *plan);
  }
  if (!kernel.autotune)
    return *build(call, venue, nullptr).variant;

  std::vector<KernelCall> calls = viableCalls(call);
  if (calls.empty())
    calls.push_back(call);
  Choice choice = Tuner(std::move(calls), venue).recall();
  call.configure(choice.config());
  return *build(call, venue, &choice).variant;
}

} // namespace nereid::runtime
