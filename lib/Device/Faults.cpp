#include "nereid/Device/Faults.h"

#include <cstring>
#include <utility>

namespace nereid::device {

static_assert(sizeof(FaultRecord) < FaultBoard::kRecordBytes);

void *FaultBoard::makeRecord() {
  constexpr std::size_t kPageBytes = 4096;
  if (spare == spareEnd) {
    spare = allocate(kPageBytes);
    spareEnd = spare + kPageBytes;
    std::memset(spare, 0, kPageBytes);
  }
  return std::exchange(spare, spare + kRecordBytes);
}

void *FaultBoard::watch(Describe describe) {
  std::scoped_lock lock(mutex);
  watches = new Watch{makeRecord(), std::move(describe), watches};
  return watches.load()->record;
}

FaultRecord *FaultBoard::watchKernel(std::vector<FaultSite> sites) {
  auto describe = [sites = std::move(sites)](const void *record) {
    return describeFault(*static_cast<const FaultRecord *>(record), sites);
  };
  std::scoped_lock lock(mutex);
  if (!alarm)
    alarm = static_cast<std::uint32_t *>(makeRecord());
  auto *record = new (makeRecord()) FaultRecord{.alarm = alarm};
  kernels = new Watch{record, std::move(describe), kernels};
  return record;
}

FaultRecord *FaultBoard::borrow() {
  std::scoped_lock lock(mutex);
  if (returned.empty())
    returned.push_back(static_cast<FaultRecord *>(makeRecord()));
  FaultRecord *record = returned.back();
  returned.pop_back();
  return new (record) FaultRecord{.alarm = new (record + 1) std::uint32_t(0)};
}

void FaultBoard::giveBack(FaultRecord *record) {
  std::scoped_lock lock(mutex);
  returned.push_back(record);
}

static std::atomic_ref<std::uint32_t> flagOf(void *record) {
  return std::atomic_ref(*static_cast<std::uint32_t *>(record));
}

const FaultBoard::Watch *FaultBoard::findReported(const Watch *first) {
  while (first && flagOf(first->record) == 0)
    first = first->next;
  return first;
}

bool FaultBoard::anyReported() const { return (alarm && flagOf(alarm)) || findReported(watches); }

std::optional<Error> FaultBoard::take() {
  std::scoped_lock lock(mutex);
  const Watch *watch = findReported(watches);
  // A kernel that reports during the search sets the alarm again.
  if (!watch && alarm && flagOf(alarm).exchange(0)) {
    watch = findReported(kernels);
    if (watch && findReported(watch->next))
      flagOf(alarm) = 1;
  }
  if (!watch)
    return std::nullopt;
  Error error = watch->describe(watch->record);
  flagOf(watch->record) = 0;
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
