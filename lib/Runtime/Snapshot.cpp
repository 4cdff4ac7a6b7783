#include "Snapshot.h"

#include "nereid/Error.h"

#include <algorithm>
#include <bit>

namespace nereid::runtime {

Snapshot::Snapshot(const Stream &stream, std::vector<Extent> extents) : stream(stream) {
  std::ranges::sort(extents, {}, &Extent::begin);
  for (auto next = extents.begin(); next != extents.end();) {
    // Only overlapping extents merge. Adjacent ones may be two allocations, and a copy takes one.
    Extent merged = *next++;
    for (; next != extents.end() && next->begin < merged.end; ++next)
      merged.end = std::max(merged.end, next->end);
    Part part{std::bit_cast<void *>(merged.begin), Buffer(stream, merged.bytes())};
    stream.copy(part.copy.data(), part.original, part.copy.bytes());
    parts.push_back(std::move(part));
  }
}

Snapshot::~Snapshot() {
  try {
    restore();
  } catch (const Error &) {
    // A copy fails only if the context is lost, and then the stream's next use reports that.
    return;
  }
}

void Snapshot::restore() const {
  for (const Part &part : parts)
    stream.copy(part.original, part.copy.data(), part.copy.bytes());
}

} // namespace nereid::runtime
