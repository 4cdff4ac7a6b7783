// Where in a loop's turn its tiles are first needed, and where they are known to be free again.
//
// A team that runs in step learns that at a barrier. Two staggered warpgroups learn it as they take
// turns at the matrix units:
//
//     first     | QK 0 | softmax 0 | PV 0  QK 1 | softmax 1  | PV 1  QK 2 |
//     second           | QK 0      | softmax 0  | PV 0  QK 1 | softmax 1  | PV 1 ...
//
// Each waits for its turn before its last products, and passes it on after the next first ones. So
// when the second has its turn, both have finished all that comes before that place.

#ifndef NEREID_LIB_TRANSFORMS_PRODUCTS_TURNS_H
#define NEREID_LIB_TRANSFORMS_PRODUCTS_TURNS_H

#include "nereid/Dialect/TileOps.h"

namespace nereid::ir {

/// All places are the ops of the body that they come before.
class Turn {
public:
  /// With `staggers`, it is planned for two warpgroups that take turns, if they can.
  Turn(mlir::Block &body, int teamBits, bool staggers);

  mlir::Operation *firstUseOf(mlir::Value tile) const;
  /// How many turns ago the tile was read that is free at `refill`.
  int lagOf(mlir::Value tile) const;

  bool isStaggered = false;
  /// The barrier, or the wait for a warpgroup's turn. All of the turn before has ended by then.
  mlir::Operation *meeting;
  mlir::Operation *refill; ///< A staggered warpgroup also passes on its turn here.

private:
  /// The op of the body after which an op has finished with its tiles, or null if that is in the
  /// next turn.
  mlir::Operation *endOf(mlir::Operation *op) const;

  mlir::Block *body;
};

} // namespace nereid::ir

#endif // NEREID_LIB_TRANSFORMS_PRODUCTS_TURNS_H
