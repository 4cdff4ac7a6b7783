// What a launch takes besides its stream and arguments.

#ifndef NEREID_LAUNCH_H
#define NEREID_LAUNCH_H

#include "nereid/Argument.h"
#include "nereid/Tuning.h"

namespace nereid {

class CompiledKernel;

/// The number of programs on each axis: x below 2^31, y and z up to 65535. With a zero, none run.
struct GridSize {
  std::int64_t x = 1, y = 1, z = 1;
};

/// A size, or a function that works it out for a config:
///
///     kernel.launch(stream, {rows, heads}, ...);
///     kernel.launch(stream, [&](const Config &c) { return GridSize{n / c.integer("BLOCK")}; },
///     ...);
class Grid {
public:
  Grid(GridSize size) : fixed(size) {}
  template <std::integral X, std::integral Y = int, std::integral Z = int>
  Grid(X x, Y y = 1, Z z = 1)
      : fixed{static_cast<std::int64_t>(x), static_cast<std::int64_t>(y),
              static_cast<std::int64_t>(z)} {}
  /// `sizeFor` gets an element of the kernel's `autotune()->configs`, or else an empty config.
  template <std::invocable<const Config &> Callable>
  Grid(Callable sizeFor) : callback(std::move(sizeFor)) {}

  GridSize sizeFor(const Config &config) const { return callback ? callback(config) : fixed; }

private:
  GridSize fixed;
  std::function<GridSize(const Config &)> callback;
};

/// How a language binding takes part in one launch. Each function is called on the launching
/// thread, and all but those for waits may throw. `config` indexes `Autotune::configs`, and is 0
/// for a kernel that isn't tuned.
class NEREID_API LaunchHooks {
public:
  virtual ~LaunchHooks();

  /// These surround whatever may take long: compiling, waiting for another thread's compilation or
  /// for trials, and running on the CPU. A cached launch on a GPU calls neither. No other hook,
  /// grid function or allocator is called in between, so Python releases its lock here.
  virtual void beginWait() noexcept {}
  virtual void endWait() noexcept {}

  /// Sets the arguments that follow from the others and from a config, like `@triton.heuristics`.
  /// There is one for each parameter, and the config's are filled in. The grid is computed next.
  virtual void derive(int config, std::span<Argument> arguments) {}
  /// Removes the configs that aren't worth timing, like `prune_configs_by`.
  virtual void prune(std::vector<int> &configs) {}
  virtual void beforeTrial(int config) {}
  virtual void afterTrial(int config) {}
  /// Tells what the launch itself is about to run. It isn't called if the grid is empty.
  virtual void decided(int config, const CompiledKernel &compiled) {}
  /// Precedes each run of the kernel, trials too, like a config's `pre_hook`.
  virtual void beforeLaunch(int config) {}
};

struct LaunchOptions {
  int threads = 0;  ///< Fixes the size of a program's team. It is obeyed, or refused with a reason.
  int numWarps = 0; ///< A hint for the heuristic.
  LaunchHooks *hooks = nullptr;
};

} // namespace nereid

#endif // NEREID_LAUNCH_H
