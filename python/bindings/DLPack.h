// The part of DLPack's ABI (version 1.3) that the bindings read. Distributions ship headers from
// before the exchange table, so the layouts are declared here.

#ifndef NEREID_PYTHON_DLPACK_H
#define NEREID_PYTHON_DLPACK_H

#include <cstdint>

namespace nereid::python::dlpack {

inline constexpr std::uint32_t kMajorVersion = 1;
inline constexpr std::uint64_t kReadOnlyFlag = 1;

struct Version {
  std::uint32_t major, minor;
};

enum class DeviceType : std::int32_t { Cpu = 1, Cuda = 2, CudaHost = 3, CudaManaged = 13 };

enum class TypeCode : std::uint8_t {
  Int = 0,
  UInt = 1,
  Float = 2,
  BFloat = 4,
  Bool = 6,
  Float8E4M3FN = 10,
  Float8E5M2 = 12,
};

/// `DLTensor`. An unversioned capsule, "dltensor", starts with one.
struct View {
  void *data;
  DeviceType deviceType;
  std::int32_t deviceIndex;
  std::int32_t rank;
  TypeCode code;
  std::uint8_t bits;
  std::uint16_t lanes;
  const std::int64_t *shape;
  const std::int64_t *strides; ///< In elements. Null for row-major, before version 1.2.
  std::uint64_t byteOffset;
};
static_assert(sizeof(View) == 48);

/// `DLManagedTensorVersioned`, in a capsule named "dltensor_versioned".
struct VersionedView {
  Version version;
  void *manager;
  void (*deleter)(VersionedView *);
  std::uint64_t flags;
  View view;
};

/// `DLPackExchangeAPI`, in a capsule on a tensor's type. Each function returns 0, or sets a Python
/// exception.
struct ExchangeTable {
  Version version;
  const ExchangeTable *older;
  /// It needs no lock, and so reports to `onError` instead. `model` gives type, shape and device.
  int (*allocate)(View *model, VersionedView **made, void *context,
                  void (*onError)(void *context, const char *kind, const char *message));
  void *exportManaged, *importManaged;
  /// May be null. The shape and strides are valid until control returns to Python.
  int (*borrowView)(void *object, View *view);
  int (*currentStream)(DeviceType type, std::int32_t index, void **stream);
};

} // namespace nereid::python::dlpack

#endif // NEREID_PYTHON_DLPACK_H
