// What the Python package needs to put a launch into a framework's graph. Like Detail.h, it is no
// part of the API.

#ifndef NEREID_TRACING_H
#define NEREID_TRACING_H

#include "nereid/Kernel.h"

namespace nereid::detail {

/// The addresses among `arguments`, and in their tuples and descriptors, that this launch of an
/// untuned kernel may write through. Nothing if it may write anywhere. No memory is touched.
NEREID_API std::optional<std::vector<std::uintptr_t>>
writtenAddresses(const Kernel &kernel, Device device, std::span<const Argument> arguments,
                 const LaunchOptions &options);

/// Tells constants apart, in any process. That of a function covers all that it captures.
NEREID_API std::string fingerprint(const Constant &constant);

} // namespace nereid::detail

#endif // NEREID_TRACING_H
