// Which blocks must share a layout, and which one each such group gets.

#ifndef NEREID_LIB_TRANSFORMS_LAYOUT_GROUPS_H
#define NEREID_LIB_TRANSFORMS_LAYOUT_GROUPS_H

#include "Coalescing.h"
#include "nereid/Analysis/Recomputable.h"
#include "nereid/Analysis/Strides.h"
#include "nereid/Dialect/BlockOps.h"

#include "llvm/ADT/IntEqClasses.h"

namespace nereid::ir {

inline bool isBlock(mlir::Value value) {
  return mlir::isa<mlir::RankedTensorType>(value.getType());
}

std::optional<BitRelation> relationOf(mlir::Operation *op);

/// The layout of the whole in which a part that is just as large has the layout `part`.
Layout layoutOfWhole(const Layout &part, const BitRelation &relation);

/// Blocks of one size that share a layout.
struct Group {
  int indexBits = 0;
  llvm::SmallVector<AccessOpInterface> accesses;
  llvm::SmallVector<Crossings> crossings; ///< For each index bit.
  mlir::Value input;                 ///< The result of a network, if the group goes on from one.
  llvm::SmallVector<DotOp> products; ///< Those whose sums are in the group.
  mlir::Value cutFrom;               ///< A block in such a group, if this one only writes it out.
  bool isChained = false; ///< It is, or follows from, a left operand that comes from a product.
  bool isOperand = false; ///< It computes a left operand from loads, and is laid out as one.
  bool hasCutLoads = false;
  AssertOp check;         ///< A bounds check of a formula, which is then all of the group.
  mlir::Value prefetched; ///< The pointers of a prefetch in the group.
  llvm::SmallVector<unsigned> links;
  std::optional<Layout> layout;
};

/// An op between two groups, which is free if their layouts agree.
struct Link {
  mlir::Operation *op;
  BitRelation relation;
  unsigned part, whole;
};

/// The groups of a kernel, each with its layout. Making it changes nothing.
class Grouping {
public:
  /// The members of groups are data values, and the uses of all blocks. A use is a member by itself
  /// because a recomputable block can have another layout at each.
  using Member = llvm::PointerUnion<mlir::Value, mlir::OpOperand *>;

  Grouping(mlir::Operation *kernel, int teamBits);

  auto members() const { return llvm::make_first_range(ids); }
  Layout layoutOf(Member member) const { return groups[groupOf(member)].layout.value_or(Layout()); }
  /// The layout of a product's sum. It is its group's, unless that suits only another product.
  Layout layoutOfSum(DotOp op) const;
  /// The broadcasts whose sources would have to be converted.
  llvm::SmallVector<BroadcastOp> findConvertingBroadcasts() const;
  /// The accesses that a product's layout suits badly.
  llvm::SmallVector<AccessOpInterface> findMisfits() const;
  /// The loads of a few values for a ring, such as scales, whose layouts come from other blocks.
  /// Few threads would copy them all, or those that read them would need a conversion.
  llvm::SmallVector<AccessOpInterface> findTiedCopies() const;

  mlir::Operation *const kernel;
  const int teamBits;
  const RecomputableAnalysis recomputable;
  llvm::SmallVector<mlir::Operation *> placed; ///< The ops that aren't recomputable.
  std::vector<Group> groups;
  std::vector<Link> links;

private:
  unsigned idOf(Member member);
  unsigned groupOf(Member member) const { return classes[ids.lookup(member)]; }
  void tie(Member a, Member b);
  void tieOperandsAndResults(mlir::Operation *op);
  Member sourceOf(mlir::OpOperand &use) const;
  void formGroups();
  void countCrossings(mlir::Operation *op);

  std::optional<Layout> inheritedLayout(unsigned group) const;
  std::optional<Layout> layoutFromHalves(unsigned whole) const;
  Layout layoutOfCheck(AssertOp check) const;
  void layOutLeftOperand(DotOp op);
  void chooseLayouts();

  StrideAnalysis strides;
  llvm::DenseSet<mlir::Value> networkResults;
  llvm::DenseMap<Member, unsigned> ids;
  llvm::IntEqClasses classes;
};

} // namespace nereid::ir

#endif // NEREID_LIB_TRANSFORMS_LAYOUT_GROUPS_H
