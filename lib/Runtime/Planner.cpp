#include "Planner.h"

#include "Storing.h"
#include "Tuning/Tuner.h"
#include "nereid/Launch/Compiling.h"
#include "nereid/Launch/Monitoring.h"
#include "nereid/Launch/OnceMap.h"

namespace nereid::runtime {

static Key planKey(const KernelCall &call, const Venue &venue) {
  return call.planKey(venue.backend, venue.multiprocessors());
}

Kernel Planner::makeKernel(InterfacePtr source, std::optional<Autotune> autotune) {
  ResolvedKernel kernel(std::move(source), std::move(autotune));
  if (!kernel.mechanisms.empty())
    compiler::Mechanisms::parse(kernel.mechanisms);
  return asKernel(std::make_shared<Planner>(std::move(kernel)));
}

Kernel Planner::withAutotune(std::optional<Autotune> autotune) const {
  return makeKernel(kernel.source, std::move(autotune));
}

const PackContents *Planner::readCached(std::uint64_t generation) const {
  if (mayCompile())
    return nullptr;
  static auto &known = *new OnceMap<PackContents>;
  return &known.get(std::to_string(generation) + kernel.source->identity(),
                    [&] { return readLaunches(*kernel.source); });
}

static Candidate build(const KernelCall &call, const Venue &venue, const Choice *choice) {
  Wait wait(call.options.hooks);
  Candidate built =
      choice ? buildPreferred(call, venue, choice->ranking) : buildPreferred(call, venue);
  if (built.failure)
    throw Error(*built.failure);
  cacheLaunch(call, venue, *built.variant);
  return built;
}

const Variant &Planner::variantFor(const KernelCall &call, const Venue &venue, const Plan &plan) {
  if (plan.variant && call.suits(*plan.variant))
    return *plan.variant;
  device::Partition partition = venue.backend->partitionOf(venue.stream.handle());
  Key key = planKey(call, venue);
  key.append({reinterpret_cast<std::uintptr_t>(plan.choice), partition.id,
              static_cast<std::uint64_t>(call.residents(partition))});
  // The launches of one plan may differ in whether their strides fit tensor maps.
  for (const Variant *const *found = nullptr; (found = variants.find(key)); key.push_back(0))
    if (call.suits(**found))
      return **found;
  const Variant *variant = build(call, venue, plan.choice).variant;
  variants.put(key, variant);
  return *variant;
}

/// Makes launches like `call` follow `choice`, and leaves the call under the chosen config.
Planner::Plan Planner::adopt(KernelCall &call, const Venue &venue, std::optional<Choice> choice) {
  Plan plan;
  if (choice) {
    std::scoped_lock lock(mutex);
    plan = {choice->config(), &choices.emplace_back(std::move(*choice))};
  }
  if (call.config() != plan.config) {
    plans.put(planKey(call, venue), plan);
    call.configure(plan.config);
  }
  Candidate built = build(call, venue, plan.choice);
  if (!built.mapping.isCluster() && !built.polls() && built.mapping.boxes &&
      venue.backend->partitionOf(venue.stream.handle()).id == 0)
    plan.variant = built.variant;
  plans.put(planKey(call, venue), plan);
  if (kernel.countConfigs() > 1)
    guesses.put(call.guessKey(), plan.config);
  return plan;
}

/// Returns nothing if only pruned configs have programs to run.
std::optional<Planner::Plan> Planner::makePlan(KernelCall &call, const Venue &venue) {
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

const Variant *Planner::resolve(KernelCall &call, const Venue &venue, const Plan *found) {
  if (found)
    totals.memoryHits.fetch_add(1, std::memory_order_relaxed);
  std::optional<Plan> plan = found ? *found : makePlan(call, venue);
  if (plan && plan->config != call.config())
    call.configure(plan->config);
  if (!plan || call.isEmpty())
    return nullptr;
  if (call.hasReadOnly()) {
    Wait wait(call.options.hooks);
    for (int index : traitsOf(call, venue.target).written)
      call.requireWritable(index);
  }
  const Variant &variant = variantFor(call, venue, *plan);
  if (plan->choice && &plan->choice->result != lastTuning.load(std::memory_order_relaxed))
    lastTuning = &plan->choice->result;
  return &variant;
}

void Planner::launch(const Stream &stream, const Grid &grid, std::span<const Argument> arguments,
                     const LaunchOptions &options) {
  KernelCall call(kernel, deviceOf(stream), grid, arguments, options);
  if (!configure(call))
    return;
  if (detail::errandOf(stream).dryRun)
    return launchDry(call, stream);
  call.requireValues();
  device::CurrentDevice current(stream);
  device::Backend &backend = current.backend();
  backend.raiseFaults(stream.handle());
  Venue venue(stream, backend);

  Key key = planKey(call, venue);
  const Plan *found = plans.find(key);
  bool isCollected = collectionOf(stream) != nullptr;
  if (Selection *stored = found || isCollected ? nullptr : &selection();
      stored && !stored->isEmpty()) {
    const Selection *const *lacking = missed.find(key);
    if ((!stored->hasCached() || (lacking && *lacking == stored)) &&
        launchStored(call, stream, backend))
      return;
  }

  const Variant *variant = nullptr;
  try {
    variant = resolve(call, venue, found);
  } catch (const Error &error) {
    if (error.kind() != Error::Kind::File || mayCompile() || selection().isEmpty())
      throw;
    missed.put(key, &selection());
    if (launchStored(call, stream, backend))
      return;
    std::string_view lacking = error.what();
    throw Error(Error::Kind::File, std::string(lacking.substr(0, lacking.rfind("; "))) + ". " +
                                       selection().explainMiss(call, backend));
  }
  if (variant && isCollected)
    collect(call, venue, variant);
  if (variant)
    run(call, *variant, stream);
}

/// Stores what a launch runs, or without a `variant` what it would run untuned.
void Planner::collect(const KernelCall &call, const Venue &venue, const Variant *variant) {
  detail::Collection *collection = collectionOf(venue.stream);
  Key key = planKey(call, venue);
  key.append({collection ? collection->id : 0, storeGeneration(),
              reinterpret_cast<std::uintptr_t>(variant),
              reinterpret_cast<std::uintptr_t>(&*venue.target),
              static_cast<std::uint64_t>(venue.target.level())});
  if (collected.find(key))
    return;
  if (variant) {
    storeWithFallbacks(call, venue, *variant, collection);
  } else if (std::vector<KernelCall> calls = viableCalls(call); !calls.empty()) {
    Candidate first = buildFirstUsable(calls, venue);
    storeWithFallbacks(*first.call, venue, *first.variant, collection);
  }
  collected.put(key, true);
}

void Planner::launchDry(KernelCall &call, const Stream &stream) {
  const detail::DryRun &dry = *detail::errandOf(stream).dryRun;
  if (dry.target) {
    Venue venue(*dry.target);
    venue.stream = stream;
    return collect(call, venue, nullptr);
  }
  device::CurrentDevice current(stream);
  Venue venue(stream, current.backend());
  if (dry.compiles())
    collect(call, venue, nullptr);
  else if (!plans.find(planKey(call, venue)) && !launchStored(call, stream, current.backend()))
    reportMiss(stream, [&] { return selection().explainMiss(call, current.backend()); });
}

TuningResult Planner::tune(KernelCall &call, const Stream &stream, const TuneOptions &options) {
  std::vector<KernelCall> calls = viableCalls(call);
  if (calls.empty() || !configure(call))
    throw Error(Error::Kind::Value, kernel.name() + ": an empty grid has nothing to tune");
  call.requireValues();
  device::CurrentDevice current(stream);
  Venue venue(stream, current.backend());
  Choice choice = Tuner(std::move(calls), venue, &options).choose();
  if (choice.result.whyUntuned.empty()) {
    Plan plan = adopt(call, venue, choice);
    lastTuning = &plan.choice->result;
    if (collectionOf(stream))
      collect(call, venue, &variantFor(call, venue, plan));
  }
  return choice.result;
}

const Variant &Planner::findOrBuild(KernelCall &call, const Venue &venue) {
  if (const Plan *plan = plans.find(planKey(call, venue))) {
    call.configure(plan->config);
    return variantFor(call, venue, *plan);
  }
  if (!collectionOf(venue.stream) && !selection().isEmpty())
    if (const Variant *stored = selection().find(call, venue.stream, *venue.backend).variant)
      return *stored;
  if (!kernel.autotune)
    return *build(call, venue, nullptr).variant;

  std::vector<KernelCall> calls = viableCalls(call);
  if (calls.empty())
    calls.push_back(call);
  Choice choice = Tuner(std::move(calls), venue).recall();
  call.configure(choice.config());
  return *build(call, venue, &choice).variant;
}

const Variant &Planner::warmup(KernelCall &call, const Stream &stream) {
  if (!configure(call))
    call.configure(0);
  device::CurrentDevice current(stream);
  Venue venue(stream, current.backend());
  const Variant &variant = findOrBuild(call, venue);
  if (collectionOf(stream))
    collect(call, venue, &variant);
  return variant;
}

const Variant &Planner::compile(const KernelCall &call, Target target) {
  return *buildFirstUsable(call, Venue(target)).variant;
}

} // namespace nereid::runtime
