// How the matrix units want a product laid out.
//
// One `mma.sync` multiplies 16 x K by K x 8 in a warp. With l a lane bit and r a register bit, its
// fragments are, lowest index bit first:
//
//               M                N             K, for 16-bit elements
//     sum       l2 l3 l4 r1      r0 l0 l1
//     left      l2 l3 l4 r1                    r0 l0 l1 r2
//     right                      l2 l3 l4      r0 l0 l1 r1
//
// The unit doesn't know which rows, columns or steps of K it gets, so any bits of those axes may
// play these parts, as long as the three blocks agree. That lets one product's sum be the next
// one's left operand as it is. Where an axis has too few bits, lanes hold copies and repeat the
// work.
//
// One `wgmma` multiplies 64 x K by K x N in four warps, with w a warp bit. Its tiles say which
// elements it gets, so each index bit has its one place:
//
//     sum       l2 l3 l4 r1 w0 w1    r0 l0 l1 r2 r3 ...
//     left      l2 l3 l4 r1 w0 w1                          r0 l0 l1 r2

#ifndef NEREID_LIB_TRANSFORMS_PRODUCTS_FRAGMENTS_H
#define NEREID_LIB_TRANSFORMS_PRODUCTS_FRAGMENTS_H

#include "nereid/Dialect/TileOps.h"

namespace nereid::ir {

/// One operand as a thread sees it. All bits are those of the operand's index.
struct OperandLayout {
  BitMap threadBits;
  BitMap stepBits; ///< The register bits of one step of K, in the order that the step needs.
};

/// A product's shape in index bits. From the lowest up, the sum's index is N, M and the batch, the
/// left operand's K, M and the batch, and the right one's N, K and the batch.
class Product {
public:
  /// It takes the matrix units if the kernel has them, and its precision and its K suit them.
  explicit Product(DotOp op);
  explicit Product(TileDotOp op);

  int rows, columns, inner, batch; ///< The bits of M, N, K and the batch axes.
  int size;                        ///< Of an operand's element.
  bool onUnits, inWarpgroups;

  /// Whether a `wgmma` has its types and fits its shape.
  bool suitsWarpgroups() const;
  /// The bits of K, and those of M or N, in the left operand's index or in the right one's.
  std::pair<BitMap, BitMap> axesOf(bool isLeft) const;

  /// The best layout of the sum. With `keepsRows`, warps divide M alone for as long as they can, so
  /// that each has whole rows for the next product.
  Layout layOutSum(int teamBits, bool keepsRows) const;
  /// The layout in which a left operand stays in registers, for this one of the sum.
  Layout layOutLeft(const Layout &sum) const;
  /// Whether the product can be made with its sum in this layout.
  bool accepts(const Layout &sum) const;
  /// Whether a left operand in this layout needn't move.
  bool acceptsLeft(const Layout &left, const Layout &sum) const;

  /// How a thread works through the product.
  struct Schedule {
    OperandLayout left, right;
    /// The sum's register bits in the order of one step's results, and then those of the batch.
    BitMap sumBits, batchBits;
    BitMap laterBits; ///< The bits of K that number the steps.
  };
  /// `left` is that operand's layout if it stays in registers. A bit that an instruction has and
  /// the product lacks is `kNoBit`.
  Schedule schedule(const Layout &sum, const std::optional<Layout> &left) const;

  /// What a bit of the sum's index is in each operand's, or `kNoBit`.
  int inLeft(int sumBit) const;
  int inRight(int sumBit) const;

private:
  Product(mlir::Operation *op, Precision precision, bool mayUseUnits, bool inWarpgroups);

  bool isColumn(int sumBit) const { return sumBit != kNoBit && sumBit < columns; }
  bool isRow(int sumBit) const { return sumBit >= columns && sumBit < columns + rows; }
  Layout layOutForUnits(int teamBits, bool keepsRows) const;
  Layout layOutForWarpgroups(int teamBits) const;
  Layout layOutForFMA(int teamBits) const;

  bool isWhole;     ///< Its operands go to the units as they are, and not in parts.
  int innerPerStep; ///< The bits of K that one instruction has in registers.
  bool hasTallSums; ///< An instruction has 16 rows, and not 8.
};

/// A block as the rearranged elements of an earlier one.
struct Rearranged {
  explicit Rearranged(mlir::Value block);

  /// Whether it looks through this op, which may be null.
  static bool passes(mlir::Operation *op);

  BitMap inSource(llvm::ArrayRef<int> some) const { return BitRelation{true, bits}.inSource(some); }

  mlir::Value source;
  BitMap bits; ///< For each index bit, that of the source.
};

} // namespace nereid::ir

#endif // NEREID_LIB_TRANSFORMS_PRODUCTS_FRAGMENTS_H
