// Real numbers on a device, in any of the operators' dtypes, written and read as doubles.

#ifndef NEREID_TEST_REALARRAY_H
#define NEREID_TEST_REALARRAY_H

#include "Support.h"

namespace nereid::test {

using Doubles = std::vector<double>;
using Integers = std::vector<std::int64_t>;

/// Normally distributed multiples of 1/16 below 16, which every dtype holds exactly.
Doubles randomDoubles(std::size_t count, unsigned seed = 0);

/// The spacing of a dtype's values just above 1.
double epsilonOf(DType dtype);

class RealArray {
public:
  /// Values that the dtype doesn't hold exactly are cut short.
  RealArray(const Stream &stream, const Doubles &values, DType dtype = DType::F32);

  /// A view from the element `first` on.
  Tensor tensor(Sizes shape, Sizes strides = {}, std::int64_t first = 0) const;
  Doubles read() const;

private:
  DType dtype;
  Array<std::uint8_t> bytes;
};

/// The offset of each element of a strided tensor, in row-major order.
Integers offsetsOf(const Integers &shape, const Integers &strides, std::int64_t first = 0);

} // namespace nereid::test

#endif // NEREID_TEST_REALARRAY_H
