#ifndef NEREID_DEVICE_CUDA_CUDABACKEND_H
#define NEREID_DEVICE_CUDA_CUDABACKEND_H

#include "Contexts.h"
#include "Driver.h"

namespace nereid::device::cuda {

/// Makes a context current on any thread, such as one of the tuner's.
class Pushed {
public:
  explicit Pushed(Context *context) { CUDA_CALL(cuCtxPushCurrent, context); }
  Pushed(const Pushed &) = delete;
  Pushed &operator=(const Pushed &) = delete;
  ~Pushed() { leave(); }

private:
  RelaxedCapture relaxed;
};

/// An event of the context that is current when it is made.
class CudaMarker : public Marker {
public:
  explicit CudaMarker(bool isTimed);
  CudaMarker(const CudaMarker &) = delete;
  CudaMarker &operator=(const CudaMarker &) = delete;
  ~CudaMarker() override;

  void record(void *stream) override;
  void precede(void *stream) override;
  bool isDone() override;
  void wait() override;
  double microsecondsSince(Marker &earlier) override;

private:
  const Driver &api = driver();
  Event *event = nullptr;
};

/// One CUDA context. Modules.cpp has what concerns code, Streams.cpp and Sparse.cpp their
/// namesakes, and CudaBackend.cpp the rest.
class CudaBackend : public Backend {
public:
  CudaBackend(Gpu gpu, Context *context);

  std::string assemble(const Artifact &artifact) override;
  std::unique_ptr<Executable> load(const Artifact &artifact, const std::string &binary) override;

  void *allocate(void *stream, std::size_t bytes) override;
  void deallocate(void *stream, void *data) override;
  std::shared_ptr<void> allocateSparse(void *stream, std::size_t bytes) override;
  void copy(void *stream, void *to, const void *from, std::size_t bytes) override;
  void fill(void *stream, void *to, std::uint8_t byte, std::size_t bytes) override;
  void synchronize(void *stream) override;
  bool isCapturing(void *stream) override;
  Partition partitionOf(void *stream) override;
  std::unique_ptr<Stopwatch> makeStopwatch(void *stream) override;
  std::unique_ptr<Marker> makeMarker() override;
  void *makeStream() override;
  void destroyStream(void *stream) noexcept override;
  std::shared_ptr<Recording> beginCapture(void *stream) override;

  void *operatorRecord(void *stream, FaultBoard::Describe describe) override;
  FaultBoard::Key keyOf(void *stream) override;
  /// Where work that is now put in this stream reports.
  FaultBoard::Ledger &ledgerFor(void *stream);
  /// Lets the ledger be used again once `lastUse` is done, or never if that is null.
  void retire(std::shared_ptr<FaultBoard::Ledger> ledger, std::shared_ptr<CudaMarker> lastUse);

protected:
  std::byte *allocateMapped(std::size_t bytes) override;

private:
  Pool *memoryPool();
  int multiprocessorsOf(Context *some) const;
  /// Whether the context hasn't been destroyed.
  bool isAlive() const;
  void forget(FaultBoard::Key key, void *stream) noexcept;

  Gpu gpu;
  Context *context;
  unsigned long long contextId = 0;
  std::mutex poolMutex;
  Pool *pool = nullptr;
};

} // namespace nereid::device::cuda

#endif // NEREID_DEVICE_CUDA_CUDABACKEND_H
