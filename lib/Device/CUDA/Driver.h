// The CUDA driver, opened on first use. The types here mirror those of cuda.h, so that building
// needs no toolkit. A device address is a `void *`, which is passed just like a `CUdeviceptr`.

#ifndef NEREID_DEVICE_CUDA_DRIVER_H
#define NEREID_DEVICE_CUDA_DRIVER_H

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

namespace nereid::device::cuda {

struct Context;
struct Event;
struct Function;
struct Graph;
struct GraphExecutable;
struct Link;
struct Module;
struct Physical;
struct Pool;

// NOLINTBEGIN(performance-enum-size): the driver reads and writes these as ints.
enum class Result {
  Success = 0,
  OutOfMemory = 2,
  NotInitialized = 3,
  StubLibrary = 34,
  DeviceUnavailable = 46,
  NoDevice = 100,
  InvalidPtx = 218,
  JitCompilerNotFound = 221,
  UnsupportedPtxVersion = 222,
  NotReady = 600,
  IllegalAddress = 700,
  LaunchOutOfResources = 701,
  CooperativeLaunchTooLarge = 720,
  SystemNotReady = 802,
  SystemDriverMismatch = 803,
  CompatNotSupported = 804,
  StreamCaptureInvalidated = 901,
  StreamCaptureUnjoined = 904,
  StreamCaptureImplicit = 906,
  InvalidClusterSize = 912,
};
enum class DeviceAttribute {
  Multiprocessors = 16,
  L2Bytes = 38,
  CapabilityMajor = 75,
  CapabilityMinor = 76,
  MaxSharedBytesOptIn = 97,
  HasMemoryPools = 115,
};
enum class FunctionAttribute {
  MaxThreads = 0,
  LocalBytes = 3,
  Registers = 4,
  MaxDynamicSharedBytes = 8,
  AllowNonPortableCluster = 14,
};
enum class LaunchAttributeId { Cooperative = 2, ClusterSize = 4, AllowOverlap = 6 };
enum class JitOption { ErrorLog = 5, ErrorLogBytes = 6, LineInfo = 13 };
enum class JitInput { Ptx = 1 };
enum class CaptureStatus { None = 0 };
enum class CaptureMode { ThreadLocal = 1, Relaxed = 2 };
enum class PointerAttribute { MemoryType = 2, DeviceAddress = 3 };
enum class PoolAttribute { ReleaseThreshold = 4 };
enum class MapElement { U8 = 0, U16 = 1, U32 = 2, U64 = 4 };
// NOLINTEND(performance-enum-size)

inline constexpr unsigned kHostAllocPortable = 1, kHostAllocDeviceMap = 2;

/// `CUlaunchAttribute`, for the attributes whose value is a few integers.
struct LaunchAttribute {
  LaunchAttributeId id;
  alignas(8) unsigned value[16];
};

/// `CUtensorMap`.
struct alignas(64) EncodedMap {
  std::uint64_t opaque[16];
};

struct LaunchConfig {
  std::array<unsigned, 3> grid, threadBlock;
  unsigned sharedBytes;
  void *stream;
  LaunchAttribute *attributes;
  unsigned attributeCount;
};

/// `CUmemPoolProps`, for pinned memory on a device.
struct PoolProperties {
  int allocationType = 1, handleTypes = 0, locationType = 1, device = 0;
  void *reserved[9]{};
};

/// `CUmemAllocationProp`, for memory on a device.
struct PhysicalProperties {
  int allocationType = 1, handleTypes = 0, locationType = 1, device = 0;
  void *reserved[2]{};
};

/// `CUmemAccessDesc`, by which a device may read and write.
struct Permission {
  int locationType = 1, device = 0, flags = 3;
};

/// `CUdevResource`, for multiprocessors, with room for later versions of it.
struct Resource {
  static constexpr int kMultiprocessors = 1;
  alignas(8) int heading[24];
  int multiprocessors, rest[63];
};

struct Driver {
#define DRIVER_FUNCTION(name, ...) Result (*name)(__VA_ARGS__);
#include "Driver.def"
  /// Null before CUDA 12.4, which has no green contexts.
  Result (*cuCtxGetDevResource)(Context *context, Resource *resource, int type);
  int version; ///< 12010 for CUDA 12.1.

  /// "12.1".
  std::string versionName() const {
    return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
  }
};

/// A handle, and the driver's function that ends it.
template <typename Handle>
using Owned = std::unique_ptr<Handle, Result (*)(Handle *)>;

/// Throws an `Error` that says what to do if there is no usable driver or no GPU.
const Driver &driver();

/// 0 on a machine without a GPU. Throws if it has one that can't be used.
int countGpus();

/// Throws an `Error` with the call, the driver's name for the result, and `details`.
[[noreturn]] void fail(Result result, const char *call, const std::string &details = {});

inline void check(Result result, const char *call) {
  if (result != Result::Success)
    fail(result, call);
}

#define CUDA_CALL(name, ...) check(driver().name(__VA_ARGS__), #name)

/// While any thread captures a graph, the driver by default refuses calls such as loading a module,
/// and spoils the capture. Those made here never depend on captured work, so this allows them.
class RelaxedCapture {
public:
  RelaxedCapture() { CUDA_CALL(cuThreadExchangeStreamCaptureMode, &mode); }
  RelaxedCapture(const RelaxedCapture &) = delete;
  RelaxedCapture &operator=(const RelaxedCapture &) = delete;
  ~RelaxedCapture() { api.cuThreadExchangeStreamCaptureMode(&mode); }

private:
  const Driver &api = driver();
  CaptureMode mode = CaptureMode::Relaxed;
};

} // namespace nereid::device::cuda

#endif // NEREID_DEVICE_CUDA_DRIVER_H
