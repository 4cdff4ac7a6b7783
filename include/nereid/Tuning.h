#ifndef NEREID_TUNING_H
#define NEREID_TUNING_H

#include "nereid/Constant.h"

#include <functional>

namespace nereid {

/// One set of values that the autotuner may give a kernel, like `triton.Config`.
struct NEREID_API Config {
  std::map<std::string, Constant> constants;
  int numWarps = 0;  ///< A team to try beside the compiler's own candidates, or 0.
  int numStages = 0; ///< Likewise, the tiles of each operand that a loop of products has room for.

  /// The integer constant of this name, as a grid needs it. Throws if there is none.
  std::int64_t integer(const std::string &name) const;
};

/// What to tune, like `@triton.autotune`. `Autotune{}` tunes the mapping alone.
///
/// A config is chosen once for each device model, set of tensors' dtypes and value of the arguments
/// in `key`. Trials write to memory of their own, never to the caller's.
struct Autotune {
  std::vector<Config> configs;
  std::vector<std::string> key;
  std::vector<std::string> resetToZero; ///< Tensors that each trial finds zeroed.
};

/// One config under one mapping.
struct Trial {
  int config = 0;      ///< An index into `Autotune::configs`.
  int threads = 0;     ///< The size of a program's team. It has `threads / 32.0` warps.
  std::string mapping; ///< For people: "4 threads, 32 programs a thread block".
  int registers = 0;   ///< For each thread. 0 on the CPU.
  int sharedBytes = 0;
  double microseconds = 0; ///< 0 if it wasn't timed.
  std::string failure;     ///< Why it was skipped, or empty.
};

struct TuningResult {
  std::vector<Trial> trials;
  int best = 0;            ///< An index into `trials`.
  bool fromCache = false;  ///< An earlier tuning made this choice, maybe in another process.
  std::string whyUntuned;  ///< If not empty, tuning wasn't safe and `best` is the heuristic's.
  double milliseconds = 0; ///< How long the tuning took when it ran, with compilation.
};

struct TuningProgress {
  enum class Phase { Compiling, Timing };
  Phase phase = Phase::Compiling;
  int done = 0, total = 0;
};

struct TuneOptions {
  bool fresh = false; ///< Time the candidates even if a choice is remembered.
  std::function<void(const TuningProgress &)> progress; ///< Called on the caller's thread.
};

} // namespace nereid

#endif // NEREID_TUNING_H
