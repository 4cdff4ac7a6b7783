#ifndef NEREID_DEVICE_CUDA_CUDABACKEND_H
#define NEREID_DEVICE_CUDA_CUDABACKEND_H

#include "Contexts.h"
#include "Driver.h"

namespace nereid::device::cuda {

/// One CUDA context. Modules.cpp has what concerns code, Sparse.cpp its namesake, and
/// CudaBackend.cpp the rest.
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

protected:
  std::byte *allocateMapped(std::size_t bytes) override;

private:
  Pool *memoryPool();
  int multiprocessorsOf(Context *some) const;

  Gpu gpu;
  Context *context;
  std::mutex poolMutex;
  Pool *pool = nullptr;
};

} // namespace nereid::device::cuda

#endif // NEREID_DEVICE_CUDA_CUDABACKEND_H
