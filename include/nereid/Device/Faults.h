#ifndef NEREID_DEVICE_FAULTS_H
#define NEREID_DEVICE_FAULTS_H

#include "nereid/Error.h"
#include "nereid/Support/Artifact.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>

namespace nereid::device {

/// The records in which a device's kernels report faults. They are in host memory, so looking at
/// them needs no call to the driver and no lock.
class FaultBoard {
public:
  static constexpr std::size_t kRecordBytes = 32;
  using Describe = std::function<Error(const void *record)>;
  using Allocate = std::function<std::byte *(std::size_t bytes)>;

  explicit FaultBoard(Allocate allocate) : allocate(std::move(allocate)) {}

  /// Makes a zeroed record of `kRecordBytes`. Once its first 32 bits aren't zero, `take` gives what
  /// `describe` makes of it. Each launch reads all of these, so they should be few.
  void *watch(Describe describe);
  /// The record of a kernel with these sites. All of them cost a launch one read, of their alarm.
  FaultRecord *watchKernel(std::vector<FaultSite> sites);

  /// A clear record with an alarm of its own. It comes back once no kernel uses it.
  FaultRecord *borrow();
  void giveBack(FaultRecord *record);

  bool anyReported() const;
  /// Clears one reported fault and returns its error.
  std::optional<Error> take();

private:
  struct Watch {
    void *record;
    Describe describe;
    const Watch *next;
  };

  void *makeRecord();
  static const Watch *findReported(const Watch *first);

  Allocate allocate;
  std::atomic<const Watch *> watches = nullptr, kernels = nullptr;
  std::atomic<std::uint32_t *> alarm = nullptr;
  std::mutex mutex;
  std::byte *spare = nullptr, *spareEnd = nullptr;
  std::vector<FaultRecord *> returned;
};

/// Between these two calls, which nest, `Backend::raiseFaults` throws nothing on this thread.
void holdFaults();
void releaseFaults();
bool areFaultsHeld();

/// The error for a failed assertion or bounds check.
Error describeFault(const FaultRecord &record, const std::vector<FaultSite> &sites);

} // namespace nereid::device

#endif // NEREID_DEVICE_FAULTS_H
