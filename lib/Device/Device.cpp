#include "nereid/Device.h"

#include "CPU/CpuBackend.h"
#include "CUDA/Contexts.h"
#include "CUDA/Driver.h"

namespace nereid {

int Device::cudaCount() { return device::cuda::countGpus(); }

Device Device::preferred() {
  if (cudaCount() == 0)
    return cpu();
  device::cuda::describeGpu(0); // Throws if it is too old.
  return cuda();
}

Device Device::parse(std::string_view text) {
  if (text == "cpu")
    return cpu();
  if (text == "cuda")
    return cuda();
  if (constexpr std::string_view kPrefix = "cuda:"; text.starts_with(kPrefix))
    if (int index = detail::parseNumber<int>(text.substr(kPrefix.size())).value_or(-1); index >= 0)
      return cuda(index);
  throw Error(Error::Kind::Value,
              "unknown device '" + std::string(text) + "': expected cpu, cuda or cuda:N");
}

std::string Device::str() const { return gpu ? "cuda:" + std::to_string(number) : "cpu"; }

DeviceInfo Device::info() const {
  return gpu ? device::cuda::describeGpu(number).info : device::cpu::backendFor(*this).info;
}

void detail::raiseAnyFault(Device device) {
  if (std::optional<Error> error = device::CurrentDevice(device).backend().faults.takeAny())
    throw Error(*error);
}

const Architecture &detail::architectureOf(Device device) {
  return *Target::parse(device.info().target);
}

} // namespace nereid
