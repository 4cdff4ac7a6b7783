#ifndef NEREID_KERNEL_H
#define NEREID_KERNEL_H

#include "nereid/Launch.h"
#include "nereid/Stream.h"

#include <optional>

namespace nereid {

namespace runtime {
class Dispatcher;
struct Variant;
} // namespace runtime

struct Parameter {
  std::string name;
  bool isConstexpr = false;
  std::optional<Constant> defaultValue;
};

struct NamedArgument {
  std::string_view name;
  Argument value;
};

/// A kernel, compiled for one specialization, mapping and target.
class NEREID_API CompiledKernel {
public:
  enum class Level { Block, Layout, Thread, LLVM, PTX };

  /// The kernel as text. It is compiled again up to that level. The host has no PTX.
  std::string text(Level level) const;
  /// The cubin or the host's object file. Empty if no GPU has assembled the PTX.
  std::string binary() const;

  /// Its name in a profiler: the kernel's, which `text` and `binary` have, and then a label.
  std::string name() const;

  int threads() const;         ///< The size of a program's team.
  std::string mapping() const; ///< For people: "2048 threads, cluster of 8".
  int sharedBytes() const;     ///< For each thread block.
  int registers() const;       ///< For each thread. 0 unless it is loaded on a GPU.
  int spilledBytes() const;    ///< Each thread's local memory. 0 unless it is loaded on a GPU.

private:
  friend class Kernel;
  friend class runtime::Dispatcher;
  explicit CompiledKernel(const runtime::Variant &variant) : variant(&variant) {}

  const runtime::Variant *variant; ///< It lives as long as the process.
};

/// A block program. Launching it specializes, compiles, tunes and caches it as needed.
///
/// Arguments are in the order of `parameters()`. Those at the end may be left out, and any other
/// one may be `Argument()`, if a default, the autotuner's config or `@heuristics` gives its value.
///
/// Copies share their state, and any thread may use them. A kernel may be dropped while a stream
/// or a CUDA graph still holds a launch of it.
class NEREID_API Kernel {
public:
  /// The same kernel, tuned in this way instead, or not at all.
  Kernel withAutotune(std::optional<Autotune> autotune) const;

  const std::string &name() const;
  std::span<const Parameter> parameters() const;
  /// Null if the kernel isn't tuned. It has at least one config, which may be empty.
  const Autotune *autotune() const;

  void launch(const Stream &stream, const Grid &grid, std::span<const Argument> arguments,
              const LaunchOptions &options = {}) const;

  template <typename... Arguments>
    requires(std::convertible_to<const Arguments &, Argument> && ...)
  void launch(const Stream &stream, const Grid &grid, const Arguments &...arguments) const {
    launch(stream, grid, LaunchOptions(), arguments...);
  }

  template <typename... Arguments>
    requires(std::convertible_to<const Arguments &, Argument> && ...)
  void launch(const Stream &stream, const Grid &grid, const LaunchOptions &options,
              const Arguments &...arguments) const {
    const std::array<Argument, sizeof...(Arguments)> all{Argument(arguments)...};
    launch(stream, grid, std::span<const Argument>(all), options);
  }

  /// With arguments by name, in any order: `launchNamed(stream, {rows}, {{"x", x}, {"n", n}})`.
  void launchNamed(const Stream &stream, const Grid &grid,
                   std::initializer_list<NamedArgument> arguments,
                   const LaunchOptions &options = {}) const;
  /// The same arguments in the order of `parameters()`, for any function here.
  std::vector<Argument> arrange(std::span<const NamedArgument> arguments) const;

  /// Tunes for this launch without making it, even if the kernel has no `autotune()`. Later
  /// launches like it use the choice.
  TuningResult tune(const Stream &stream, const Grid &grid, std::span<const Argument> arguments,
                    const LaunchOptions &options = {}, const TuneOptions &tuneOptions = {}) const;
  /// The choice that the latest tuned launch used, or null. It lives as long as the kernel.
  const TuningResult *lastTuning() const;

  /// Compiles and loads what this launch would run, and runs nothing. If it isn't tuned yet, that
  /// is the first config under the heuristic's mapping.
  CompiledKernel warmup(const Stream &stream, const Grid &grid, std::span<const Argument> arguments,
                        const LaunchOptions &options = {}) const;
  /// Compiles for a target such as "sm_90", "host" or "host-sm_90", and needs no GPU. A
  /// tuned kernel takes what the arguments leave out from its first config.
  CompiledKernel compile(std::string_view target, std::span<const Argument> arguments,
                         const LaunchOptions &options = {}, GridSize grid = {1 << 20}) const;

private:
  friend class runtime::Dispatcher;
  explicit Kernel(std::shared_ptr<runtime::Dispatcher> dispatcher)
      : dispatcher(std::move(dispatcher)) {}

  std::shared_ptr<runtime::Dispatcher> dispatcher;
};

} // namespace nereid

#endif // NEREID_KERNEL_H
