// Groups a batch of ids by row, on the device, in an order that depends on the ids alone.
//
// The positions of one row form a run. For the ids 7 2 7 7 5 2, if a run of 3 counted as long and a
// window held 4 entries:
//
//     entries   (2,1) (2,5) (5,4) (7,0) | (7,2) (7,3)      (row, position), sorted
//     starts    row 2: 1    row 5: 3    row 7: -4          counted from 1; 0 for no run
//     ends                              row 7: 6           for long runs, whose starts are negative
//     pieces    3, 4                                       where a long run starts or enters a
//     window
//
// Windows split a long run into pieces, so that many programs can share it. `pieces` is in no
// particular order, and may also list a few entries of short runs.

#ifndef NEREID_LIB_OPS_GROUPING_H
#define NEREID_LIB_OPS_GROUPING_H

#include "Flatten.h"
#include "Ids.h"

namespace nereid::ops {

inline constexpr std::int64_t kLongRun = 8;
inline constexpr std::int64_t kWindow = 64;

/// Cuts scratch memory into arrays, each of which keeps the alignment of the whole.
class Carver {
public:
  /// Makes room for an array, and returns its number.
  int add(DType dtype, std::int64_t count);
  void allocate(const Stream &stream) { memory = Buffer(stream, bytes); }
  Tensor operator[](int array) const;
  /// Clears the arrays up to and including this one.
  void zeroThrough(const Stream &stream, int array) const;

private:
  struct Array {
    DType dtype;
    std::int64_t count;
    std::size_t offset;
  };
  std::vector<Array> arrays;
  std::size_t bytes = 0;
  Buffer memory;
};

struct Groups {
  Carver scratch;
  int entries, starts, ends, pieces, pieceCount; ///< Arrays of `scratch`.
  int counters;                                  ///< Zeros for the caller's use.
};

/// The most pieces that `count` ids can have.
constexpr std::int64_t mostPieces(std::int64_t count) {
  return count / kLongRun + divideUp(count, kWindow);
}

/// Leaves out padding and the ids of other shards, and reports bad ones. There is at least one id.
Groups groupIds(const Stream &stream, const Staged &ids, const TableRows &rows,
                std::int64_t counters);

} // namespace nereid::ops

#endif // NEREID_LIB_OPS_GROUPING_H
