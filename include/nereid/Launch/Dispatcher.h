#ifndef NEREID_LAUNCH_DISPATCHER_H
#define NEREID_LAUNCH_DISPATCHER_H

#include "nereid/Launch/Selection.h"
#include "nereid/Support/FunctionRef.h"

namespace nereid::runtime {

/// What the copies of a `Kernel` share. This one launches stored variants alone. `Planner` adds the
/// compiler and the tuner.
class Dispatcher {
public:
  explicit Dispatcher(ResolvedKernel definition) : kernel(std::move(definition)) {}
  virtual ~Dispatcher() = default;

  /// `stored` belongs to a loaded pack.
  static Kernel fromPack(const StoredKernel &stored, std::optional<Autotune> autotune);
  static Kernel asKernel(std::shared_ptr<Dispatcher> dispatcher) {
    return Kernel(std::move(dispatcher));
  }
  static Dispatcher &of(const Kernel &kernel) { return *kernel.dispatcher; }

  virtual Kernel withAutotune(std::optional<Autotune> autotune) const;
  virtual void launch(const Stream &stream, const Grid &grid, std::span<const Argument> arguments,
                      const LaunchOptions &options);
  virtual TuningResult tune(KernelCall &call, const Stream &stream, const TuneOptions &options);
  virtual const Variant &warmup(KernelCall &call, const Stream &stream);
  virtual const Variant &compile(const KernelCall &call, Target target);

  const ResolvedKernel kernel;
  std::atomic<const TuningResult *> lastTuning = nullptr;

protected:
  /// Binds the call under the config that it will most likely use. Returns whether anything runs.
  bool configure(KernelCall &call) const;
  void run(const KernelCall &call, const Variant &variant, const Stream &stream) const;

  Selection &selection();
  /// Null, or variants from the cache on disk that live as long as the process.
  virtual const PackContents *readCached(std::uint64_t generation) const { return nullptr; }
  /// Returns false if no stored variant is valid. A dry run only looks for one.
  bool launchStored(KernelCall &call, const Stream &stream, device::Backend &backend);

  KeyTable<int> guesses;

private:
  [[noreturn]] void refuseToCompile(const char *action) const;

  std::atomic<Selection *> latest = nullptr;
  std::mutex selectionMutex;
  std::deque<Selection> selections;
};

/// Where a launch's tensors must be, unless its stream only stands for a target.
inline std::optional<Device> deviceOf(const Stream &stream) {
  const detail::DryRun *dry = detail::errandOf(stream).dryRun;
  return dry && dry->target ? std::nullopt : std::optional(stream.device());
}

/// Throws the cause of a miss, unless the stream's dry run only looks.
void reportMiss(const Stream &stream, FunctionRef<std::string()> cause);

} // namespace nereid::runtime

#endif // NEREID_LAUNCH_DISPATCHER_H
