#ifndef NEREID_LIB_TRANSFORMS_LAYOUT_COALESCING_H
#define NEREID_LIB_TRANSFORMS_LAYOUT_COALESCING_H

#include "nereid/Analysis/Accesses.h"
#include "nereid/Analysis/Strides.h"

namespace nereid::ir {

/// How often the elements that differ in one index bit meet.
struct Crossings {
  int steps = 0;        ///< Of a sorting network (Networks.h).
  int combinations = 0; ///< In reductions and scans. Those in loops count for more.
  bool isScanned = false;
};

/// The layout in which a team makes these accesses best: each thread holds as many neighbours as
/// one instruction can move, and the lanes of a warp hold the rest of a cache line. Further threads
/// take the bits that are crossed least. A sorting network matters more than the accesses do.
///
/// With `gathers`, each row's address comes from memory. Threads then share out the rows as soon as
/// they cover a line, so that each needs few addresses, and the same ones for rows of any width.
Layout coalescedLayout(llvm::ArrayRef<Crossings> crossings, int teamBits,
                       llvm::ArrayRef<AccessOpInterface> accesses, const StrideAnalysis &strides,
                       bool gathers = false);

/// Gives each warp one run of what is reduced, by moving the highest such bits from registers to
/// warps. A reduction from the lowest bit up then leaves each warp only one value to share.
Layout withWarpsOnTop(Layout layout, llvm::ArrayRef<Crossings> crossings);

/// The index bits that stay within one sector of the L2 cache.
BitMap bitsInSector(mlir::Value pointers, const StrideAnalysis &strides);

/// The layout in which each thread asks for other sectors.
Layout layoutForPrefetch(mlir::Value pointers, int teamBits, const StrideAnalysis &strides);

/// A layout in which this access is as good, and each warp keeps the elements that it has in
/// `from`. Nothing if a warp lacks whole cache lines there.
std::optional<Layout> layoutWithinWarps(const Layout &from, AccessOpInterface access,
                                        const StrideAnalysis &strides);

/// Whether an instruction of this access would use only parts of 32-byte sectors in `layout`, and
/// whole ones in a layout of its own. An atomic whose result is used counts as suited by any.
bool wastesSectors(AccessOpInterface access, const Layout &layout, const StrideAnalysis &strides);

} // namespace nereid::ir

#endif // NEREID_LIB_TRANSFORMS_LAYOUT_COALESCING_H
