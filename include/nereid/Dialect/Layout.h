#ifndef NEREID_DIALECT_LAYOUT_H
#define NEREID_DIALECT_LAYOUT_H

#include "nereid/Dialect/Dialect.h"

namespace nereid::ir {

/// For each bit of one block's index, the bit of another's that it stands for, or `kNoBit`.
using BitMap = llvm::SmallVector<int, 20>;
inline constexpr int kNoBit = -1;

/// Which thread of a team holds which element of a block, and in which register.
///
/// Sizes are powers of two, so an element's row-major index is a string of bits, and a layout hands
/// each of them to the thread's index or to the register's. Here are 8 threads and a 2 x 16 block:
///
///     index bit      4     3     2     1     0          the top bit is the row
///     belongs to     r2    t1    t0    r1    r0         threadBits = [2, 3, -1]
///
/// Thread 1 has elements 4..7 in registers 0..3, ready for one wide access, and 20..23 in registers
/// 4..7. No index bit belongs to t2, so thread 5 holds a copy of the same.
///
/// The low five thread bits number the lanes of a warp, the next ones the warps of a thread block,
/// and the rest the thread blocks of a cluster. A reshape changes no bit, so it is free; the other
/// shape ops add, drop or permute bits, as a `BitMap` describes.
struct Layout {
  int indexBits = 0;
  BitMap threadBits; ///< For each bit of the thread's index, the index bit that it gives.

  /// The layout that `type` carries. A scalar has one element, of which all threads hold a copy.
  static Layout of(mlir::Type type, int teamBits);
  mlir::RankedTensorType applyTo(mlir::Type block) const;

  /// The index bits that number a thread's registers, lowest first.
  BitMap registerBits() const;
  int registers() const { return 1 << registerBits().size(); }
  /// The thread bit that gives `indexBit`, or `kNoBit` if a register bit does.
  int threadBitOf(int indexBit) const;
  /// The mask of the thread bits in which copies differ.
  unsigned copyMask() const;

  /// The part of an element's index that its register gives.
  unsigned indexOf(unsigned reg) const;
  /// The register that holds this element, in a thread that holds it.
  unsigned registerOf(unsigned index) const;

  /// The layout of a block whose index bit `b` stands for bit `bits[b]` of this one, such that
  /// corresponding elements are in the same threads.
  Layout select(llvm::ArrayRef<int> bits) const;

  bool operator==(const Layout &) const = default;
};

int indexBitsOf(mlir::Type type);

/// The index bits of one axis, lowest first.
BitMap bitsOfAxis(mlir::Type block, unsigned axis);

/// How the elements of the two sides of a shape op or a reduction correspond. `part` is the side
/// with no more elements than `whole`, and its index bit `b` is bit `bits[b]` of `whole`.
///
///     broadcast 4 x 1 to 4 x 8     the part is the source     bits = [3, 4]
///     transpose 4 x 8 to 8 x 4     the part is the result     bits = [3, 4, 0, 1, 2]
struct BitRelation {
  bool partIsResult = false;
  BitMap bits;

  /// What some index bits of the result are in the source, or `kNoBit`.
  BitMap inSource(llvm::ArrayRef<int> ofResult) const;
  /// The other way round.
  BitMap inResult(llvm::ArrayRef<int> ofSource) const;
};

/// Collects the bits `bits[0]`, `bits[1]`, ... of `value` as bits 0, 1, ...
unsigned gatherBits(unsigned value, llvm::ArrayRef<int> bits);
/// Where each of `bits` stands in `among`, or `kNoBit`.
BitMap placesOf(llvm::ArrayRef<int> bits, llvm::ArrayRef<int> among);

/// The inverse of `gatherBits`.
unsigned scatterBits(unsigned value, llvm::ArrayRef<int> bits);

} // namespace nereid::ir

#endif // NEREID_DIALECT_LAYOUT_H
