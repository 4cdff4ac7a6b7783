// What Nereid's own Python package and programs need beyond the API.
//
// Nothing in the namespace `nereid::detail`, here or in another header, is a part of the API, and
// neither is what a class inherits from there. Any release may change or remove it.

#ifndef NEREID_DETAIL_H
#define NEREID_DETAIL_H

#include "nereid/Kernel.h"

#include <charconv>

namespace nereid::detail {

/// One `def`, cut out of its file by a language binding, with the values of the names it uses.
struct Function {
  std::string source; ///< From the first decorator or the `def`; may be indented.
  std::string file;
  int firstLine = 1;
  /// Within the body, the function's own name means the function unless it is listed here.
  std::map<std::string, Constant> captures;
};

/// The options of `@triton.jit`, as lists of parameters.
struct JitOptions {
  std::vector<std::string> doNotSpecialize;
  std::vector<std::string> doNotSpecializeOnAlignment;
};

NEREID_API Kernel makeKernel(std::shared_ptr<const Function> function,
                             const JitOptions &options = {});

/// An argument that the kernel gets as a tuple. The elements must outlive the launch.
inline Argument tupleArgument(std::span<const Argument> elements) {
  return Argument(Payload(Payload::Kind::Tuple, reinterpret_cast<std::uintptr_t>(elements.data()),
                          DType::Bool, {}, Device::cpu(), elements.size()));
}

/// An argument that is a constexpr whatever its parameter says, as an element of a tuple may be.
NEREID_API Argument constexprArgument(const Constant &constant);

/// Whether this is host memory that GPUs reach at the same address. It is cheap, and false in a
/// process that hasn't initialized CUDA, which it never does.
NEREID_API bool isPinned(const void *address);

/// Sets what a compilation, a tuning or a launch on the CPU calls a few times a second, on the
/// thread that began it and maybe within a wait. If that throws, the work ends early with its
/// exception.
NEREID_API void setInterruptCheck(void (*check)());

/// Throws a fault of any stream of this device, all of whose work has ended.
NEREID_API void raiseAnyFault(Device device);

/// The addresses among `arguments`, and in their tuples and descriptors, that this launch of an
/// untuned kernel may write through. Nothing if it may write anywhere. No memory is touched.
NEREID_API std::optional<std::vector<std::uintptr_t>>
writtenAddresses(const Kernel &kernel, Device device, std::span<const Argument> arguments,
                 const LaunchOptions &options);

/// Tells constants apart, in any process. That of a function covers all that it captures.
NEREID_API std::string fingerprint(const Constant &constant);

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
  /// Follows `derive`, and changes the options that a config or a heuristic sets.
  virtual void adjust(int config, LaunchOptions &options) {}

  /// Removes the configs that aren't worth timing, like `prune_configs_by`.
  virtual void prune(std::vector<int> &configs) {}
  /// Whether that may remove any.
  virtual bool prunes() { return false; }
  virtual void beforeTrial(int config) {}
  virtual void afterTrial(int config) {}
  /// Whether `afterTrial` must find the trial's results in the caller's tensors.
  virtual bool inspectsTrials() { return false; }
  /// Tells what the launch itself is about to run. It isn't called if the grid is empty.
  virtual void decided(int config, const CompiledKernel &compiled) {}
  /// Precedes each run of the kernel, trials too, like a config's `pre_hook`.
  virtual void beforeLaunch(int config) {}
};

/// What one generation of GPUs has, or the CPU. lib/Support/Target.cpp has the table.
struct Architecture {
  std::string_view name; ///< "sm_90", or "host".
  /// A GPU's compute capability, such as 90, by which drivers and Triton name it. Nothing is
  /// decided by it: ask for a feature.
  std::optional<int> capability;
  int ptxVersion = 0; ///< 81 is PTX 8.1.

  int multiprocessors = 0;      ///< Of a typical GPU, for compiling without one.
  int registers = 1 << 16;      ///< Of a multiprocessor.
  int residentThreads = 0;      ///< The most that a multiprocessor holds.
  int residentThreadBlocks = 0; ///< Likewise.
  int sharedBytes = 0;          ///< Of a thread block, with the opt-in.
  int clusterSize = 1;          ///< The most thread blocks in a cluster.
  int parameterBytes = 32764;

  bool limitsMagnitudes = false; ///< One instruction limits a float's size and keeps its sign.
  bool convertsFloat8 = false;   ///< One instruction converts to or from 8-bit floats.
  bool computesBF16 = false;     ///< It adds and multiplies bf16, atomically too.
  bool addsVectors = false;      ///< One atomic adds up to 16 bytes of floats.
  bool overlapsLaunches = false; ///< A launch can begin while the one ahead of it ends.
  bool storesMatrices = false;   ///< It has `stmatrix`.
  bool copiesBoxes = false;      ///< One instruction copies a box of a tensor to a tile: TMA.
  bool hasWarpgroups = false;    ///< It has `wgmma`, in code that runs on this generation alone.

  int largestTeam() const { return 1024 * clusterSize; }
  bool isGpu() const { return capability.has_value(); }
};

/// The GPUs from the oldest on, and then the CPU.
NEREID_API std::span<const Architecture> architectures();
/// For the CPU that is the GPU which it emulates, if any.
NEREID_API const Architecture &architectureOf(Device device);

/// The number that `text` spells, all of it.
template <typename Number>
std::optional<Number> parseNumber(std::string_view text, auto... base) {
  Number number{};
  auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  if (status != std::errc() || end != text.data() + text.size())
    return std::nullopt;
  return number;
}

/// The bits of the nearest float of a type of 8 or 16 bits, with ties to even, and their value.
NEREID_API std::uint16_t encodeSmallFloat(double real, DType dtype);
NEREID_API double decodeSmallFloat(std::uint16_t bits, DType dtype);

/// A whole file, or only its first bytes if those aren't `start`. These two throw an `Error` of
/// kind `File`.
NEREID_API std::string readFile(const std::string &path, std::string_view start = {});
/// Writes `parts` to a temporary file beside `path` and renames it, so that a failure leaves what
/// was there. A symbolic link is followed, and a pipe or a device is written in place.
NEREID_API void replaceFile(const std::string &path, std::initializer_list<std::string_view> parts);

/// For people: a line for each variant of a pack, with its target, its facts and its mapping.
NEREID_API std::vector<std::string> listPack(const std::string &path);

struct CacheEntry {
  std::string kind;        ///< "traits", "artifact", "tuning", "refusal", or else "damaged".
  std::string description; ///< The kernel's name, and for what it was compiled or tuned.
  std::string path;
  std::uint64_t bytes = 0;
};

NEREID_API std::vector<CacheEntry> listCache();

} // namespace nereid::detail

#endif // NEREID_DETAIL_H
