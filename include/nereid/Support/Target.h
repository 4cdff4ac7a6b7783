#ifndef NEREID_SUPPORT_TARGET_H
#define NEREID_SUPPORT_TARGET_H

#include <algorithm>

namespace nereid {

/// What code is generated for.
struct Target {
  /// The GPU generation, whose mappings apply: 80, 86, 87, 89 or 90. On the host it is the
  /// emulated one, or 0 for mappings that suit a CPU.
  int sm = 90;
  bool host = false; ///< Generate an object file for this CPU instead of PTX.

  bool hasClusters() const { return sm >= 90 || sm == 0; }
  bool canOverlap() const { return sm >= 90 && !host; }
  /// The shared memory that a thread block can have, with the opt-in.
  int maxSharedBytes() const {
    return (sm == 80 || sm == 87 ? 163 : sm == 86 || sm == 89 ? 99 : 227) << 10;
  }

  /// How many thread blocks of this size a multiprocessor holds, if they need little else.
  int maxResidents(int threadBlockSize) const {
    bool isLarge = sm == 80 || sm >= 90;
    return std::min((isLarge ? 2048 : 1536) / threadBlockSize, isLarge ? 32 : sm == 89 ? 24 : 16);
  }

  bool operator==(const Target &) const = default;
};

} // namespace nereid

#endif // NEREID_SUPPORT_TARGET_H
