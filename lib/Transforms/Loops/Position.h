#ifndef NEREID_LIB_TRANSFORMS_LOOPS_POSITION_H
#define NEREID_LIB_TRANSFORMS_LOOPS_POSITION_H

#include "nereid/Dialect/Layout.h"
#include "nereid/Dialect/ThreadBuilder.h"

namespace nereid::ir {

/// The elements of a block that one turn of some loops works on. Like a `Layout`, it hands out the
/// bits of their index: to the lanes of a vector, to the loops' counters, or to a constant.
///
///     in a 4 x 64 block             index bit    7    6    5    4    3    2    1    0
///     two loops and 16 lanes        comes from   row  row  run  run  l3   l2   l1   l0
///     in its transpose's source                  run  run  l3   l2   l1   l0   row  row
///     in a broadcast column                                                    row  row
///
/// So a view only maps the bits. What is left without lanes is a scalar, and what is left without
/// the inner counter leaves the inner loop.
struct Position {
  struct Counter {
    mlir::Value value; ///< An `i64`.
    BitMap bits;       ///< The index bit that each of its bits gives, or `kNoBit`.
    bool operator==(const Counter &) const = default;
  };

  BitMap lanes; ///< Likewise for the bits of a lane's number.
  llvm::SmallVector<Counter, 3> counters;
  unsigned fixed = 0; ///< The index bits that are always set.
  /// Null, or the body of loops in which it comes to each element of the block once. What is
  /// computed there can be kept in a slot. It is no part of what `==` compares.
  mlir::Block *sweep = nullptr;

  /// The first `2^laneBits` elements.
  static Position start(int laneBits);

  int64_t count() const { return int64_t(1) << lanes.size(); }
  /// The index bits that counters give.
  unsigned countedMask() const;
  /// How many of the lanes' lowest bits are the index's lowest, in order.
  int runBits() const;

  /// The corresponding elements in the source of an op, or in its result.
  Position inSource(const BitRelation &relation) const;
  Position inResult(const BitRelation &relation) const;
  /// Cuts the lanes into runs of `2^bits`, and takes one.
  Position piece(int bits, unsigned number) const;
  Position lane(unsigned number) const { return piece(0, number); }

  /// The same elements, with those of `bits` that lanes give in the lowest lanes.
  Position startingWith(llvm::ArrayRef<int> bits) const;
  /// Shuffles a vector of this position's elements into the lanes of `other`, which may repeat
  /// them.
  mlir::Value shuffle(ThreadBuilder &b, mlir::Value elements, const Position &other) const;

  /// The row-major index of the first lane's element, an `i64`.
  mlir::Value firstIndex(ThreadBuilder &b) const;
  /// That of each lane's, as integers of `width` bits. Without lanes it is a scalar.
  mlir::Value indices(ThreadBuilder &b, unsigned width) const;

  bool operator==(const Position &other) const {
    return lanes == other.lanes && counters == other.counters && fixed == other.fixed;
  }
};

} // namespace nereid::ir

#endif // NEREID_LIB_TRANSFORMS_LOOPS_POSITION_H
