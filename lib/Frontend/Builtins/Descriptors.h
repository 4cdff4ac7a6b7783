#ifndef NEREID_FRONTEND_BUILTINS_DESCRIPTORS_H
#define NEREID_FRONTEND_BUILTINS_DESCRIPTORS_H

#include "Builtins/Access.h"

namespace nereid::frontend {

/// A tensor descriptor. The array's sizes and strides are integers, of any type, and one for each
/// axis of the block.
Value makeDescriptor(BlockBuilder &builder, const StridedArray &array, ArrayRef<int64_t> blockShape,
                     bool padsWithNaN);

} // namespace nereid::frontend

#endif // NEREID_FRONTEND_BUILTINS_DESCRIPTORS_H
