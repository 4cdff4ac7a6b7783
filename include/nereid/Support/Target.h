#ifndef NEREID_SUPPORT_TARGET_H
#define NEREID_SUPPORT_TARGET_H

#include "nereid/Detail.h"
#include "nereid/Support/Mapping.h"

namespace nereid {

using detail::Architecture;

/// What code is generated for: a row of `detail::architectures()`, and who runs the code.
///
///     name          architecture    code
///     sm_90         sm_90           PTX
///     host-sm_90    sm_90           for the CPU, with that GPU's mappings and limits
///     host          host            for the CPU, with mappings that suit it
///     x86-64-v3     host            the same, for any CPU of that level or a higher one
class Target {
public:
  /// The CPU as itself.
  Target();
  /// Throws an `Error` that lists the names if there is no such target.
  static Target parse(std::string_view name);
  /// The newest target whose code runs on a GPU of this compute capability, unless it is too old.
  static std::optional<Target> forGpu(int capability);
  /// The CPU as itself, at the nearest of the levels.
  static Target forCpu(int level);
  /// The CPU, emulating this target.
  Target onHost() const { return host ? *this : Target(*row, true); }

  const Architecture &operator*() const { return *row; }
  const Architecture *operator->() const { return row; }
  /// Whether the code is an object file for a CPU, and not PTX.
  bool isHost() const { return host; }
  /// The x86-64 psABI's level that host code needs, from 1 to 4. It is 0 for PTX.
  int level() const { return cpuLevel; }
  /// The size of that level's vector registers.
  int vectorBytes() const { return cpuLevel == 4 ? 64 : cpuLevel == 3 ? 32 : 16; }
  /// "x86-64", or "x86-64-v2" and so on. Empty for PTX.
  std::string_view levelName() const;
  /// Host code is named by its level only if that isn't this CPU's.
  std::string name() const;

  bool overlapsLaunches() const { return row->overlapsLaunches && !host; }
  /// How many thread blocks of this size a multiprocessor holds, if they need little else.
  int maxResidents(int threadBlockSize) const;
  /// The registers that `mapping.residents` leaves each thread.
  int registerShare(Mapping mapping) const;
  /// Why it can't run this mapping, or nothing.
  std::string objectionTo(Mapping mapping) const;

  bool operator==(const Target &) const = default;

private:
  Target(const Architecture &row, bool host);

  const Architecture *row;
  bool host;
  int cpuLevel;
};

} // namespace nereid

#endif // NEREID_SUPPORT_TARGET_H
