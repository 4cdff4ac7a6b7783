#ifndef NEREID_SUPPORT_TARGET_H
#define NEREID_SUPPORT_TARGET_H

namespace nereid {

/// What code is generated for.
struct Target {
  /// The GPU generation, whose mappings apply: 80, 86, 89 or 90. On the host it is the emulated
  /// one, or 0 for mappings that suit a CPU.
  int sm = 90;
  bool host = false; ///< Generate an object file for this CPU instead of PTX.

  bool hasClusters() const { return sm >= 90 || sm == 0; }

  bool operator==(const Target &) const = default;
};

} // namespace nereid

#endif // NEREID_SUPPORT_TARGET_H
