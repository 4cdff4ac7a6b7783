#ifndef NEREID_PYTHON_PYTHONCALL_H
#define NEREID_PYTHON_PYTHONCALL_H

#include "Arguments.h"
#include "Launcher.h"
#include "nereid/Detail.h"
#include "nereid/Error.h"

#include <memory_resource>

namespace nereid::python {

/// One `kernel[grid](...)`: binds Python's values to the parameters, and answers the runtime when
/// it needs Python, for a callable grid, a heuristic or a hook.
class PythonCall : private detail::LaunchHooks {
public:
  /// Takes a vectorcall's arguments, with the grid first. They must outlive it.
  PythonCall(const Launcher &launcher, PyObject *const *values, std::size_t count, PyObject *names);

  /// Takes the options that `model` was launched with, and a stream's handle unless that is None.
  void imitate(const Compiled &model, nb::handle stream);

  /// Returns the `CompiledKernel` that ran, or None for an empty grid.
  nb::object launch();
  nb::object warmup();
  nb::object compile(std::string_view target);
  TuningResult tune();

private:
  void bind(std::size_t parameter, nb::handle value);
  Argument convert(std::size_t parameter, nb::handle value);
  void setOption(LaunchOptions &into, const Launcher::Keyword &keyword, nb::handle value) const;
  [[noreturn]] void fail(Error::Kind kind, const std::string &message) const;

  Grid makeGrid();
  GridSize toGridSize(nb::handle sizes) const;
  /// What the call itself passed, by name.
  nb::dict givenValues() const;
  /// Every parameter's value under a config, as the user's functions receive them.
  nb::handle valuesFor(int config);

  nb::object describe(const CompiledKernel &compiled, int config, bool isForGpu);
  /// Tells the owner of `result`, and returns what is to be called after the launch, or None.
  nb::object report(nb::handle result, int config, nb::handle stream);

  /// A hook may work on the tensors, each on its own framework's stream.
  template <typename... Values>
  nb::object runHook(const char *name, Values... values);
  /// Returns whether the config has a `pre_hook`.
  bool runConfigHook(int config);
  /// A config's `pre_hook` may change the descriptors, whose block shapes are compiled in. So with
  /// descriptors it runs before the kernel is chosen, and they are read again.
  void followConfigHook(int config, std::span<Argument> derived);

  void beginWait() noexcept override { waitingThread = PyEval_SaveThread(); }
  void endWait() noexcept override { relock(waitingThread); }
  void derive(int config, std::span<Argument> derived) override;
  void adjust(int config, LaunchOptions &adjusted) override;
  void prune(std::vector<int> &configs) override;
  bool prunes() override;
  void beforeTrial(int config) override;
  void afterTrial(int config) override;
  bool inspectsTrials() override;
  void decided(int config, const CompiledKernel &compiled) override;
  void beforeLaunch(int config) override;

  const Launcher &launcher;
  nb::handle grid;
  std::size_t positionalCount;
  LaunchOptions options;
  ArgumentReader reader;

  /// Room for the two vectors, so that a usual call allocates nothing.
  alignas(Argument) std::byte storage[64 * (sizeof(Argument) + sizeof(nb::handle))];
  std::pmr::monotonic_buffer_resource arena{storage, sizeof storage};
  std::pmr::vector<Argument> arguments = std::pmr::vector<Argument>(&arena);
  std::pmr::vector<nb::handle> given = std::pmr::vector<nb::handle>(&arena);

  std::map<int, nb::object> valuesByConfig, derivedByConfig;
  PyThreadState *waitingThread = nullptr; ///< Null until the first wait.
  bool hadTrials = false;
  /// The options under the config that `adjust` saw last.
  std::optional<std::pair<int, LaunchOptions>> latest;
  std::optional<Stream> givenStream;
  /// The config whose `pre_hook` ran last, unless a kernel has run since.
  std::optional<int> preparedConfig;
  nb::object launched = nb::none(), afterLaunch = nb::none();
};

} // namespace nereid::python

#endif // NEREID_PYTHON_PYTHONCALL_H
