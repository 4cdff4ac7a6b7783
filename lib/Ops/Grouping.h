// Groups a batch of ids by row, on the device, in an order that depends on the ids alone.
//
// The entries of one row form a run. For the ids 7 2 7 7 5 2:
//
//     entries   (2,1) (2,5) (5,4) (7,0) (7,2) (7,3)      (row, position), sorted
//     lengths     2     2     1     3     3     3        of each entry's run
//     seen      0 0 1 0 0 1 0 1                          for each row, whether it has a run

#ifndef NEREID_LIB_OPS_GROUPING_H
#define NEREID_LIB_OPS_GROUPING_H

#include "Flatten.h"
#include "Ids.h"

namespace nereid::ops {

struct GroupingOptions {
  /// None, or i32 that entries get in place of their positions.
  Argument origins = kNone;
  bool findsLengths = false, findsSeen = false;

  // The sizes of two more arrays, for the caller's use.
  std::int64_t counters = 0; ///< They are i32, and start as zeros.
  std::int64_t sums = 0;
  DType sumType = DType::F32;
};

struct Groups {
  Buffer memory;
  Pointer entries, counters, sums;
  Argument lengths = kNone, seen = kNone;
};

/// Leaves out padding and the ids of other shards, and reports bad ones. There is at least one id.
Groups groupIds(const OperatorCall &op, const Staged &ids, const TableRows &rows,
                const GroupingOptions &options);

} // namespace nereid::ops

#endif // NEREID_LIB_OPS_GROUPING_H
