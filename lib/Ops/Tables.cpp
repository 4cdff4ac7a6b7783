// Writes the directory of several tables, whose entries are the `Listing` of tables.py.

#include "OperatorCall.h"
#include "nereid/Bags.h"

#include <numeric>

namespace nereid::ops {

Tables::Tables(const Stream &stream, std::span<const TableShape> shapes)
    : all(shapes.begin(), shapes.end()) {
  constexpr std::int64_t kMost = std::int64_t(1) << 60;
  auto refuse = [](const std::string &cause) {
    throw Error(Error::Kind::Value, "embedding_bag: " + cause);
  };
  if (all.empty())
    refuse("there must be at least one table");
  std::vector<std::int64_t> listings;
  for (auto [rows, width] : all) {
    if (rows < 0 || width < 1 || width > INT32_MAX || rows > (kMost - elementCount) / width)
      refuse("a table can't have the shape " + describe({rows, width}));
    listings.insert(listings.end(), {elementCount, rowCount, rows, width, columnCount});
    elementCount += rows * width;
    rowCount += rows;
    columnCount += width;
    widest = std::max(widest, width);
    commonWidth = std::gcd(commonWidth, width);
  }
  if (stream.isCapturing())
    refuse("describing tables waits for the stream, so do it before capturing a graph");
  directory = Buffer(stream, listings.size() * sizeof(std::int64_t));
  stream.copy(directory.data(), listings.data(), directory.bytes());
  stream.synchronize();
}

} // namespace nereid::ops
