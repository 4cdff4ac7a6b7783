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
class Target {
public:
  /// The CPU as itself.
  Target();
  /// Throws an `Error` that lists the names if there is no such target.
  static Target parse(std::string_view name);
  /// The newest target whose code runs on a GPU of this compute capability, unless it is too old.
  static std::optional<Target> forGpu(int capability);
  /// The CPU, emulating this target.
  Target onHost() const { return {*row, true}; }

  const Architecture &operator*() const { return *row; }
  const Architecture *operator->() const { return row; }
  /// Whether the code is an object file for this CPU, and not PTX.
  bool isHost() const { return host; }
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
  Target(const Architecture &row, bool host) : row(&row), host(host) {}

  const Architecture *row;
  bool host;
};

} // namespace nereid

#endif // NEREID_SUPPORT_TARGET_H
