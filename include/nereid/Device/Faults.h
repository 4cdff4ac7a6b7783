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

  void *add(Describe describe, llvm::function_ref<std::byte *(std::size_t)> allocate);
  bool anyReported() const;
  /// Clears one reported fault and returns its error.
  std::optional<Error> take();

private:
  struct Watch {
    std::byte *record;
    Describe describe;
    const Watch *next;
  };
  const Watch *findReported() const;

  std::atomic<const Watch *> watches = nullptr;
  std::mutex mutex;
  std::byte *spare = nullptr, *spareEnd = nullptr;
};

/// Between these two calls, which nest, `Backend::raiseFaults` throws nothing on this thread.
void holdFaults();
void releaseFaults();
bool areFaultsHeld();

/// The error for a failed assertion or bounds check.
Error describeFault(const FaultRecord &record, const std::vector<FaultSite> &sites);

} // namespace nereid::device

#endif // NEREID_DEVICE_FAULTS_H
