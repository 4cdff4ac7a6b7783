// What a launch asks of the compiler, as it does `builtinKernel`. The layer `Runtime` defines
// these, or else lib/NoCompiler.cpp.

#ifndef NEREID_LAUNCH_COMPILING_H
#define NEREID_LAUNCH_COMPILING_H

#include "nereid/Launch/Variant.h"

namespace nereid::runtime {

/// False without the compiler, and while a miss of the cache is set to be an error.
bool mayCompile();

std::string printLevel(const Variant &variant, CompiledKernel::Level level);

} // namespace nereid::runtime

#endif // NEREID_LAUNCH_COMPILING_H
