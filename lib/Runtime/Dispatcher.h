// From a launch's arguments to the code that it runs.
//
// A launch packs its specialization, tuning keys and grid bucket into a key, and finds the `Plan`
// for it. A miss takes the slow way, through the tuner and the caches, and leaves a plan behind.
//
// With several configs there is a circle: the key depends on the grid and on derived arguments,
// and those depend on the config that the key is to choose. So a launch first guesses its config
// from the caller's own arguments, and builds the key under that. Should the plan name another
// config, it binds the arguments again.
//
// A cluster or a grid of polling programs may fit one stream or size and not the next. Their plans
// hold no code, and a second lookup finds it.

#ifndef NEREID_RUNTIME_DISPATCHER_H
#define NEREID_RUNTIME_DISPATCHER_H

#include "Candidates.h"

namespace nereid::runtime {

/// What the copies of a `Kernel` share.
class Dispatcher {
public:
  explicit Dispatcher(ResolvedKernel definition) : kernel(std::move(definition)) {}

  /// A new kernel, with a dispatcher of its own.
  static Kernel makeKernel(SourcePtr source, std::optional<Autotune> autotune);
  static const Dispatcher &of(const Kernel &kernel) { return *kernel.dispatcher; }

  void launch(KernelCall &call, const Stream &stream);
  TuningResult tune(KernelCall &call, const Stream &stream, const TuneOptions &options);
  const Variant &warmup(KernelCall &call, const Stream &stream);

  const ResolvedKernel kernel;
  std::atomic<const TuningResult *> lastTuning = nullptr;

private:
  struct Plan {
    int config = 0;
    const Choice *choice = nullptr; ///< Null if it isn't tuned.
    /// Null if the key was built under another config, or if there must be a second lookup.
    const Variant *variant = nullptr;

    bool operator==(const Plan &) const = default;
  };

  bool configure(KernelCall &call) const;
  std::optional<Plan> makePlan(KernelCall &call, const Venue &venue);
  Plan adopt(KernelCall &call, const Venue &venue, std::optional<Choice> choice);
  const Variant &variantFor(const KernelCall &call, const Venue &venue, const Plan &plan);

  KeyTable<int> guesses;
  KeyTable<Plan> plans;
  KeyTable<const Variant *> variants;

  std::mutex mutex;
  std::deque<Choice> choices;
};

} // namespace nereid::runtime

#endif // NEREID_RUNTIME_DISPATCHER_H
