#ifndef NEREID_LAUNCH_KEYTABLE_H
#define NEREID_LAUNCH_KEYTABLE_H

#include "nereid/Support/InlineVector.h"

#include <atomic>
#include <bit>
#include <deque>
#include <mutex>
#include <vector>

namespace nereid::runtime {

/// Built on the stack by each launch. It holds two words for each of 64 parameters, and a few more.
using Key = InlineVector<std::uint64_t, 144>;

/// A hash table that launches read without a lock, and without writing to shared memory.
///
/// That is safe because nothing in it is changed or freed while it lives: a new value for a key is
/// a new entry, and growing makes a new array of slots.
template <typename Value>
class KeyTable {
public:
  KeyTable() { current = &arrays.emplace_back(16); }

  const Value *find(std::span<const std::uint64_t> key) const {
    const Entry *entry = probe(*current.load(), key).entry;
    return entry ? &entry->value : nullptr;
  }

  /// Adds a value, or replaces the one that `find` gives.
  void put(std::span<const std::uint64_t> key, const Value &value) {
    std::scoped_lock lock(mutex);
    if (const Value *present = find(key); present && *present == value)
      return;
    if (2 * entries.size() >= current.load()->size()) {
      Slots &grown = arrays.emplace_back(2 * current.load()->size());
      for (const Entry &entry : entries)
        probe(grown, entry.key).slot = &entry;
      current = &grown;
    }
    probe(*current.load(), key).slot =
        &entries.emplace_back(Entry{{key.begin(), key.end()}, value});
  }

private:
  struct Entry {
    std::vector<std::uint64_t> key;
    Value value;
  };
  using Slots = std::vector<std::atomic<const Entry *>>;
  struct Found {
    std::atomic<const Entry *> &slot;
    const Entry *entry; ///< What the slot held: the key's entry, or null.
  };

  static Found probe(Slots &slots, std::span<const std::uint64_t> key) {
    std::uint64_t hash = 0;
    for (std::uint64_t word : key)
      hash = (std::rotl(hash, 26) ^ word) * 0x9e3779b97f4a7c15;
    for (std::size_t index = hash >> 40;; ++index) {
      std::atomic<const Entry *> &slot = slots[index & (slots.size() - 1)];
      const Entry *entry = slot.load();
      if (!entry || std::ranges::equal(key, entry->key))
        return {slot, entry};
    }
  }

  std::atomic<Slots *> current;
  std::mutex mutex;
  std::deque<Slots> arrays;
  std::deque<Entry> entries;
};

} // namespace nereid::runtime

#endif // NEREID_LAUNCH_KEYTABLE_H
