#include "Numbers.h"

#include "nereid/Detail.h"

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

std::uint64_t encodeFloat(const Argument &number, DType dtype) {
  double real = toReal(number);
  switch (dtype) {
  case DType::F64:
    return std::bit_cast<std::uint64_t>(real);
  case DType::F32:
    return std::bit_cast<std::uint32_t>(static_cast<float>(real));
  default:
    return detail::encodeSmallFloat(real, dtype);
  }
}

} // namespace nereid::runtime
