// Who is using which word of a cluster's shared memory while its threads run ahead.

#ifndef NEREID_DEVICE_CPU_SHAREDWATCH_H
#define NEREID_DEVICE_CPU_SHAREDWATCH_H

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace nereid::device::cpu {

/// Each access gives the memory at an address. After a mistake that may be some other memory.
class SharedWatch {
public:
  explicit SharedWatch(std::span<std::byte> shared) : shared(shared) {}

  void reset(std::size_t threads);

  const std::byte *read(std::uint64_t address, std::uint64_t bytes);
  /// A thread's store, or the arrival of its `cp.async`.
  std::byte *write(std::size_t thread, std::uint64_t address, std::uint64_t bytes);
  void publish(std::size_t thread) { ++publications[thread]; }

  /// These surround a copy's time under way, in which nothing may touch its target.
  void beginCopy(std::uint64_t address, std::uint64_t bytes);
  std::byte *endCopy(std::uint64_t address, std::uint64_t bytes);
  /// These surround a product's, in which nothing may write the 16 bytes that it reads.
  const std::byte *hold(std::uint64_t address);
  void release(std::uint64_t address);

  void note(const char *cause) { mistake = mistake ? mistake : cause; }
  /// The first thing that a GPU wouldn't have done reliably, or null.
  const char *mistake = nullptr;

private:
  struct Word {
    bool isArriving = false;
    std::uint32_t holders = 0;
    std::uint32_t writer = 0;
    std::uint32_t publication = 0; ///< The count of its writer's that makes it visible to products.
  };

  std::span<Word> wordsAt(std::uint64_t address, std::uint64_t bytes);
  std::span<Word> claim(std::uint64_t address, std::uint64_t bytes);
  std::byte *memoryAt(std::uint64_t address);

  std::span<std::byte> shared;
  std::vector<Word> words;
  std::vector<std::uint32_t> publications; ///< Of each thread.
  std::array<std::byte, 16> nowhere{};
};

} // namespace nereid::device::cpu

#endif // NEREID_DEVICE_CPU_SHAREDWATCH_H
