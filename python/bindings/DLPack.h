// The part of DLPack's ABI (version 1.3) that the bindings read. Distributions ship headers from
// before the exchange table, so the layouts are declared here.

#ifndef NEREID_PYTHON_DLPACK_H
#define NEREID_PYTHON_DLPACK_H

#include "nereid/DLPack.h"

namespace nereid::python::dlpack {

inline constexpr std::uint32_t kMajorVersion = 1;
inline constexpr std::uint64_t kReadOnlyFlag = 1;

struct Version {
  std::uint32_t major, minor;
};

/// `DLTensor`. An unversioned capsule, "dltensor", starts with one.
using View = nereid_tensor;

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
  int (*currentStream)(std::int32_t deviceType, std::int32_t index, void **stream);
};

} // namespace nereid::python::dlpack

#endif // NEREID_PYTHON_DLPACK_H
