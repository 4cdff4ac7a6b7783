// The one arrangement of a tile that the copy engine writes and warpgroups read.
//
// A tile is cut into panels, at most 128 bytes wide, each of which holds all rows. Address bits 7
// to 9 are then XOR-ed into bits 4 to 6, as far as those lie within a panel's row. For 16 x 128 of
// f16:
//
//     column bits   2   4   8   16   32   64   |   2048                the last numbers the panel
//     row bits      128 ^ 16   256 ^ 32   512 ^ 64   1024
//
// To a product the columns are K, or for 16-bit elements they may be M or N.

#ifndef NEREID_LIB_TRANSFORMS_PRODUCTS_PANELS_H
#define NEREID_LIB_TRANSFORMS_PRODUCTS_PANELS_H

#include "Swizzles.h"
#include "nereid/Support/TensorMap.h"

namespace nereid::ir {

struct Panels {
  BitMap columns, rows; ///< Index bits.
  int size;             ///< Of an element.

  /// The bytes in a panel's row.
  int width() const;
  /// Any other index bits come last.
  Offsets offsets(int indexBits) const;
  bool describe(llvm::ArrayRef<int> offsets) const;
  /// The map whose boxes are these panels, but for its stride.
  TensorMap map() const;
  /// A `wgmma`'s descriptor, but for its address. If `transposed`, the columns are M or N.
  std::uint64_t descriptor(bool transposed) const;

private:
  bool isSwizzled() const;
};

/// The distance that an index bit makes before the swizzle, which is what the hardware is told.
inline int unswizzled(int offset) { return int(llvm::bit_floor(unsigned(offset))); }

} // namespace nereid::ir

#endif // NEREID_LIB_TRANSFORMS_PRODUCTS_PANELS_H
