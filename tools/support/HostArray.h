#ifndef NEREID_TOOLS_HOSTARRAY_H
#define NEREID_TOOLS_HOSTARRAY_H

#include "nereid/DType.h"

#include <cstddef>
#include <cstdint>
#include <vector>

namespace nereid::tools {

using Shape = std::vector<std::int64_t>;

/// The bytes of a contiguous array. Throws `Error` if no memory could hold them.
std::size_t byteCount(DType type, const Shape &shape);

/// A row-major array in the host's memory, of any element type.
struct HostArray {
  DType type;
  Shape shape;
  std::vector<std::byte> bytes;

  static HostArray zeros(DType type, Shape shape);
  /// Draws from the standard normal distribution. The values depend on the seed alone.
  static HostArray randn(DType type, Shape shape, std::uint64_t seed);

  std::size_t size() const { return bytes.size() / sizeOf(type); }
  double get(std::size_t index) const;
  /// Rounds to the nearest float. Throws `Error` if an integer type can't hold the value exactly.
  void set(std::size_t index, double value);
  HostArray convertTo(DType other) const;
};

} // namespace nereid::tools

#endif // NEREID_TOOLS_HOSTARRAY_H
