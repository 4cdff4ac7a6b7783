#ifndef NEREID_TOOLS_NPY_H
#define NEREID_TOOLS_NPY_H

#include "HostArray.h"

#include <string>
#include <string_view>

namespace nereid::tools {

/// Decodes NumPy's `.npy` format, versions 1 to 3, in either byte order and either axis order.
/// Throws an `Error` that says what is wrong with the contents.
HostArray decodeNpy(std::string_view contents);

HostArray readNpy(const std::string &path);

/// Replaces `path` only once the new file is complete. NumPy has no bf16 or fp8, so these are
/// written as f32, which holds every such value exactly.
void writeNpy(const std::string &path, const HostArray &array);

} // namespace nereid::tools

#endif // NEREID_TOOLS_NPY_H
