// An operator's scratch memory, which comes from the caller's allocator.

#ifndef NEREID_LIB_OPS_SCRATCH_H
#define NEREID_LIB_OPS_SCRATCH_H

#include "nereid/Buffer.h"

namespace nereid::ops {

struct Part {
  Pointer *array; ///< Gets the address.
  DType dtype;
  std::int64_t count;
};

/// One allocation for several arrays, since each costs as much as a launch. They lie in order, and
/// keep the whole's alignment.
Buffer allocateParts(const Stream &stream, std::initializer_list<Part> parts);

Pointer arrayAt(const void *data, DType dtype, std::size_t bytes);

} // namespace nereid::ops

#endif // NEREID_LIB_OPS_SCRATCH_H
