#include "Numbers.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/Support/MathExtras.h"

namespace nereid::runtime {

using Kind = Argument::Kind;

DType naturalType(const Argument &number) {
  switch (number.kind()) {
  case Kind::Bool:
    return DType::Bool;
  case Kind::Integer:
    return llvm::isInt<32>(static_cast<std::int64_t>(number.bits())) ? DType::I32 : DType::I64;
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
  if (isSignedInteger(dtype) && (value < 0 || !isSignless))
    return llvm::isIntN(8 * sizeOf(dtype), value);
  return value >= 0 && llvm::isUIntN(dtype == DType::Bool ? 1 : 8 * sizeOf(dtype), value);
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
  using llvm::APFloat;
  auto narrow = [&](const llvm::fltSemantics &format) {
    APFloat value(real);
    bool inexact = false;
    value.convert(format, APFloat::rmNearestTiesToEven, &inexact);
    return value.bitcastToAPInt().getZExtValue();
  };
  switch (dtype) {
  case DType::F64:
    return std::bit_cast<std::uint64_t>(real);
  case DType::F32:
    return std::bit_cast<std::uint32_t>(static_cast<float>(real));
  case DType::BF16:
    return narrow(APFloat::BFloat());
  case DType::F16:
    return narrow(APFloat::IEEEhalf());
  case DType::F8E5M2:
    return narrow(APFloat::Float8E5M2());
  default:
    return narrow(APFloat::Float8E4M3FN());
  }
}

} // namespace nereid::runtime
