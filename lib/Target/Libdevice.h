#ifndef NEREID_LIB_TARGET_LIBDEVICE_H
#define NEREID_LIB_TARGET_LIBDEVICE_H

#include "llvm/Support/Error.h"

namespace llvm {
class Module;
} // namespace llvm

namespace nereid::target {

/// Checks the module's calls of libdevice against the real functions. With `link` it brings in
/// their bodies, marked for inlining. Returns whether there were any calls.
llvm::Expected<bool> resolveLibdevice(llvm::Module &module, bool link);

} // namespace nereid::target

#endif // NEREID_LIB_TARGET_LIBDEVICE_H
