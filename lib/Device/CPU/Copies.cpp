// `cp.async`, and the boxes of tensor maps.

#include "Units.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace nereid::device::cpu {

void Units::Copy::fetch() {
  if (unread > 0)
    std::memcpy(data.data(), std::bit_cast<const void *>(source), unread);
  unread = 0;
}

void Units::startCopy(std::vector<Copy> &queue, Copy copy) {
  watch.beginCopy(copy.target, copy.bytes);
  if (mistake())
    return;
  if (copy.target / copy.bytes % 2 == 0)
    copy.fetch();
  queue.push_back(copy);
}

void Units::finishCopies(std::size_t thread, std::uint64_t latest) {
  std::erase_if(states[thread].copies, [&](Copy copy) {
    if (copy.group + latest >= states[thread].groups)
      return false;
    copy.fetch();
    watch.endCopy(copy.target, copy.bytes);
    std::memcpy(watch.write(thread, copy.target, copy.bytes), copy.data.data(), copy.bytes);
    return true;
  });
}

void Units::startBox(std::size_t thread, std::uint64_t target, const TensorMap &map,
                     Mbarrier &mbarrier) {
  constexpr std::int64_t kPiece = 16;
  std::array<std::int64_t, 3> posted{};
  std::memcpy(posted.data(), states[thread].mailbox.data(), sizeof(posted));
  auto [corner, left, top] = posted;
  std::int64_t size = map.elementBytes, width = map.box[0] * size;
  std::uint64_t place = (target - sharedOf(0)) % sharedBytes, shared = target - place;
  if (place % 128 != 0 || width % kPiece != 0 || left * size % kPiece != 0 ||
      corner % kPiece != 0 || !map.isEncodable() ||
      (map.swizzleBytes != 0 && width != map.swizzleBytes) ||
      std::max(map.box[0], map.box[1]) > TensorMap::kLongestBox)
    return watch.note("a box or its map isn't aligned, or is too large");

  for (std::int64_t row = top; row < top + map.box[1]; ++row) {
    for (std::int64_t byte = left * size; byte < left * size + width; byte += kPiece) {
      std::int64_t read = row >= 0 && row < map.extent[1] && byte >= 0
                              ? std::clamp<std::int64_t>(map.extent[0] * size - byte, 0, kPiece)
                              : 0;
      startCopy(mbarrier.copies, {shared + swizzled(place, map.swizzleBytes),
                                  kPiece,
                                  0,
                                  std::uint64_t(corner) + row * map.stride + byte,
                                  std::uint64_t(read),
                                  {}});
      place += kPiece;
    }
  }
}

void Units::finishBoxes(Mbarrier &mbarrier) {
  for (Copy &copy : std::exchange(mbarrier.copies, {})) {
    copy.fetch();
    std::memcpy(watch.endCopy(copy.target, copy.bytes), copy.data.data(), copy.bytes);
    mbarrier.advance(0, -static_cast<std::int64_t>(copy.bytes));
  }
}

} // namespace nereid::device::cpu
