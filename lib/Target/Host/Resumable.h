#ifndef NEREID_LIB_TARGET_HOST_RESUMABLE_H
#define NEREID_LIB_TARGET_HOST_RESUMABLE_H

#include <cstdint>

namespace llvm {
class Function;
} // namespace llvm

namespace nereid::target {

/// `void nereid_wait(i32 HostWait)`, which host code calls where a GPU thread would wait.
inline constexpr const char *kWaitFunction = "nereid_wait";
/// The first bytes of a thread's frame. Masked accesses go there, so that they need no branch.
inline constexpr int kSinkBytes = 64;
inline constexpr int kFrameAlignment = 64;

/// Turns each wait of a host kernel into a return, after which the next call carries on. That makes
/// a thread a fiber without a stack of its own. Its slots, for which a stack may be too small, go
/// into the frame too. Returns the size of that.
std::int64_t makeResumable(llvm::Function &kernel);

} // namespace nereid::target

#endif // NEREID_LIB_TARGET_HOST_RESUMABLE_H
