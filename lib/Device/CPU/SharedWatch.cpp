#include "SharedWatch.h"

#include <bit>

namespace nereid::device::cpu {

static constexpr std::uint64_t kWordBytes = 4, kHeldBytes = 16;

void SharedWatch::reset(std::size_t threads) {
  words.assign(shared.size() / kWordBytes, {});
  publications.assign(threads, 0);
}

std::span<SharedWatch::Word> SharedWatch::wordsAt(std::uint64_t address, std::uint64_t bytes) {
  std::uint64_t offset = address - reinterpret_cast<std::uintptr_t>(shared.data());
  if (offset < shared.size() && offset % bytes == 0)
    return std::span(words).subspan(offset / kWordBytes, (bytes + kWordBytes - 1) / kWordBytes);
  note("an address in shared memory is out of bounds, or isn't aligned");
  return {};
}

std::byte *SharedWatch::memoryAt(std::uint64_t address) {
  return mistake ? nowhere.data() : std::bit_cast<std::byte *>(address);
}

const std::byte *SharedWatch::read(std::uint64_t address, std::uint64_t bytes) {
  for (const Word &word : wordsAt(address, bytes))
    if (word.isArriving)
      note("a wait is missing: shared memory is touched while a copy to it is under way");
  return memoryAt(address);
}

std::span<SharedWatch::Word> SharedWatch::claim(std::uint64_t address, std::uint64_t bytes) {
  read(address, bytes);
  std::span<Word> claimed = wordsAt(address, bytes);
  for (const Word &word : claimed)
    if (word.holders > 0)
      note("a wait is missing: shared memory is written while a product reads it");
  return claimed;
}

std::byte *SharedWatch::write(std::size_t thread, std::uint64_t address, std::uint64_t bytes) {
  for (Word &word : claim(address, bytes))
    word = {.writer = static_cast<std::uint32_t>(thread), .publication = publications[thread] + 1};
  return memoryAt(address);
}

void SharedWatch::beginCopy(std::uint64_t address, std::uint64_t bytes) {
  for (Word &word : claim(address, bytes))
    word = {.isArriving = true};
}

std::byte *SharedWatch::endCopy(std::uint64_t address, std::uint64_t bytes) {
  for (Word &word : wordsAt(address, bytes))
    word.isArriving = false;
  return memoryAt(address);
}

const std::byte *SharedWatch::hold(std::uint64_t address) {
  for (Word &word : wordsAt(address, kHeldBytes)) {
    ++word.holders;
    if (word.publication > publications[word.writer])
      note("a fence is missing: a product reads what a thread has written and not published");
  }
  return read(address, kHeldBytes);
}

void SharedWatch::release(std::uint64_t address) {
  for (Word &word : wordsAt(address, kHeldBytes))
    --word.holders;
}

} // namespace nereid::device::cpu
