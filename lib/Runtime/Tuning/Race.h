// Finds the fastest of some candidates in few runs.
//
// A race has heats. In each, the candidates that are left take turns, so that a drifting clock
// touches all alike, and then those well behind the leader drop out. Of a dozen candidates, most
// are run twice, and the two or three that are within a few percent some twenty times.

#ifndef NEREID_RUNTIME_TUNING_RACE_H
#define NEREID_RUNTIME_TUNING_RACE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <vector>

namespace nereid::runtime {

/// Runs the given candidates in order, and returns the microseconds of each run. It returns
/// infinity for a candidate that can't run. `heat` counts from 0 to below `kHeats`.
using RunHeat = llvm::function_ref<std::vector<double>(int heat, llvm::ArrayRef<int> order)>;

inline constexpr int kHeats = 4;

/// Returns each candidate's time.
std::vector<double> race(int candidates, RunHeat runHeat);

} // namespace nereid::runtime

#endif // NEREID_RUNTIME_TUNING_RACE_H
