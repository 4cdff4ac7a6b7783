#ifndef NEREID_LIB_TRANSFORMS_DISTRIBUTE_COLD_H
#define NEREID_LIB_TRANSFORMS_DISTRIBUTE_COLD_H

namespace nereid::ir {

/// Marks an `scf.if` of thread IR whose first branch few threads take.
inline constexpr const char *kColdAttr = "nereid.cold";

} // namespace nereid::ir

#endif // NEREID_LIB_TRANSFORMS_DISTRIBUTE_COLD_H
