// Moving elements between registers and tiles, with the widest instructions that fit.

#ifndef NEREID_LIB_TRANSFORMS_DISTRIBUTE_TILES_H
#define NEREID_LIB_TRANSFORMS_DISTRIBUTE_TILES_H

#include "Products/Swizzles.h"
#include "Team.h"

namespace nereid::ir {

/// A tile, or the part of one in which some index bits are fixed.
class Tile {
public:
  using Value = mlir::Value;

  Tile(Team &team, Value address, llvm::ArrayRef<int> offsets, mlir::Type element)
      : team(team), address(address), offsets(offsets), element(element) {}

  /// The part in which the index also has these bits.
  Tile at(unsigned index) const;
  /// The part in which the index bits `bits` are those of the i32 `number`, lowest first.
  Tile at(Value number, llvm::ArrayRef<int> bits) const;

  /// An address for each value of the index bits `across`, of this thread's element.
  Value addresses(llvm::ArrayRef<int> threadBits, llvm::ArrayRef<int> across) const;

  /// A vector whose elements are numbered by `registerBits`.
  Value read(const BitMap &threadBits, const BitMap &registerBits) const;
  /// Of the threads that hold copies, the first writes.
  void write(const BitMap &threadBits, const BitMap &registerBits, Value values) const;

private:
  int offsetOf(unsigned index) const;

  Team &team;
  Value address;
  llvm::ArrayRef<int> offsets;
  mlir::Type element;

  int fixed = 0;       ///< The offset of the fixed bits that are known,
  Value varying;       ///< and that of the others, or null,
  int varyingBits = 0; ///< which has none but these bits.
};

} // namespace nereid::ir

#endif // NEREID_LIB_TRANSFORMS_DISTRIBUTE_TILES_H
