#include "CudaBackend.h"

namespace nereid::device::cuda {

CudaBackend::CudaBackend(Gpu description, Context *context)
    : gpu(std::move(description)), context(context) {
  CUDA_CALL(cuCtxGetId, context, &contextId);
  info = gpu.info;
  info.multiprocessors = multiprocessorsOf(context);
  target = gpu.target;
  // Any driver of one major version loads the cubins of the others.
  machine =
      "sm_" + std::to_string(gpu.capability) + " CUDA " + std::to_string(driver().version / 1000);
}

int CudaBackend::multiprocessorsOf(Context *some) const {
  Resource resource{};
  auto *ask = driver().cuCtxGetDevResource;
  return ask && ask(some, &resource, Resource::kMultiprocessors) == Result::Success
             ? resource.multiprocessors
             : gpu.info.multiprocessors;
}

Partition CudaBackend::partitionOf(void *stream) {
  requireStream(stream);
  Context *owner = context;
  if (stream)
    CUDA_CALL(cuStreamGetCtx, stream, &owner);
  if (owner == context)
    return {0, info.multiprocessors};
  unsigned long long id = 0;
  CUDA_CALL(cuCtxGetId, owner, &id);
  int multiprocessors = multiprocessorsOf(owner);
  return {id << 16 | multiprocessors, multiprocessors};
}

/// A pool of Nereid's own, since the settings of the device's default one belong to the process.
Pool *CudaBackend::memoryPool() {
  std::scoped_lock lock(poolMutex);
  if (!pool) {
    PoolProperties properties{.device = gpu.handle};
    CUDA_CALL(cuMemPoolCreate, &pool, &properties);
    // Mapping memory anew after each synchronization would cost more than most operators do.
    std::uint64_t keptBytes = std::uint64_t{64} << 20;
    CUDA_CALL(cuMemPoolSetAttribute, pool, PoolAttribute::ReleaseThreshold, &keptBytes);
  }
  return pool;
}

void *CudaBackend::allocate(void *stream, std::size_t bytes) {
  if (bytes > info.memoryBytes)
    return nullptr;
  RelaxedCapture relaxed;
  void *data = nullptr;
  Result result = gpu.hasMemoryPools
                      ? driver().cuMemAllocFromPoolAsync(&data, bytes, memoryPool(), stream)
                      : driver().cuMemAlloc(&data, bytes);
  if (result == Result::OutOfMemory)
    return nullptr;
  check(result, gpu.hasMemoryPools ? "cuMemAllocFromPoolAsync" : "cuMemAlloc");
  return data;
}

void CudaBackend::deallocate(void *stream, void *data) {
  RelaxedCapture relaxed;
  if (gpu.hasMemoryPools) {
    CUDA_CALL(cuMemFreeAsync, data, stream);
  } else if (!isCapturing(stream)) { // Otherwise the graph may use the memory at any later time.
    synchronize(stream);
    CUDA_CALL(cuMemFree, data);
  }
}

std::byte *CudaBackend::allocateMapped(std::size_t bytes) {
  // With unified addressing, which every 64-bit system has, kernels use the host's address.
  RelaxedCapture relaxed;
  void *data = nullptr;
  CUDA_CALL(cuMemHostAlloc, &data, bytes, kHostAllocPortable | kHostAllocDeviceMap);
  return static_cast<std::byte *>(data);
}

void CudaBackend::copy(void *stream, void *to, const void *from, std::size_t bytes) {
  CUDA_CALL(cuMemcpyAsync, to, from, bytes, stream);
}

void CudaBackend::fill(void *stream, void *to, std::uint8_t byte, std::size_t bytes) {
  CUDA_CALL(cuMemsetD8Async, to, byte, bytes, stream);
}

void CudaBackend::synchronize(void *stream) {
  RelaxedCapture relaxed;
  CUDA_CALL(cuStreamSynchronize, stream);
}

bool CudaBackend::isCapturing(void *stream) {
  requireStream(stream);
  CaptureStatus status = CaptureStatus::None;
  Result result = driver().cuStreamIsCapturing(stream, &status);
  // This is the default stream, and it would wait for one that is being captured.
  if (result == Result::StreamCaptureImplicit)
    return true;
  check(result, "cuStreamIsCapturing");
  return status != CaptureStatus::None;
}

namespace {

class EventStopwatch : public Stopwatch {
public:
  explicit EventStopwatch(void *stream) : stream(stream) {}
  EventStopwatch(const EventStopwatch &) = delete;
  EventStopwatch &operator=(const EventStopwatch &) = delete;
  ~EventStopwatch() override {
    for (Event *event : events)
      api.cuEventDestroy(event);
  }

  void start() override {
    // Both are made now, to keep that out of the span.
    while (events.size() < used + 2) {
      Event *event = nullptr;
      CUDA_CALL(cuEventCreate, &event, 0);
      events.push_back(event);
    }
    CUDA_CALL(cuEventRecord, events[used], stream);
  }

  void stop() override {
    CUDA_CALL(cuEventRecord, events[used + 1], stream);
    used += 2;
  }

  std::vector<double> read() override {
    RelaxedCapture relaxed;
    if (used > 0)
      CUDA_CALL(cuEventSynchronize, events[used - 1]);
    std::vector<double> times;
    for (std::size_t i = 0; i < used; i += 2) {
      float milliseconds = 0;
      CUDA_CALL(cuEventElapsedTime, &milliseconds, events[i], events[i + 1]);
      times.push_back(1e3 * milliseconds);
    }
    used = 0;
    return times;
  }

private:
  const Driver &api = driver();
  void *stream;
  std::vector<Event *> events; ///< The start and the end of each span.
  std::size_t used = 0;
};

} // namespace

std::unique_ptr<Stopwatch> CudaBackend::makeStopwatch(void *stream) {
  return std::make_unique<EventStopwatch>(stream);
}

} // namespace nereid::device::cuda
