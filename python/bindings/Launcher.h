#ifndef NEREID_PYTHON_LAUNCHER_H
#define NEREID_PYTHON_LAUNCHER_H

#include "Guards.h"
#include "nereid/Kernel.h"

namespace nereid::python {

/// What a launch returns: the code, and what it takes to launch that again.
struct Compiled : CompiledKernel {
  LaunchOptions options; ///< With those of the config and the heuristics, and without hooks.
  bool isForGpu = false;
};

/// Makes Python's `CompiledKernel`, which remembers the `KernelInterface` that it came from.
nb::object wrap(const Compiled &compiled, nb::handle owner);

/// A kernel for one state of its captures, with all that a call needs worked out beforehand.
/// `kernel[grid]` is its `launch`, bound to the grid.
struct Launcher {
  /// What a keyword means. It can be both a parameter and an option, as `num_warps` can.
  struct Keyword {
    enum class Option : std::uint8_t {
      None,
      Threads,
      NumWarps,
      NumStages,
      Fusion,
      Cooperative,
      MaxRegisters,
      AssemblerFlags,
      Override,
      Ignored,
    };
    nb::object name;
    int parameter = -1;
    Option option = Option::None;
    nb::handle fallback; ///< The parameter's default, unless a config may give its value.
  };

  Launcher(Kernel kernel, nb::object guards, nb::object owner, nb::object hooks, nb::dict defaults,
           nb::list configs, nb::list ignoredOptions);

  /// Throws an `Error` that names an unknown keyword.
  const Keyword &keyword(nb::handle name) const;

  int traverse(visitproc visit, void *arg) const;
  void clear() { guards = owner = hooks = defaults = configs = {}; }

  /// Whether the owners' `_report` gets cached launches too. Python's lock guards it.
  static inline bool reportsAll = false;

  Kernel kernel;
  bool fuses = true;             ///< False if the environment turns `enable_fp_fusion` off.
  std::vector<Keyword> keywords; ///< The parameters come first, in order.
  /// For each config, the options that it sets. Their values belong to `configs`.
  std::vector<std::vector<std::pair<const Keyword *, nb::handle>>> optionsByConfig;
  nb::object guards;
  nb::object owner;    ///< The `KernelInterface`, which makes a new launcher if the guards fail.
  nb::object hooks;    ///< A `Hooks` if tuning runs any of the user's Python code, or else None.
  nb::object defaults; ///< A dict of the parameters' defaults.
  nb::object configs;  ///< A list with each config's values as a dict. It is empty if untuned.
};

} // namespace nereid::python

#endif // NEREID_PYTHON_LAUNCHER_H
