#ifndef NEREID_ANALYSIS_HAZARDS_H
#define NEREID_ANALYSIS_HAZARDS_H

#include "nereid/Analysis/Accesses.h"
#include "nereid/Analysis/Strides.h"

namespace nereid::ir {

/// Whether two accesses of laid-out block IR, through the same argument, may reach one address from
/// different threads. If `loop` isn't null they happen in different iterations of it.
///
/// These two don't, which is why a loop over a long row needs no barrier:
///
///     for start in range(0, n, 1024):
///         p = row + start + arange(1024)       # iterations are a multiple of 1024 apart, so an
///         store(p, 2 * load(p))                # address has one index, and so one thread
bool mayMeetAcrossThreads(AccessOpInterface earlier, AccessOpInterface later, mlir::Operation *loop,
                          int teamBits, const StrideAnalysis &strides);

} // namespace nereid::ir

#endif // NEREID_ANALYSIS_HAZARDS_H
