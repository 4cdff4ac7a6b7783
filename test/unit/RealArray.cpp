#include "RealArray.h"

#include <cmath>
#include <cstring>
#include <random>

namespace nereid::test {

Doubles randomDoubles(std::size_t count, unsigned seed) {
  std::mt19937 random(seed + count);
  std::normal_distribution<double> normal(0, 2);
  Doubles values(count);
  for (double &value : values)
    value = std::clamp(std::round(16 * normal(random)), -255.0, 255.0) / 16;
  return values;
}

double epsilonOf(DType dtype) {
  int bits = dtype == DType::BF16 ? 7 : dtype == DType::F16 ? 10 : dtype == DType::F32 ? 23 : 52;
  return std::ldexp(1, -bits);
}

static std::uint64_t encode(double value, DType dtype) {
  auto single = std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (dtype == DType::F16)
    return std::bit_cast<std::uint16_t>(static_cast<_Float16>(value));
  if (dtype == DType::F64)
    return std::bit_cast<std::uint64_t>(value);
  return dtype == DType::BF16 ? single >> 16 : single;
}

static double decode(std::uint64_t bits, DType dtype) {
  if (dtype == DType::F16)
    return std::bit_cast<_Float16>(static_cast<std::uint16_t>(bits));
  if (dtype == DType::F64)
    return std::bit_cast<double>(bits);
  return std::bit_cast<float>(static_cast<std::uint32_t>(dtype == DType::BF16 ? bits << 16 : bits));
}

static std::vector<std::uint8_t> encodeAll(const Doubles &values, DType dtype) {
  std::vector<std::uint8_t> bytes(values.size() * sizeOf(dtype));
  for (std::size_t i = 0; i < values.size(); ++i) {
    std::uint64_t bits = encode(values[i], dtype);
    std::memcpy(&bytes[i * sizeOf(dtype)], &bits, sizeOf(dtype));
  }
  return bytes;
}

RealArray::RealArray(const Stream &stream, const Doubles &values, DType dtype)
    : dtype(dtype), bytes(stream, encodeAll(values, dtype)) {}

Tensor RealArray::tensor(Sizes shape, Sizes strides, std::int64_t first) const {
  return {bytes.data() + first * sizeOf(dtype), dtype, bytes.tensor().device(), shape, strides};
}

Doubles RealArray::read() const {
  std::vector<std::uint8_t> raw = bytes.read();
  Doubles values(raw.size() / sizeOf(dtype));
  for (std::size_t i = 0; i < values.size(); ++i) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &raw[i * sizeOf(dtype)], sizeOf(dtype));
    values[i] = decode(bits, dtype);
  }
  return values;
}

Integers offsetsOf(const Integers &shape, const Integers &strides, std::int64_t first) {
  Integers offsets{first};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    Integers longer;
    for (std::int64_t offset : offsets)
      for (std::int64_t i = 0; i < shape[axis]; ++i)
        longer.push_back(offset + i * strides[axis]);
    offsets = std::move(longer);
  }
  return offsets;
}

} // namespace nereid::test
