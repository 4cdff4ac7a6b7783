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
//
// Without a plan, a loaded pack comes before the compiler. Where a miss of the cache is an error,
// the cache's other variants come after the launch's own.

#ifndef NEREID_RUNTIME_PLANNER_H
#define NEREID_RUNTIME_PLANNER_H

#include "Candidates.h"
#include "nereid/Launch/Dispatcher.h"

namespace nereid::runtime {

class Planner : public Dispatcher {
public:
  using Dispatcher::Dispatcher;

  /// A new kernel, with a planner of its own.
  static Kernel makeKernel(InterfacePtr source, std::optional<Autotune> autotune);

  Kernel withAutotune(std::optional<Autotune> autotune) const override;
  void launch(const Stream &stream, const Grid &grid, std::span<const Argument> arguments,
              const LaunchOptions &options) override;
  TuningResult tune(KernelCall &call, const Stream &stream, const TuneOptions &options) override;
  const Variant &warmup(KernelCall &call, const Stream &stream) override;
  const Variant &compile(const KernelCall &call, Target target) override;

private:
  struct Plan {
    int config = 0;
    const Choice *choice = nullptr; ///< Null if it isn't tuned.
    /// Null if the key was built under another config, or if there must be a second lookup.
    const Variant *variant = nullptr;

    bool operator==(const Plan &) const = default;
  };

  const PackContents *readCached(std::uint64_t generation) const override;
  void launchDry(KernelCall &call, const Stream &stream);
  /// Null if nothing is to run.
  const Variant *resolve(KernelCall &call, const Venue &venue, const Plan *found);
  const Variant &findOrBuild(KernelCall &call, const Venue &venue);
  void collect(const KernelCall &call, const Venue &venue, const Variant *variant);
  std::optional<Plan> makePlan(KernelCall &call, const Venue &venue);
  Plan adopt(KernelCall &call, const Venue &venue, std::optional<Choice> choice);
  const Variant &variantFor(const KernelCall &call, const Venue &venue, const Plan &plan);

  KeyTable<Plan> plans;
  KeyTable<const Variant *> variants;
  KeyTable<const Selection *> missed; ///< What the cache lacked, when that was its selection.
  KeyTable<bool> collected;

  std::mutex mutex;
  std::deque<Choice> choices;
};

} // namespace nereid::runtime

#endif // NEREID_RUNTIME_PLANNER_H
