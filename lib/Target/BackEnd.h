#ifndef NEREID_LIB_TARGET_BACKEND_H
#define NEREID_LIB_TARGET_BACKEND_H

#include "llvm/Target/TargetMachine.h"

namespace nereid::target {

size_t countLoops(const llvm::Function &kernel);

/// Runs LLVM's code generator on a kernel's module, in time that is linear in the kernel's size.
std::string runBackEnd(llvm::Function &kernel, llvm::TargetMachine &machine,
                       llvm::CodeGenFileType type);

} // namespace nereid::target

#endif // NEREID_LIB_TARGET_BACKEND_H
