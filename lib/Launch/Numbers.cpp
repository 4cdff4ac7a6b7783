#include "Numbers.h"

#include <cmath>
#include <utility>

namespace nereid::runtime {

using Kind = Argument::Kind;

DType naturalType(const Argument &number) {
  switch (number.kind()) {
  case Kind::Bool:
    return DType::Bool;
  case Kind::Integer:
    return std::in_range<std::int32_t>(static_cast<std::int64_t>(number.bits())) ? DType::I32
                                                                                 : DType::I64;
  case Kind::Unsigned:
    return DType::U64;
  default:
    return DType::F32;
  }
}

bool fits(const Argument &integer, DType dtype, bool isSignless) {
  auto value = static_cast<std::int64_t>(integer.bits());
  if (integer.kind() == Kind::Unsigned)
    return dtype == DType::U64 || (isSignless && dtype == DType::I64);
  int bits = dtype == DType::Bool ? 1 : 8 * static_cast<int>(sizeOf(dtype));
  if (isSignedInteger(dtype) && (value < 0 || !isSignless))
    return value >> (bits - 1) == (value < 0 ? -1 : 0);
  return value >= 0 && value >> (bits - 1) <= 1;
}

static double toReal(const Argument &number) {
  if (number.kind() == Kind::Real)
    return std::bit_cast<double>(number.bits());
  if (number.kind() == Kind::Integer)
    return static_cast<double>(static_cast<std::int64_t>(number.bits()));
  return static_cast<double>(number.bits());
}

/// Rounds to the nearest, and ties to even. A format without infinities has one NaN in their place.
static std::uint64_t narrow(double real, int exponentBits, int fractionBits,
                            bool hasInfinity = true) {
  std::uint64_t sign = std::uint64_t{std::signbit(real)} << (exponentBits + fractionBits);
  std::uint64_t one = std::uint64_t{1} << fractionBits, all = (one << exponentBits) - 1;
  std::uint64_t beyond = hasInfinity ? all + 1 - one : all;
  if (!std::isfinite(real))
    return sign | beyond | (std::isnan(real) ? one / 2 : 0);
  int least = 2 - (1 << (exponentBits - 1)), exponent = std::max(std::ilogb(real), least);
  // The leading one, and any carry of the rounding, add to the exponent's field.
  auto units = static_cast<std::uint64_t>(
      std::nearbyint(std::ldexp(std::abs(real), fractionBits - exponent)));
  return sign | std::min((exponent - least) * one + units, beyond);
}

std::uint64_t encodeFloat(const Argument &number, DType dtype) {
  double real = toReal(number);
  switch (dtype) {
  case DType::F64:
    return std::bit_cast<std::uint64_t>(real);
  case DType::F32:
    return std::bit_cast<std::uint32_t>(static_cast<float>(real));
  case DType::BF16:
    return narrow(real, 8, 7);
  case DType::F16:
    return narrow(real, 5, 10);
  case DType::F8E5M2:
    return narrow(real, 5, 2);
  default:
    return narrow(real, 4, 3, /*hasInfinity=*/false);
  }
}

} // namespace nereid::runtime
