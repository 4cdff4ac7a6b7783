// Turns what launches run into stored variants, for packs and for a cache that is shipped.

#ifndef NEREID_RUNTIME_STORING_H
#define NEREID_RUNTIME_STORING_H

#include "Candidates.h"
#include "nereid/Launch/Packs.h"

namespace nereid::runtime {

/// Notes in the variant's entry on disk that this call runs it.
void cacheLaunch(const KernelCall &call, const Venue &venue, const Variant &variant);
/// All that is noted there of a kernel.
PackContents readLaunches(const KernelInterface &source);

/// Stores the variant, and two more general ones that it compiles: in the cache if the venue has a
/// device, and in `collection` unless that is null.
///
///     the variant                   M, stride: multiples of 16     a, c: aligned and apart
///     without facts of no use       stride: a multiple of 16       a, c: aligned and apart
///     without any
void storeWithFallbacks(const KernelCall &call, const Venue &venue, const Variant &variant,
                        detail::Collection *collection);

} // namespace nereid::runtime

#endif // NEREID_RUNTIME_STORING_H
