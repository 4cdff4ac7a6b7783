#include "nereid/Launch/Dispatcher.h"

#include "nereid/Launch/Monitoring.h"

namespace nereid::runtime {

Kernel Dispatcher::fromPack(const StoredKernel &stored, std::optional<Autotune> autotune) {
  InterfacePtr unowned(InterfacePtr(), &stored);
  return asKernel(std::make_shared<Dispatcher>(ResolvedKernel(unowned, std::move(autotune))));
}

Kernel Dispatcher::withAutotune(std::optional<Autotune> autotune) const {
  return asKernel(std::make_shared<Dispatcher>(ResolvedKernel(kernel.source, std::move(autotune))));
}

bool Dispatcher::configure(KernelCall &call) const {
  if (kernel.countConfigs() == 1) {
    call.configure(0);
    return !call.isEmpty();
  }
  if (const int *guess = guesses.find(call.guessKey())) {
    call.configure(*guess);
    if (!call.isEmpty())
      return true;
  }
  std::vector<KernelCall> calls = viableCalls(call);
  if (!calls.empty())
    call.configure(calls.front().config());
  return !calls.empty();
}

void Dispatcher::run(const KernelCall &call, const Variant &variant, const Stream &stream) const {
  if (LaunchHooks *hooks = call.options.hooks) {
    hooks->decided(call.config(), CompiledKernel(variant));
    hooks->beforeLaunch(call.config());
  }
  if (stream.device().isCuda()) {
    call.run(variant, stream);
    return;
  }
  Wait wait(call.options.hooks);
  call.run(variant, stream);
  variant.backend->raiseFaults(stream.handle());
}

Selection &Dispatcher::selection() {
  std::uint64_t generation = storeGeneration();
  if (Selection *current = latest; current && current->generation == generation)
    return *current;
  std::scoped_lock lock(selectionMutex);
  if (!latest || latest.load()->generation < generation)
    latest = &selections.emplace_back(kernel, generation, readCached(generation));
  return *latest;
}

bool Dispatcher::launchStored(KernelCall &call, const Stream &stream, device::Backend &backend) {
  Selection::Match match = selection().find(call, stream, backend);
  if (!match.variant || detail::errandOf(stream).dryRun)
    return match.variant != nullptr;
  for (int index : match.stored->written)
    call.requireWritable(index);
  if (detail::Collection *collection = detail::errandOf(stream).collection) {
    StoredKernel used(*match.kernel, kernel.autotune);
    used.variants.push_back(*match.stored);
    collection->add(std::move(used));
  }
  totals.memoryHits.fetch_add(1, std::memory_order_relaxed);
  run(call, *match.variant, stream);
  return true;
}

void reportMiss(const Stream &stream, FunctionRef<std::string()> cause) {
  detail::DryRun *dry = detail::errandOf(stream).dryRun;
  if (!dry || dry->purpose != detail::DryRun::Purpose::Look)
    throw Error(Error::Kind::File, cause());
  dry->missed = true;
}

void Dispatcher::launch(const Stream &stream, const Grid &grid, std::span<const Argument> arguments,
                        const LaunchOptions &options) {
  const detail::DryRun *dry = detail::errandOf(stream).dryRun;
  if (dry && dry->target)
    refuseToCompile("compiled for a target");
  KernelCall call(kernel, stream.device(), grid, arguments, options);
  if (!configure(call))
    return;
  call.requireValues();
  device::CurrentDevice current(stream);
  device::Backend &backend = current.backend();
  if (!dry)
    backend.raiseFaults(stream.handle());
  if (!launchStored(call, stream, backend))
    reportMiss(stream, [&] { return selection().explainMiss(call, backend); });
}

const Variant &Dispatcher::warmup(KernelCall &call, const Stream &stream) {
  if (!configure(call))
    call.configure(0);
  device::CurrentDevice current(stream);
  if (const Variant *variant = selection().find(call, stream, current.backend()).variant)
    return *variant;
  throw Error(Error::Kind::File, selection().explainMiss(call, current.backend()));
}

void Dispatcher::refuseToCompile(const char *action) const {
  throw Error(Error::Kind::Value, kernel.name() + " comes from a pack, so it can't be " + action +
                                      ": that takes its source and the compiler");
}

TuningResult Dispatcher::tune(KernelCall &, const Stream &, const TuneOptions &) {
  refuseToCompile("tuned");
}

const Variant &Dispatcher::compile(const KernelCall &, Target) { refuseToCompile("compiled"); }

} // namespace nereid::runtime
