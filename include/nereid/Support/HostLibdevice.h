#ifndef NEREID_SUPPORT_HOSTLIBDEVICE_H
#define NEREID_SUPPORT_HOSTLIBDEVICE_H

#include <string_view>

namespace nereid {

/// The host's version of a libdevice function such as "__nv_tanhf", with the same C signature, or
/// null if Support/Libdevice.def doesn't list it.
void *findHostFunction(std::string_view name);

} // namespace nereid

#endif // NEREID_SUPPORT_HOSTLIBDEVICE_H
