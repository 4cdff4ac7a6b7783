// What a launch takes besides its stream and arguments.

#ifndef NEREID_LAUNCH_H
#define NEREID_LAUNCH_H

#include "nereid/Argument.h"
#include "nereid/Tuning.h"

namespace nereid {

// Not a part of the API: see Detail.h.
namespace detail {
class LaunchHooks;

/// What the operators and the Python package ask of a launch's mapping.
struct MappingWishes {
  /// With `LaunchOptions::threads`, where not 0: those of the mapping to try first.
  int registers = 0, threadBlockSize = 0;
  bool maySpill = false; ///< Polling programs must all fit, at any cost. Triton's `maxnreg`.
};
} // namespace detail

/// The number of programs on each axis: x below 2^31, y and z up to 65535. With a zero, none run.
struct GridSize {
  std::int64_t x = 1, y = 1, z = 1;
};

/// A size, or a function that works it out for a config:
///
///     kernel.launch(stream, {rows, heads}, ...);
///     auto grid = [&](const Config &c) { return GridSize{n / c.integer("BLOCK")}; };
///     kernel.launch(stream, grid, ...);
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

struct LaunchOptions {
  int threads = 0; ///< Fixes the size of a program's team. It is obeyed, or refused with a reason.
  /// One more team for a tuning to try, of this many warps. A kernel that polls memory gets no
  /// larger one, and for that 0 stands for 4.
  int numWarps = 0;
  detail::LaunchHooks *hooks = nullptr; ///< Not a part of the API.
  /// Lets a product and a sum become one fma, which rounds only once. Triton's `enable_fp_fusion`.
  bool fpFusion = true;
  /// Runs all programs at once, or refuses the launch. Triton's `launch_cooperative_grid`.
  bool cooperative = false;
  /// A hint: a loop of matrix products loads this many steps, less one, ahead. 0 leaves it open.
  int numStages = 0;
  detail::MappingWishes wishes = {}; ///< Not a part of the API.
};

} // namespace nereid

#endif // NEREID_LAUNCH_H
