#ifndef NEREID_LIB_TARGET_HOST_METERING_H
#define NEREID_LIB_TARGET_HOST_METERING_H

namespace llvm {
class Function;
} // namespace llvm

namespace nereid::target {

/// Makes each loop of a host kernel draw on the thread's `HostMeter`, so that it can be
/// interrupted.
void meterLoops(llvm::Function &kernel);

} // namespace nereid::target

#endif // NEREID_LIB_TARGET_HOST_METERING_H
