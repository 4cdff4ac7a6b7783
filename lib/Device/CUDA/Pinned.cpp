// Asking the driver about host memory, in a process that may never use a GPU.

#include "Driver.h"
#include "nereid/Detail.h"

#include <atomic>
#include <dlfcn.h>
#include <link.h>

namespace nereid {

using device::cuda::PointerAttribute, device::cuda::Result;
using GetAttributes = Result (*)(unsigned count, const PointerAttribute *which, void **values,
                                 const void *address);

/// Null until somebody has loaded the driver. Looking for it takes microseconds, so that is done
/// again only when the process has loaded more libraries.
static GetAttributes findInLoadedDriver() {
  static std::atomic<GetAttributes> found;
  static std::atomic<unsigned long long> searchedAt;
  if (found)
    return found;
  unsigned long long loads = 0;
  dl_iterate_phdr(
      [](dl_phdr_info *first, std::size_t, void *count) {
        *static_cast<unsigned long long *>(count) = first->dlpi_adds;
        return 1;
      },
      &loads);
  if (loads != searchedAt) {
    if (void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD))
      found = reinterpret_cast<GetAttributes>(dlsym(library, "cuPointerGetAttributes"));
    searchedAt = loads;
  }
  return found;
}

bool detail::isPinned(const void *address) {
  constexpr unsigned kHostMemory = 1;
  constexpr PointerAttribute kWanted[] = {PointerAttribute::MemoryType,
                                          PointerAttribute::DeviceAddress};
  unsigned type = 0;
  const void *onDevice = nullptr; // It stays null on a thread without a context.
  void *values[] = {&type, static_cast<void *>(&onDevice)};
  // A driver that hasn't been initialized fails, and stays as it is.
  GetAttributes getAttributes = findInLoadedDriver();
  return getAttributes && getAttributes(2, kWanted, values, address) == Result::Success &&
         type == kHostMemory && (!onDevice || onDevice == address);
}

} // namespace nereid
