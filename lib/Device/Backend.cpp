#include "nereid/Device/Backend.h"

#include "CPU/CpuBackend.h"
#include "CUDA/Contexts.h"
#include "nereid/Device/Threads.h"

namespace nereid::device {

Executable::Executable(const compiler::Artifact &artifact)
    : mapping(artifact.mapping), sharedBytes(artifact.sharedBytes) {
  for (std::size_t slot = 0; slot < artifact.parameters.size(); ++slot)
    if (artifact.parameters[slot].kind == KernelParameter::Kind::Fault)
      faultSlot = static_cast<int>(slot);
}

unsigned Executable::blocksOnX(GridSize grid) const {
  long long blocks = mapping.blocksFor(grid.x);
  if (blocks > kMaxGridX)
    throw Error(Error::Kind::Resources, std::to_string(grid.x) + " programs of " + mapping.str() +
                                            " need more than " + std::to_string(kMaxGridX) +
                                            " thread blocks on the x axis");
  return static_cast<unsigned>(blocks);
}

void *Backend::watchFault(FaultBoard::Describe describe) {
  return faults.add(std::move(describe), [&](std::size_t bytes) { return allocateMapped(bytes); });
}

void Backend::raiseFaults(void *stream) {
  if (!faults.anyReported() || areFaultsHeld() || isCapturing(stream))
    return;
  // The kernel may still be filling in its record.
  synchronize(stream);
  if (std::optional<Error> error = faults.take())
    throw Error(*error);
}

Scope::Scope(Device device) {
  current = device.isCuda() ? &cuda::enter(device.index(), pushed) : &cpu::backendFor(device);
}

Scope::~Scope() {
  if (pushed)
    cuda::leave();
}

namespace {
struct Generation {
  int sm, multiprocessors;
};
constexpr Generation kGenerations[] = {{80, 108}, {86, 84}, {87, 16}, {89, 128}, {90, 132}};
} // namespace

std::string nameOf(Target target) {
  std::string gpu = "sm_" + std::to_string(target.sm);
  if (!target.host)
    return gpu;
  return target.sm ? "host-" + gpu : "host";
}

Target parseTarget(std::string_view name) {
  if (name == "host")
    return {0, true};
  std::string known;
  for (Generation generation : kGenerations) {
    for (Target target : {Target{generation.sm, false}, Target{generation.sm, true}})
      if (name == nameOf(target))
        return target;
    known += nameOf(Target{generation.sm, false}) + ", ";
  }
  throw Error(Error::Kind::Value,
              "unknown target '" + std::string(name) + "': the targets are " + known + "and host");
}

int typicalMultiprocessors(Target target) {
  for (Generation generation : kGenerations)
    if (generation.sm == target.sm)
      return generation.multiprocessors;
  return countCores();
}

} // namespace nereid::device
