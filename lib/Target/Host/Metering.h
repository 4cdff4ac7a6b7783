#ifndef NEREID_LIB_TARGET_HOST_METERING_H
#define NEREID_LIB_TARGET_HOST_METERING_H

namespace llvm {
class Function;
} // namespace llvm

namespace nereid::target {

/// Makes each loop of a host kernel draw on the thread's `HostMeter`, so that it can be
/// interrupted. A short loop may be spared that, and paid for by what is around it.
void meterLoops(llvm::Function &kernel, bool sparesShortLoops);

} // namespace nereid::target

#endif // NEREID_LIB_TARGET_HOST_METERING_H
