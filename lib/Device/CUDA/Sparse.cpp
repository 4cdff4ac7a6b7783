// A long range of addresses, in which one piece of memory is mapped again and again.

#include "CudaBackend.h"

namespace nereid::device::cuda {

std::shared_ptr<void> CudaBackend::allocateSparse(void *stream, std::size_t bytes) {
  // A kernel that streams through the range must not find in the L2 what it left a piece earlier.
  constexpr std::size_t kGrain = 32 << 20;
  auto roundUp = [](std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; };
  std::size_t piece = roundUp(std::min(bytes, 2 * info.cacheBytes + 1), kGrain);
  bytes = roundUp(bytes, piece);

  const Driver &api = driver();
  RelaxedCapture relaxed;
  PhysicalProperties properties{.device = gpu.handle};
  Physical *memory = nullptr;
  if (api.cuMemCreate(&memory, piece, &properties, 0) != Result::Success)
    return nullptr;
  Owned<Physical> leftToMappings(memory, api.cuMemRelease);

  void *data = nullptr;
  if (api.cuMemAddressReserve(&data, bytes, 0, nullptr, 0) != Result::Success)
    return nullptr;
  std::size_t mapped = 0;
  while (mapped < bytes && api.cuMemMap(static_cast<std::byte *>(data) + mapped, piece, 0, memory,
                                        0) == Result::Success)
    mapped += piece;
  // These fail only if the context is lost, and then the stream's next use reports that.
  std::shared_ptr<void> range(data, [&api, stream, mapped, bytes](void *first) {
    CaptureMode mode = CaptureMode::Relaxed;
    api.cuThreadExchangeStreamCaptureMode(&mode);
    api.cuStreamSynchronize(stream);
    api.cuMemUnmap(first, mapped);
    api.cuMemAddressFree(first, bytes);
    api.cuThreadExchangeStreamCaptureMode(&mode);
  });
  Permission permission{.device = gpu.handle};
  if (mapped < bytes || api.cuMemSetAccess(data, bytes, &permission, 1) != Result::Success)
    return nullptr;
  return range;
}

} // namespace nereid::device::cuda
