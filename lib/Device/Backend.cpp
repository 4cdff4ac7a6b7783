#include "nereid/Device/Backend.h"

#include "CPU/CpuBackend.h"
#include "CUDA/Contexts.h"
#include "nereid/Device/Threads.h"

namespace nereid::device {

int typicalMultiprocessors(Target target) {
  return target->isGpu() ? target->multiprocessors : countCores();
}

Executable::Executable(const Artifact &artifact)
    : mapping(artifact.mapping), sharedBytes(artifact.sharedBytes) {
  for (std::size_t slot = 0; slot < artifact.parameters.size(); ++slot) {
    auto [kind, number] = artifact.parameters[slot];
    if (kind == KernelParameter::Kind::Fault)
      faultSlot = static_cast<int>(slot);
    else if (kind == KernelParameter::Kind::Map)
      maps.emplace_back(slot, artifact.maps[number]);
  }
}

std::array<unsigned, 3> Executable::threadBlocksFor(void *stream, GridSize grid) const {
  if (mapping.persistent) {
    std::int64_t count = std::min(grid.x * grid.y * grid.z, capacity(stream));
    return {static_cast<unsigned>(count + (mapping.paired ? count % 2 : 0)), 1, 1};
  }
  long long count = mapping.threadBlocksFor(grid.x);
  if (count > kMaxGridX)
    throw Error(Error::Kind::Resources, std::to_string(grid.x) + " programs of " + mapping.str() +
                                            " need more than " + std::to_string(kMaxGridX) +
                                            " thread blocks on the x axis");
  return {static_cast<unsigned>(count), static_cast<unsigned>(grid.y),
          static_cast<unsigned>(grid.z)};
}

void Executable::fillFaultSlot(std::span<std::uint64_t> slots, const Manner &manner,
                               FaultRecord *own) const {
  if (faultSlot >= 0)
    slots[faultSlot] = manner.silent ? reinterpret_cast<std::uintptr_t>(manner.probe) + kOnlyBounds
                                     : reinterpret_cast<std::uintptr_t>(own);
}

void requireStream(void *stream) {
  if (stream == &movedStream)
    throw Error(Error::Kind::Value, "this stream has been moved from");
}

void Backend::raiseFaults(void *stream) {
  requireStream(stream);
  FaultBoard::Key key = keyOf(stream);
  if (!faults.anyReported(key) || areFaultsHeld() || isCapturing(stream))
    return;
  // The kernel may still be filling in its record.
  synchronize(stream);
  if (std::optional<Error> error = faults.take(key))
    throw Error(*error);
}

CurrentDevice::CurrentDevice(Device device) {
  entered = device.isCuda() ? &cuda::enter(device.index(), pushed) : &cpu::backendFor(device);
}

CurrentDevice::CurrentDevice(const Stream &stream) : CurrentDevice(stream.device()) {
  requireStream(stream.handle());
}

CurrentDevice::~CurrentDevice() {
  if (pushed)
    cuda::leave();
}

} // namespace nereid::device
