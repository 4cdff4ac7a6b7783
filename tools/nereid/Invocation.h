#ifndef NEREID_TOOLS_INVOCATION_H
#define NEREID_TOOLS_INVOCATION_H

#include "DeviceArray.h"
#include "Values.h"
#include "nereid/Kernel.h"

namespace nereid::tools {

inline constexpr const char *kDefaultTarget = "sm_90";
inline constexpr const char *invocationOperands = "FILE KERNEL NAME=VALUE...";
inline constexpr Option threadsOption{"--threads", "N", "the size of each program's team"};
inline constexpr Option stagesOption{"--stages", "N",
                                     "a hint: the tiles for each load in a loop of products"};
inline constexpr Option gridOption{
    "--grid", "X[,Y[,Z]]", "programs on each axis (required); N/BLOCK divides by a config's"};
inline constexpr Option saveOption{"--save", "NAME=out.npy",
                                   "write an array afterwards; bf16 and fp8 are written as f32"};

/// What `threadsOption` and `stagesOption` say.
LaunchOptions launchOptionsOf(const CommandLine &line);

/// The kernel and the values that `invocationOperands` name.
struct Invocation {
  explicit Invocation(std::span<const std::string> operands);

  /// The position of a parameter. Throws an `Error` that lists them if there is no such one.
  std::size_t indexOf(const std::string &name) const;
  /// The arguments, with each array as a pointer of its type, for compiling alone.
  std::vector<Argument> abstractArguments() const;

  /// First, so that bad usage is reported before any file is read.
  std::vector<std::pair<std::string, std::string>> assignments;
  Kernel kernel;
  std::vector<Value> values; ///< One for each parameter.
};

/// What `gridOption` says. The invocation is read at each launch, and must live until then.
Grid gridOf(const std::string &text, const Invocation &invocation);

/// An invocation with its grid, and with its arrays on the chosen device.
class Launch {
public:
  explicit Launch(const CommandLine &line);
  Launch(const Launch &) = delete;
  Launch &operator=(const Launch &) = delete;

  /// Runs the kernel once and writes the arrays that `saveOption` names.
  void runAndSave(const LaunchOptions &options = {}) const;

  Grid grid;
  std::vector<std::pair<std::string, std::string>> outputs;
  Stream stream;
  Invocation invocation;
  std::vector<Argument> arguments;

private:
  std::map<std::string, DeviceArray> arrays;
};

} // namespace nereid::tools

#endif // NEREID_TOOLS_INVOCATION_H
