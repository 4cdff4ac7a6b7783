#ifndef NEREID_LAUNCH_KERNELCALL_H
#define NEREID_LAUNCH_KERNELCALL_H

#include "nereid/Launch/KeyTable.h"
#include "nereid/Launch/ResolvedKernel.h"
#include "nereid/Launch/Variant.h"

namespace nereid::runtime {

using detail::LaunchHooks;

/// Tells a launch's hooks that it may block for as long as this lives. These must not nest.
class Wait {
public:
  explicit Wait(LaunchHooks *hooks) : hooks(hooks) {
    if (hooks)
      hooks->beginWait();
  }
  Wait(const Wait &) = delete;
  Wait &operator=(const Wait &) = delete;
  ~Wait() {
    if (hooks)
      hooks->endWait();
  }

private:
  LaunchHooks *hooks;
};

/// A launch's arguments, bound to a kernel's parameters under one config. It lives on the stack,
/// and allocates only in the functions that return a container.
///
/// For `def scale(x, n, factor, BLOCK: tl.constexpr)`, the arguments `(tensor, 4096, 0.5, 1024)`
/// bind as:
///
///     x        pointer to f32, divisible by 16     slot: the address
///     n        i32, divisible by 16                slot: 4096
///     factor   f32                                 slot: the bits of 0.5f
///     BLOCK    the constant 1024
///
/// The middle column is the specialization. A `Signature` spells it out for the compiler, and a
/// `Key` packs it into words for a lookup.
class KernelCall {
public:
  /// Tensors must be on `device`, if there is one.
  KernelCall(const ResolvedKernel &kernel, std::optional<Device> device, const Grid &grid,
             std::span<const Argument> given, const LaunchOptions &options);

  /// Adds the config's values, defaults and derived arguments, checks them all, and works out the
  /// grid. This comes before anything below but `guessKey`.
  void configure(int index);

  int config() const { return configIndex; }
  bool isEmpty() const { return size.x == 0 || size.y == 0 || size.z == 0; }
  std::int64_t programs() const { return size.x * size.y * size.z; }

  /// In the order of a `Signature`: one for each parameter, and then the elements of tuples.
  std::span<const Argument> arguments() const { return bound; }
  /// The rule and the name of the parameter that one of those is, or is a part of.
  const ResolvedKernel::Rule &rule(std::size_t index) const { return kernel.rules[ownerOf(index)]; }
  const std::string &nameOf(std::size_t index) const {
    return kernel.parameters[ownerOf(index)].name;
  }
  Signature signature() const;
  /// The same call, of which only those `facts` are known that this signature of it has.
  KernelCall knowing(const Signature &facts) const;
  /// The same call, with each access checked against its argument's extent.
  KernelCall withBoundsChecks() const;
  /// Grids share a mapping if their programs, on all axes and on x, round up to the same numbers.
  struct Buckets {
    std::int64_t all, x;
  };
  Buckets buckets(int multiprocessors) const;
  /// The thread blocks that each multiprocessor needs for all programs to run at once. All counts
  /// that no GPU has room for give the same number.
  int residents(device::Partition partition) const;
  /// Triton's: that of the launch, else of the config, else 4.
  int numWarps() const;
  /// The size of the team, if the kernel leaves the compiler no choice.
  int namedTeam() const;
  /// Of an integer, up to a line of the L2. It guides the mapping of products, and no code assumes
  /// it.
  int lineDivisorOf(std::size_t index) const { return bindings[index].lineDivisor; }
  ArgumentType::Kind kindOf(std::size_t index) const { return bindings[index].kind; }
  std::size_t ownerOf(std::size_t index) const {
    return index < kernel.rules.size() ? index : owners[index - kernel.rules.size()];
  }
  /// Whether the caller has passed it, and not a default, a config or a heuristic.
  bool isGiven(std::size_t index) const {
    return ownerOf(index) < given.size() && given[ownerOf(index)].kind() != Argument::Kind::Omitted;
  }

  /// The caller's constexprs and tuning keys, before any config is known.
  Key guessKey() const;
  /// The specialization, and all else that a choice of config and mapping depends on. `place`
  /// stands for the backend or the target.
  Key planKey(const void *place, int multiprocessors) const;
  /// The bits of the scalars in the tuning's key.
  std::vector<std::int64_t> tuningKey() const;
  /// Adds two words. A tensor counts by its dtype alone, as in Triton's tuning keys.
  static void describeValue(const Argument &argument, Key &key);

  /// Throws if an argument is only a stand-in.
  void requireValues() const;
  bool hasReadOnly() const;
  /// Throws if this argument is read-only.
  void requireWritable(std::size_t index) const;
  /// For each argument, the bytes from it to the memory that stands in for it, if any does.
  using Shifts = std::span<const std::optional<std::uintptr_t>>;

  /// Passes a number as this type, which has room for it.
  void convert(std::size_t index, DType dtype);
  /// Whether this call's strides fit the variant's tensor maps.
  bool suits(const Variant &variant) const;
  /// Launches a variant of this call's signature. With `shifts`, `withBoundsChecks` concerns only
  /// the arguments that have one.
  void run(const Variant &variant, const Stream &stream, device::Manner manner = {},
           Shifts shifts = {}) const;

  /// Throws an error about a parameter: "scale: argument 'n' " and the cause.
  [[noreturn]] void refuse(Error::Kind kind, std::size_t index, const std::string &cause) const;

  const ResolvedKernel &kernel;
  const LaunchOptions &requested;
  LaunchOptions options; ///< Those, and the config's.
  bool isReproducible;
  bool isPruned; ///< A binding's hooks may rule out some of its configs.

private:
  struct Binding {
    std::uint64_t slot = 0;
    ArgumentType::Kind kind = ArgumentType::Kind::Constant;
    DType dtype = DType::Bool;
    std::uint8_t divisor = 1;
    std::uint8_t lineDivisor = 0;
    bool equalsOne = false;
    int group = 0; ///< As in `ArgumentType`.
  };

  void applyHeuristics();
  Binding bind(std::size_t index) const;
  Binding bindPointer(std::size_t index) const;
  Binding bindNumber(std::size_t index) const;
  void checkRequirements() const;
  void groupOverlapping();
  void checkGrid() const;
  /// The artifact's parameters, but for its maps.
  InlineVector<std::uint64_t, 128> fillSlots(const Artifact &artifact, Shifts shifts) const;

  std::optional<Device> device;
  const Grid &grid;
  std::span<const Argument> given;

  int configIndex = 0;
  GridSize size;
  InlineVector<Argument, 64> bound;
  InlineVector<Binding, 64> bindings;
  InlineVector<std::size_t, 32> owners; ///< The parameter of each element of a tuple.
  bool checksBounds;
};

/// The call under each config that its hooks keep and that has programs to run.
std::vector<KernelCall> viableCalls(const KernelCall &call);

} // namespace nereid::runtime

#endif // NEREID_LAUNCH_KERNELCALL_H
