#include "HostArray.h"

#include "nereid/Detail.h"
#include "nereid/Error.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>
#include <random>

namespace nereid::tools {
namespace {

/// A binary float that C++ has no type for.
template <typename Bits, DType kType>
class SmallFloat {
public:
  SmallFloat() = default;
  explicit SmallFloat(double value) : bits(detail::encodeSmallFloat(value, kType)) {}
  explicit operator double() const { return detail::decodeSmallFloat(bits, kType); }

private:
  Bits bits;
};

/// Calls `function` with a value of the C++ type that stores an element of `type`.
template <typename Function>
auto withStorageType(DType type, Function function) {
  switch (type) { // clang-format off
  case DType::Bool:
  case DType::U8: return function(std::uint8_t());
  case DType::U16: return function(std::uint16_t());
  case DType::U32: return function(std::uint32_t());
  case DType::U64: return function(std::uint64_t());
  case DType::I8: return function(std::int8_t());
  case DType::I16: return function(std::int16_t());
  case DType::I32: return function(std::int32_t());
  case DType::I64: return function(std::int64_t());
  case DType::F8E4M3: return function(SmallFloat<std::uint8_t, DType::F8E4M3>());
  case DType::F8E5M2: return function(SmallFloat<std::uint8_t, DType::F8E5M2>());
  case DType::F16: return function(SmallFloat<std::uint16_t, DType::F16>());
  case DType::BF16: return function(SmallFloat<std::uint16_t, DType::BF16>());
  case DType::F32: return function(float());
  case DType::F64: break;
  } // clang-format on
  return function(double());
}

template <typename Integer>
bool holdsExactly(double value) {
  using Limits = std::numeric_limits<Integer>;
  return value == std::trunc(value) && value >= static_cast<double>(Limits::min()) &&
         value < std::ldexp(1.0, Limits::digits);
}

} // namespace

std::size_t byteCount(DType type, const Shape &shape) {
  if (std::ranges::count(shape, 0))
    return 0;
  std::int64_t count = sizeOf(type);
  for (std::int64_t extent : shape)
    if (__builtin_mul_overflow(count, extent, &count))
      throw Error(Error::Kind::Value, "the array has more than 2^63 bytes");
  return count;
}

HostArray HostArray::zeros(DType type, Shape shape) {
  std::size_t count = byteCount(type, shape);
  try {
    return {type, std::move(shape), std::vector<std::byte>(count)};
  } catch (const std::bad_alloc &) {
    throw Error(Error::Kind::Resources, "can't allocate " + std::to_string(count) + " bytes");
  }
}

HostArray HostArray::randn(DType type, Shape shape, std::uint64_t seed) {
  if (!isFloat(type))
    throw Error(Error::Kind::Value,
                "randn needs a floating-point type, not " + std::string(nameOf(type)));
  HostArray array = zeros(type, std::move(shape));
  // Box-Muller, since std::normal_distribution differs between standard libraries.
  std::mt19937_64 random(seed);
  auto uniform = [&] { return (static_cast<double>(random() >> 11) + 1) * 0x1p-53; };
  for (std::size_t i = 0; i < array.size(); ++i) {
    double radius = std::sqrt(-2 * std::log(uniform()));
    array.set(i, radius * std::cos(2 * std::numbers::pi * uniform()));
  }
  return array;
}

double HostArray::get(std::size_t index) const {
  return withStorageType(type, [&](auto element) {
    std::memcpy(&element, &bytes[index * sizeof element], sizeof element);
    return static_cast<double>(element);
  });
}

void HostArray::set(std::size_t index, double value) {
  withStorageType(type, [&]<typename Element>(Element element) {
    if constexpr (std::is_integral_v<Element>)
      if (!(type == DType::Bool ? holdsExactly<bool>(value) : holdsExactly<Element>(value)))
        throw Error(Error::Kind::Value,
                    std::string(nameOf(type)) + " can't hold " + Constant(value).str());
    element = static_cast<Element>(value);
    std::memcpy(&bytes[index * sizeof element], &element, sizeof element);
  });
}

HostArray HostArray::convertTo(DType other) const {
  if (other == type)
    return *this;
  HostArray result = zeros(other, shape);
  for (std::size_t i = 0; i < size(); ++i) {
    double value = get(i);
    if (!isFloat(type) && !isFloat(other) && std::abs(value) >= 0x1p53)
      throw Error(Error::Kind::Value, "integers of 2^53 and more can't be converted");
    result.set(i, value);
  }
  return result;
}

} // namespace nereid::tools
