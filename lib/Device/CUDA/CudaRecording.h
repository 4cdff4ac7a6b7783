#ifndef NEREID_DEVICE_CUDA_CUDARECORDING_H
#define NEREID_DEVICE_CUDA_CUDARECORDING_H

#include "CudaBackend.h"

namespace nereid::device::cuda {

/// A CUDA graph. The addresses of its fault records are fixed in it, so it has a ledger of its own,
/// which goes from stream to stream with its launches.
class CudaRecording : public Recording {
public:
  /// Begins the capture.
  CudaRecording(CudaBackend &backend, Context *context, void *stream);
  CudaRecording(const CudaRecording &) = delete;
  CudaRecording &operator=(const CudaRecording &) = delete;
  ~CudaRecording() override;

  void finish() override;
  void abandon() noexcept override;
  void launch(void *stream) override;

  /// For the work that is being captured.
  FaultBoard::Ledger &ledger();

private:
  void handOver(void *stream);

  const Driver &api = driver();
  CudaBackend &backend;
  Context *context;
  void *origin;
  GraphExecutable *executable = nullptr;

  std::mutex mutex;
  std::shared_ptr<FaultBoard::Ledger> records; ///< Null if nothing in it can report a fault.
  std::weak_ptr<FaultBoard::Account> lastReader;
  CudaMarker beforeCapture{/*isTimed=*/false};
  /// Recorded only if there are records, or something is kept.
  std::shared_ptr<CudaMarker> lastLaunch = std::make_shared<CudaMarker>(/*isTimed=*/false);
};

} // namespace nereid::device::cuda

#endif // NEREID_DEVICE_CUDA_CUDARECORDING_H
