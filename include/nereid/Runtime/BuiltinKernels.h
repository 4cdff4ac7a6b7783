#ifndef NEREID_RUNTIME_BUILTINKERNELS_H
#define NEREID_RUNTIME_BUILTINKERNELS_H

#include "nereid/Kernel.h"

namespace nereid::runtime {

/// A kernel of a file in kernels/, such as "pack.py". The library holds all those files, and they
/// import each other as they do on disk. Each call makes a new kernel, so keep it in a static.
Kernel builtinKernel(const std::string &file, std::string_view name);

} // namespace nereid::runtime

#endif // NEREID_RUNTIME_BUILTINKERNELS_H
