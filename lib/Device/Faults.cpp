#include "nereid/Device/Faults.h"

#include <cstring>

namespace nereid::device {

static_assert(sizeof(FaultRecord) <= FaultBoard::kRecordBytes);

void *FaultBoard::add(Describe describe, llvm::function_ref<std::byte *(std::size_t)> allocate) {
  constexpr std::size_t kPageBytes = 4096;
  std::scoped_lock lock(mutex);
  if (spare == spareEnd) {
    spare = allocate(kPageBytes);
    spareEnd = spare + kPageBytes;
    std::memset(spare, 0, kPageBytes);
  }
  const auto *watch = new Watch{spare, std::move(describe), watches.load()};
  spare += kRecordBytes;
  watches = watch;
  return watch->record;
}

static std::atomic_ref<std::uint32_t> flagOf(std::byte *record) {
  return std::atomic_ref(*reinterpret_cast<std::uint32_t *>(record));
}

const FaultBoard::Watch *FaultBoard::findReported() const {
  const Watch *watch = watches.load();
  while (watch && flagOf(watch->record).load() == 0)
    watch = watch->next;
  return watch;
}

bool FaultBoard::anyReported() const { return findReported() != nullptr; }

std::optional<Error> FaultBoard::take() {
  std::scoped_lock lock(mutex);
  const Watch *watch = findReported();
  if (!watch)
    return std::nullopt;
  Error error = watch->describe(watch->record);
  flagOf(watch->record).store(0);
  return error;
}

static thread_local int holds = 0;

void holdFaults() { ++holds; }
void releaseFaults() { --holds; }
bool areFaultsHeld() { return holds > 0; }

Error describeFault(const FaultRecord &record, const std::vector<FaultSite> &sites) {
  if (record.site == 0 || record.site > sites.size())
    return {Error::Kind::Internal, "a kernel reported a fault at an unknown site"};
  const FaultSite &site = sites[record.site - 1];
  std::string program = " in program (" + std::to_string(record.program[0]) + ", " +
                        std::to_string(record.program[1]) + ", " +
                        std::to_string(record.program[2]) + ")";
  // The source's line may follow the cause.
  std::string message = site.message;
  message.insert(std::min(message.find('\n'), message.size()), program);
  return {site.isBoundsCheck ? Error::Kind::Index : Error::Kind::Assertion, message};
}

} // namespace nereid::device
