#ifndef NEREID_DEVICE_H
#define NEREID_DEVICE_H

#include "nereid/Export.h"

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace nereid {

struct DeviceInfo {
  std::string name;        ///< The model: "NVIDIA H100 80GB HBM3", "AMD EPYC 9R14".
  std::string target;      ///< What kernels are compiled for: "sm_90", "host" or "host-sm_90".
  std::string driver;      ///< The newest CUDA version that the driver supports. Empty for the CPU.
  int multiprocessors = 0; ///< Or the CPU's cores, or those of the GPU that it emulates.
  std::size_t memoryBytes = 0; ///< Of the GPU, or of the host.
  std::size_t cacheBytes = 0;  ///< Of the GPU's L2. 0 for the CPU.
  int sharedBytes = 0;         ///< The most shared memory that a thread block can have.
};

/// The name of a place where memory lives and kernels run. Making one doesn't initialize CUDA.
class NEREID_API Device {
public:
  /// The host. With `NEREID_EMULATE=sm_90` it runs the mappings of that GPU.
  static constexpr Device cpu() { return {false, 0}; }
  /// The host, running the mappings of a GPU generation such as 90, whatever the environment says.
  static constexpr Device cpuEmulating(int sm) { return {false, sm}; }
  static constexpr Device cuda(int index = 0) { return {true, index}; }

  /// The first GPU if the machine has one, or else the CPU. A GPU that can't be used is an error.
  static Device preferred();
  /// Reads "cpu", "cuda" or "cuda:1".
  static Device parse(std::string_view text);
  /// How many GPUs this process can see. A GPU that can't be used is an error.
  static int cudaCount();

  constexpr bool isCuda() const { return gpu; }
  /// A GPU's number. 0 for the CPU.
  constexpr int index() const { return gpu ? number : 0; }
  /// What was given to `cpuEmulating`, or 0.
  constexpr int emulatedSm() const { return gpu ? 0 : number; }

  /// The inverse of `parse`.
  std::string str() const;
  DeviceInfo info() const;

  /// The CPU is one device, whatever it emulates.
  constexpr bool operator==(const Device &other) const {
    return gpu == other.gpu && index() == other.index();
  }

private:
  constexpr Device(bool gpu, int number) : number(number), gpu(gpu) {}

  std::int32_t number;
  bool gpu;
};

} // namespace nereid

#endif // NEREID_DEVICE_H
