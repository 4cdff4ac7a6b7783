#include "Commands.h"
#include "nereid/Cache.h"
#include "nereid/Device.h"
#include "nereid/Monitoring.h"

#include <iomanip>
#include <iostream>

namespace nereid::tools {

static std::ostream &startRow(const std::string &label) {
  return std::cout << std::left << std::setw(10) << label;
}

static void printDevice(Device device) {
  DeviceInfo info = device.info();
  startRow(device.isCuda() ? "cuda:" + std::to_string(device.index()) : "cpu")
      << info.name << ", target " << info.target << ", " << (info.memoryBytes >> 20) << " MiB";
  if (device.isCuda())
    std::cout << ", " << info.multiprocessors << " multiprocessors, " << (info.cacheBytes >> 20)
              << " MiB of L2, driver for CUDA " << info.driver;
  std::cout << "\n";
}

static void info(const CommandLine &line) {
  line.allowOperands(0);
  std::string directory = cache::options().directory;
  startRow("version") << version() << "\n";
  startRow("cache") << (directory.empty() ? "none" : directory) << "\n";
  // The CPU comes first, so that it is shown even if a GPU turns out to be unusable.
  printDevice(Device::cpu());
  for (int index = 0, count = Device::cudaCount(); index < count; ++index)
    printDevice(Device::cuda(index));
  startRow("default") << Device::preferred().str() << "\n";
}

Command infoCommand() {
  return {"nereid info", "", "Shows the version, the cache folder and the devices.", {}, "", info};
}

} // namespace nereid::tools
