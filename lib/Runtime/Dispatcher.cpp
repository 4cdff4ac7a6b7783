#include "Dispatcher.h"

#include "Monitoring.h"
#include "Tuner.h"

namespace nereid::runtime {

static Key guessKey(const Call &call) {
  Key key;
  call.describeGiven(key);
  return key;
}

static Key planKey(const Call &call, const device::Backend &backend) {
  Key key{reinterpret_cast<std::uintptr_t>(&backend)};
  call.describeSpecialization(key);
  call.describeCircumstances(key);
  return key;
}

Kernel Dispatcher::makeKernel(SourcePtr source, std::optional<Autotune> autotune) {
  return Kernel(std::make_shared<Dispatcher>(Definition(std::move(source), std::move(autotune))));
}

/// Binds the call under the config that it will most likely use. Returns whether anything runs.
bool Dispatcher::configure(Call &call) const {
  if (kernel.countConfigs() == 1) {
    call.configure(0);
    return !call.isEmpty();
  }
  if (const int *guess = guesses.find(guessKey(call))) {
    call.configure(*guess);
    if (!call.isEmpty())
      return true;
  }
  std::vector<Call> calls = viableCalls(call);
  if (!calls.empty())
    call.configure(calls.front().config());
  return !calls.empty();
}

const Variant &Dispatcher::variantFor(const Call &call, device::Backend &backend, Mapping mapping) {
  Key key{reinterpret_cast<std::uintptr_t>(&backend), static_cast<std::uint64_t>(mapping.threads),
          static_cast<std::uint64_t>(mapping.blockThreads)};
  call.describeSpecialization(key);
  if (const Variant *const *found = variants.find(key))
    return **found;
  Wait wait(call.options.hooks);
  const Variant &variant =
      getVariant(kernel.source, call.signature(), mapping, backend.target, &backend);
  variants.put(key, &variant);
  return variant;
}

/// Makes launches like `call` follow `choice`, and leaves the call under the chosen config.
Dispatcher::Plan Dispatcher::adopt(Call &call, device::Backend &backend, Choice choice) {
  Plan plan{choice.config(), choice.mapping};
  {
    std::scoped_lock lock(mutex);
    plan.tuning = &tunings.emplace_back(std::move(choice.result));
  }
  if (call.config() != plan.config) {
    plans.put(planKey(call, backend), plan);
    call.configure(plan.config);
  }
  plan.variant = &variantFor(call, backend, plan.mapping);
  plans.put(planKey(call, backend), plan);
  guesses.put(guessKey(call), plan.config);
  return plan;
}

/// Returns nothing if only pruned configs have programs to run.
std::optional<Dispatcher::Plan> Dispatcher::makePlan(Call &call, const Stream &stream,
                                                     device::Backend &backend) {
  if (!kernel.autotune) {
    Candidate candidate = buildUntuned(call, backend.target, &backend);
    if (candidate.failure)
      throw Error(*candidate.failure);
    Plan plan{.mapping = candidate.mapping, .variant = candidate.variant};
    plans.put(planKey(call, backend), plan);
    return plan;
  }

  std::vector<Call> calls = viableCalls(call);
  if (calls.empty())
    return std::nullopt;
  Choice choice = Tuner(std::move(calls), stream, backend).choose();
  // What stood in during a capture isn't kept, so that the next launch outside one tunes.
  if (!choice.result.whyUntuned.empty() && backend.isCapturing(stream.handle()))
    return Plan{choice.config(), choice.mapping};
  return adopt(call, backend, std::move(choice));
}

void Dispatcher::launch(Call &call, const Stream &stream) {
  if (!configure(call))
    return;
  call.requireValues();
  device::Scope scope(stream.device());
  device::Backend &backend = scope.backend();
  backend.raiseFaults(stream.handle());

  const Plan *found = plans.find(planKey(call, backend));
  if (found)
    totals.memoryHits.fetch_add(1, std::memory_order_relaxed);
  std::optional<Plan> foundOrMade = found ? *found : makePlan(call, stream, backend);
  if (!foundOrMade)
    return;
  const Plan &plan = *foundOrMade;
  if (plan.config != call.config()) {
    call.configure(plan.config);
    if (call.isEmpty())
      return;
  }
  call.requireWritable();
  const Variant &variant = plan.variant ? *plan.variant : variantFor(call, backend, plan.mapping);
  if (plan.tuning != lastTuning.load(std::memory_order_relaxed) && plan.tuning)
    lastTuning = plan.tuning;

  if (LaunchHooks *hooks = call.options.hooks) {
    hooks->decided(plan.config, CompiledKernel(variant));
    hooks->beforeLaunch(plan.config);
  }
  if (stream.device().isCuda()) {
    call.run(variant, stream, /*silent=*/false);
    return;
  }
  Wait wait(call.options.hooks);
  call.run(variant, stream, /*silent=*/false);
  backend.raiseFaults(stream.handle());
}

TuningResult Dispatcher::tune(Call &call, const Stream &stream, const TuneOptions &options) {
  std::vector<Call> calls = viableCalls(call);
  if (calls.empty() || !configure(call))
    throw Error(Error::Kind::Value, kernel.name() + ": an empty grid has nothing to tune");
  call.requireValues();
  device::Scope scope(stream.device());
  Choice choice = Tuner(std::move(calls), stream, scope.backend(), &options).choose();
  if (choice.result.whyUntuned.empty())
    lastTuning = adopt(call, scope.backend(), choice).tuning;
  return choice.result;
}

const Variant &Dispatcher::warmup(Call &call, const Stream &stream) {
  if (!configure(call))
    call.configure(0);
  device::Scope scope(stream.device());
  device::Backend &backend = scope.backend();
  auto follow = [&](int config, Mapping mapping) -> const Variant & {
    call.configure(config);
    return variantFor(call, backend, mapping);
  };
  if (const Plan *plan = plans.find(planKey(call, backend)))
    return follow(plan->config, plan->mapping);

  std::vector<Call> calls = viableCalls(call);
  if (calls.empty())
    calls.push_back(call);
  Tuner tuner(std::move(calls), stream, backend);
  std::optional<Choice> choice = kernel.autotune ? tuner.recall() : std::nullopt;
  if (!choice)
    choice = tuner.fallBack("it has only been warmed up");
  return follow(choice->config(), choice->mapping);
}

} // namespace nereid::runtime
