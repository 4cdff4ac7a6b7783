#include "nereid/Device/Recording.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <shared_mutex>

namespace nereid::device {

void Recording::keep(std::shared_ptr<void> thing) {
  std::scoped_lock lock(keeping);
  kept.push_back(std::move(thing));
}

bool Recording::drop(const void *thing) {
  std::scoped_lock lock(keeping);
  return std::erase_if(kept, [&](const auto &some) { return some.get() == thing; }) > 0;
}

namespace {

struct Diversions {
  static Diversions &get() {
    static Diversions &diversions = *new Diversions;
    return diversions;
  }

  std::atomic<bool> any = false;
  std::shared_mutex mutex;
  /// By whether the stream is a GPU's, and its handle.
  std::map<std::pair<bool, void *>, std::shared_ptr<Recording>> streams;
};

} // namespace

std::shared_ptr<Recording> recordingOf(Device device, void *stream) {
  Diversions &all = Diversions::get();
  if (!all.any || !stream)
    return nullptr;
  std::shared_lock lock(all.mutex);
  auto found = all.streams.find({device.isCuda(), stream});
  return found == all.streams.end() ? nullptr : found->second;
}

bool divert(Device device, void *stream, std::shared_ptr<Recording> recording) {
  Diversions &all = Diversions::get();
  std::scoped_lock lock(all.mutex);
  all.any = true;
  return all.streams.try_emplace({device.isCuda(), stream}, std::move(recording)).second;
}

bool isDivertedTo(const Recording &recording) {
  Diversions &all = Diversions::get();
  std::shared_lock lock(all.mutex);
  return std::ranges::any_of(all.streams,
                             [&](const auto &entry) { return entry.second.get() == &recording; });
}

void endDiversions(const Recording &recording) {
  Diversions &all = Diversions::get();
  std::scoped_lock lock(all.mutex);
  std::erase_if(all.streams, [&](const auto &entry) { return entry.second.get() == &recording; });
  all.any = !all.streams.empty();
}

} // namespace nereid::device
