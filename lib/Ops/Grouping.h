// Groups a batch of ids by row, on the device, in an order that depends on the ids alone.
//
// The positions of one row form a run. For the ids 7 2 7 7 5 2, if a window held 4 entries:
//
//     entries   (2,1) (2,5) (5,4) (7,0) | (7,2) (7,3)      (row, position), sorted
//     seen      0 0 1 0 0 1 0 1                            for each row, whether it has a run
//     starts    row 7: 3                                   where a run begins and ends: with
//     ends      row 7: 6                                   `allRuns`, or if it leaves its window

#ifndef NEREID_LIB_OPS_GROUPING_H
#define NEREID_LIB_OPS_GROUPING_H

#include "Flatten.h"
#include "Ids.h"

namespace nereid::ops {

inline constexpr std::int64_t kWindow = 64;

/// The sizes of two more arrays, for the caller's use.
struct Room {
  std::int64_t counters = 0; ///< They are i32, and start as zeros.
  std::int64_t sums = 0;
  DType sumType = DType::F32;
};

struct Groups {
  Buffer memory; ///< Of all the arrays, since each allocation costs as much as a launch.
  Pointer entries, seen, starts, ends, counters, sums;
};

/// Leaves out padding and the ids of other shards, and reports bad ones. There is at least one id.
Groups groupIds(const Stream &stream, const Staged &ids, const TableRows &rows, bool allRuns,
                Room room);

} // namespace nereid::ops

#endif // NEREID_LIB_OPS_GROUPING_H
