#include "Scan.h"

using namespace mlir;

namespace nereid::ir {

Values Scan::inclusive(const Distributed &blocks, int count) {
  return count == 0 && !rest ? blocks.values : after(exclusive(blocks, count), blocks, count);
}

Values Scan::exclusive(const Distributed &blocks, int count) {
  if (rest && count == 0)
    return rest->exchange(blocks.values);
  auto [early, late] = splitAt(team, blocks, bit);
  if (reverse)
    std::swap(early, late);
  Values forEarly = early.values, forLate = early.values;
  if (count > 1 || rest) {
    forEarly =
        exclusive({combiner.apply(early.values, late.values, false), early.layout}, count - 1);
    forLate = after(forEarly, early, count - 1);
  }
  if (reverse)
    std::swap(forEarly, forLate);
  return joinAt(team, forEarly, forLate, blocks.layout, bit).values;
}

Values Scan::after(const Values &prefix, const Distributed &blocks, int count) {
  int64_t axis = ((int64_t(1) << count) - 1) << bit;
  Value isFirst = team.compare(arith::CmpIPredicate::eq,
                               team.bitAnd(team.indices(blocks.layout), axis), reverse ? axis : 0);
  if (rest)
    isFirst = team.bitAnd(isFirst, rest->isFirstPart);
  Values combined = combiner.apply(prefix, blocks.values, false);
  for (auto [value, alone] : llvm::zip(combined, blocks.values))
    value = team.select(isFirst, alone, value);
  return combined;
}

} // namespace nereid::ir
