#ifndef NEREID_LIB_TRANSFORMS_LAYOUT_COALESCING_H
#define NEREID_LIB_TRANSFORMS_LAYOUT_COALESCING_H

#include "nereid/Analysis/Accesses.h"
#include "nereid/Analysis/Strides.h"

namespace nereid::ir {

/// The layout in which a team makes these accesses best: each thread holds as many neighbours as
/// one instruction can move, and the lanes of a warp hold the next ones.
///
/// `steps` counts the steps across each index bit. Those of a sorting network (Networks.h) matter
/// more than the accesses do.
Layout coalescedLayout(llvm::ArrayRef<int> steps, int teamBits,
                       llvm::ArrayRef<AccessOpInterface> accesses, const StrideAnalysis &strides);

/// A layout in which this access is as good, and each warp keeps the elements that it has in
/// `from`. Nothing if a warp lacks whole cache lines there.
std::optional<Layout> layoutWithinWarps(const Layout &from, AccessOpInterface access,
                                        const StrideAnalysis &strides);

/// Whether an instruction of this access would use only parts of 32-byte sectors in `layout`, and
/// whole ones in a layout of its own. An atomic whose result is used counts as suited by any.
bool wastesSectors(AccessOpInterface access, const Layout &layout, const StrideAnalysis &strides);

} // namespace nereid::ir

#endif // NEREID_LIB_TRANSFORMS_LAYOUT_COALESCING_H
