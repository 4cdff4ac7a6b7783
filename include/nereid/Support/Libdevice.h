#ifndef NEREID_SUPPORT_LIBDEVICE_H
#define NEREID_SUPPORT_LIBDEVICE_H

#include "nereid/DType.h"

#include <span>

namespace nereid {

/// A row of Libdevice.def.
struct LibdeviceFunction {
  std::string_view row;    ///< For the table of built-ins: "libdevice.tanh(*args)".
  std::string_view symbol; ///< "__nv_tanhf".
  DType result;            ///< `Bool` stands for an `int` that is true or false.
  std::span<const DType> parameters;
};

std::span<const LibdeviceFunction> libdeviceFunctions();

} // namespace nereid

#endif // NEREID_SUPPORT_LIBDEVICE_H
