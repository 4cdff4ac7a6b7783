#ifndef NEREID_LAUNCH_ONCEMAP_H
#define NEREID_LAUNCH_ONCEMAP_H

#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace nereid::runtime {

/// Values that are slow to make. Threads that want the same one wait for the first of them, and
/// others aren't held up. Nothing is ever removed.
template <typename Value>
class OnceMap {
public:
  struct Slot {
    /// Recursive, so that a hook that launches the kernel being tuned doesn't wait for itself.
    std::recursive_timed_mutex mutex;
    std::optional<Value> value;
  };

  Slot &slot(const std::string &key) {
    std::scoped_lock lock(mutex);
    return slots[key];
  }

  /// If `make` throws, the next caller tries again.
  template <typename Make>
  const Value &get(const std::string &key, Make make) {
    Slot &found = slot(key);
    std::scoped_lock lock(found.mutex);
    if (!found.value)
      found.value.emplace(make());
    return *found.value;
  }

private:
  std::mutex mutex;
  std::map<std::string, Slot> slots;
};

} // namespace nereid::runtime

#endif // NEREID_LAUNCH_ONCEMAP_H
