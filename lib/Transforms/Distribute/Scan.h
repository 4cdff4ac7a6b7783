#ifndef NEREID_LIB_TRANSFORMS_DISTRIBUTE_SCAN_H
#define NEREID_LIB_TRANSFORMS_DISTRIBUTE_SCAN_H

#include "Movement.h"

namespace nereid::ir {

struct Combiner {
  /// Combines two sets of equally long vectors. Within one thread it may fuse with what computed
  /// them; between threads it may not, or copies would round differently and could branch apart.
  llvm::function_ref<Values(const Values &, const Values &, bool withinThread)> apply;
  bool commutesExactly;
};

/// Scans `count` index bits from `bit` up, by pairing neighbours, scanning the pairs' totals, and
/// handing each pair the total of all before it.
class Scan {
public:
  /// For blocks that are only a part of their axis.
  struct Rest {
    /// Takes the total of this part, and gives that of the parts before it.
    llvm::function_ref<Values(const Values &)> exchange;
    mlir::Value isFirstPart;
  };

  Scan(Team &team, int bit, bool reverse, Combiner combiner, std::optional<Rest> rest = {})
      : team(team), bit(bit), reverse(reverse), combiner(combiner), rest(rest) {}

  Values inclusive(const Distributed &blocks, int count);

private:
  /// For each element the combination of those before it; garbage for the first.
  Values exclusive(const Distributed &blocks, int count);
  /// Combines `prefix` with the blocks, except at the start of the axis, where there is none.
  Values after(const Values &prefix, const Distributed &blocks, int count);

  Team &team;
  int bit;
  bool reverse;
  Combiner combiner;
  std::optional<Rest> rest;
};

} // namespace nereid::ir

#endif // NEREID_LIB_TRANSFORMS_DISTRIBUTE_SCAN_H
