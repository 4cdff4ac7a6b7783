// What the Python package needs to put a launch into a framework's graph.

#include "Planner.h"
#include "nereid/Detail.h"
#include "nereid/Support/Constants.h"

#include "llvm/ADT/StringExtras.h"

namespace nereid {

std::optional<std::vector<std::uintptr_t>>
detail::writtenAddresses(const Kernel &kernel, Device device, std::span<const Argument> arguments,
                         const LaunchOptions &options) {
  Grid grid(GridSize{});
  runtime::KernelCall call(runtime::Dispatcher::of(kernel).kernel, std::nullopt, grid, arguments,
                           options);
  call.configure(0);
  const compiler::Traits &traits =
      runtime::traitsOf(call, device::CurrentDevice(device).backend().target);
  if (traits.writesUntraced || traits.hasUncheckedAccess)
    return std::nullopt;
  std::vector<std::uintptr_t> addresses;
  addresses.reserve(traits.written.size());
  for (int index : traits.written)
    addresses.push_back(call.arguments()[index].bits());
  return addresses;
}

std::string detail::fingerprint(const Constant &constant) {
  return llvm::toHex(llvm::BLAKE3::hash<16>(llvm::arrayRefFromStringRef(fingerprintOf(constant))));
}

} // namespace nereid
