#ifndef NEREID_LAUNCH_BUILTINKERNELS_H
#define NEREID_LAUNCH_BUILTINKERNELS_H

#include "nereid/Kernel.h"

namespace nereid::runtime {

/// A kernel of a file in kernels/, such as "pack.py". The full library holds all those files, and
/// they import each other as they do on disk. Each call makes a new kernel, so keep it in a static.
///
/// Packs hold its code by these two names. So a kernel whose parameters change in meaning takes a
/// new name, and the operators' general forms go on using the old one.
Kernel builtinKernel(const std::string &file, std::string_view name);

} // namespace nereid::runtime

#endif // NEREID_LAUNCH_BUILTINKERNELS_H
