#ifndef NEREID_LIB_TRANSFORMS_COALESCING_H
#define NEREID_LIB_TRANSFORMS_COALESCING_H

#include "nereid/Analysis/Accesses.h"
#include "nereid/Analysis/Strides.h"

namespace nereid::ir {

/// The layout in which a team makes these accesses best: each thread holds as many neighbours as
/// one instruction can move, and the lanes of a warp hold the next ones.
///
/// `exchanges` has, for each index bit, how many reductions pair elements across it. A sorting
/// network pairs across some bits so often that they matter more than the accesses do.
Layout coalescedLayout(llvm::ArrayRef<int> exchanges, int teamBits, llvm::ArrayRef<Access> accesses,
                       const StrideAnalysis &strides);

} // namespace nereid::ir

#endif // NEREID_LIB_TRANSFORMS_COALESCING_H
