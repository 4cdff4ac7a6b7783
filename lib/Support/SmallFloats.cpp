// The floats that C++ has no type for. Without its sign, a float's code counts the values from 0
// on:
//
//     f8e5m2    0x01 is 2^-16    0x04 is 2^-14    0x3c is 1    0x7b is 57344    0x7c is infinity

#include "nereid/Detail.h"

#include <algorithm>
#include <cmath>

namespace nereid::detail {
namespace {

struct FloatFormat {
  explicit FloatFormat(DType dtype)
      : fractionBits(dtype == DType::F16      ? 10
                     : dtype == DType::BF16   ? 7
                     : dtype == DType::F8E4M3 ? 3
                                              : 2),
        hasInfinity(dtype != DType::F8E4M3), sign(1 << (8 * sizeOf(dtype) - 1)) {}

  int fractionBits;
  bool hasInfinity; ///< Otherwise it has one NaN in that place.
  int sign;
  int one = 1 << fractionBits;                      ///< Of the exponent's field.
  int beyond = hasInfinity ? sign - one : sign - 1; ///< The first code that isn't finite.
  int leastExponent = 2 - sign / one / 2;
};

} // namespace

std::uint16_t encodeSmallFloat(double real, DType dtype) {
  FloatFormat format(dtype);
  int sign = std::signbit(real) ? format.sign : 0;
  if (!std::isfinite(real))
    return sign | format.beyond | (std::isnan(real) ? format.one / 2 : 0);
  int exponent = std::max(std::ilogb(real), format.leastExponent);
  // The leading one, and any carry of the rounding, add to the exponent's field.
  auto units =
      static_cast<int>(std::nearbyint(std::ldexp(std::abs(real), format.fractionBits - exponent)));
  return sign | std::min((exponent - format.leastExponent) * format.one + units, format.beyond);
}

double decodeSmallFloat(std::uint16_t bits, DType dtype) {
  FloatFormat format(dtype);
  int code = bits & (format.sign - 1), steps = std::max(code / format.one - 1, 0);
  double magnitude =
      std::ldexp(code - steps * format.one, steps + format.leastExponent - format.fractionBits);
  if (code >= format.beyond)
    magnitude = format.hasInfinity && code == format.beyond ? HUGE_VAL : std::nan("");
  return bits & format.sign ? -magnitude : magnitude;
}

} // namespace nereid::detail
