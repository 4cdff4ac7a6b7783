// A service that uses all operators, for the tests of packs.

#ifndef NEREID_TEST_PACKS_SERVICE_H
#define NEREID_TEST_PACKS_SERVICE_H

#include "RealArray.h"

namespace nereid::test {

struct Request {
  std::int64_t rows, width;
  std::int64_t first = 0; ///< The elements by which its inputs are off their alignment.
};

/// Every operator on one request. Returns all their results.
Doubles serve(const Stream &stream, Request request);

/// All their widths round up to 128, and none is the one that is recorded.
inline constexpr Request kRecorded{7, 100};
inline constexpr Request kTraffic[] = {{1, 101}, {1100, 128}, {33, 72, 1}};

/// `NEREID_TEST_PACKS`, where one program leaves the pack and the results that others check.
std::string fileOf(const std::string &name);

} // namespace nereid::test

#endif // NEREID_TEST_PACKS_SERVICE_H
