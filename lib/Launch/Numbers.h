// From a launch's numbers, which have no type, to a kernel's scalars.

#ifndef NEREID_LAUNCH_NUMBERS_H
#define NEREID_LAUNCH_NUMBERS_H

#include "nereid/Argument.h"

namespace nereid::runtime {

/// The type that a number takes if its parameter has no annotation.
DType naturalType(const Argument &number);
/// Whether an integer type has room for an integer or a bool.
bool fits(const Argument &integer, DType dtype, bool isSignless);
/// The bits of the nearest float of this type.
std::uint64_t encodeFloat(const Argument &number, DType dtype);

} // namespace nereid::runtime

#endif // NEREID_LAUNCH_NUMBERS_H
