// Streams and events, and whose faults a stream's work reports.

#include "CudaBackend.h"
#include "CudaRecording.h"

#include <algorithm>

namespace nereid::device::cuda {

CudaMarker::CudaMarker(bool isTimed) {
  constexpr unsigned kDisableTiming = 2;
  CUDA_CALL(cuEventCreate, &event, isTimed ? 0 : kDisableTiming);
}

CudaMarker::~CudaMarker() { api.cuEventDestroy(event); }

void CudaMarker::record(void *stream) { CUDA_CALL(cuEventRecord, event, stream); }

void CudaMarker::precede(void *stream) { CUDA_CALL(cuStreamWaitEvent, stream, event, 0); }

bool CudaMarker::isDone() {
  RelaxedCapture relaxed;
  Result result = api.cuEventQuery(event);
  if (result != Result::NotReady)
    check(result, "cuEventQuery");
  return result == Result::Success;
}

void CudaMarker::wait() {
  RelaxedCapture relaxed;
  CUDA_CALL(cuEventSynchronize, event);
}

double CudaMarker::microsecondsSince(Marker &earlier) {
  RelaxedCapture relaxed;
  float milliseconds = 0;
  CUDA_CALL(cuEventElapsedTime, &milliseconds, static_cast<CudaMarker &>(earlier).event, event);
  return 1e3 * milliseconds;
}

std::unique_ptr<Marker> CudaBackend::makeMarker() {
  return std::make_unique<CudaMarker>(/*isTimed=*/true);
}

void *CudaBackend::makeStream() {
  constexpr unsigned kNonBlocking = 1;
  RelaxedCapture relaxed;
  void *stream = nullptr;
  CUDA_CALL(cuStreamCreate, &stream, kNonBlocking);
  faults.reopen(stream); // One of the program's own streams may have had this handle.
  return stream;
}

void CudaBackend::destroyStream(void *stream) noexcept {
  forget(stream, stream);
  try {
    Pushed pushed(context);
    CUDA_CALL(cuStreamDestroy, stream);
  } catch (const Error &) {
    return; // The context is lost or shutting down, and has taken its streams along.
  }
}

bool CudaBackend::isAlive() const {
  unsigned long long id = 0;
  return driver().cuCtxGetId(context, &id) == Result::Success && id == contextId;
}

void CudaBackend::retire(std::shared_ptr<FaultBoard::Ledger> ledger,
                         std::shared_ptr<CudaMarker> lastUse) {
  faults.retire(std::move(ledger), [lastUse = std::move(lastUse)] {
    try {
      return lastUse && lastUse->isDone();
    } catch (const Error &) {
      return false;
    }
  });
}

void CudaBackend::forget(FaultBoard::Key key, void *stream) noexcept {
  std::shared_ptr<FaultBoard::Ledger> ledger = faults.forget(key);
  if (!ledger || !isAlive())
    return;
  try {
    Pushed pushed(context);
    std::shared_ptr<CudaMarker> lastUse;
    if (!isCapturing(stream)) {
      lastUse = std::make_shared<CudaMarker>(/*isTimed=*/false);
      lastUse->record(stream);
    }
    retire(ledger, lastUse);
  } catch (const Error &) {
    retire(ledger, nullptr);
  }
}

FaultBoard::Key CudaBackend::keyOf(void *stream) {
  static constexpr std::uintptr_t kPerThread = 2;
  if (reinterpret_cast<std::uintptr_t>(stream) != kPerThread)
    return isDefaultStream(stream) ? nullptr : stream;

  // The same handle is another stream on each thread, and ends with it.
  thread_local struct Users {
    ~Users() {
      for (CudaBackend *backend : backends)
        backend->forget(this, std::bit_cast<void *>(kPerThread));
    }
    std::vector<CudaBackend *> backends;
  } users;
  if (std::ranges::find(users.backends, this) == users.backends.end())
    users.backends.push_back(this);
  return &users;
}

FaultBoard::Ledger &CudaBackend::ledgerFor(void *stream) {
  FaultBoard::Key key = keyOf(stream);
  if (!key || !isCapturing(stream))
    return faults.ledgerOf(key);
  if (std::shared_ptr<Recording> recording = recordingOf(Device::cuda(), stream))
    return static_cast<CudaRecording &>(*recording).ledger();
  return faults.ledgerOfForeignCaptures(key);
}

void *CudaBackend::operatorRecord(void *stream, FaultBoard::Describe describe) {
  return FaultBoard::operatorRecord(ledgerFor(stream), describe);
}

} // namespace nereid::device::cuda
