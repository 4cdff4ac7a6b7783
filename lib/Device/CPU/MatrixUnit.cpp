#include "MatrixUnit.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <vector>

namespace nereid::device::cpu {

template <typename T>
static T readAt(const std::byte *bytes, std::size_t index) {
  T value;
  std::memcpy(&value, bytes + index * sizeof(T), sizeof(T));
  return value;
}

template <typename T>
static void writeAt(std::byte *bytes, std::size_t index, T value) {
  std::memcpy(bytes + index * sizeof(T), &value, sizeof(T));
}

void loadMatrices(const Mailboxes &lanes, std::size_t instructions, std::size_t count,
                  bool transposed, llvm::function_ref<const std::byte *(std::uint64_t)> rowAt) {
  for (std::size_t word = 0; word < instructions * count; ++word) {
    std::array<const std::byte *, 8> rows{};
    for (std::size_t row = 0; row < rows.size(); ++row)
      rows[row] = rowAt(readAt<std::uint64_t>(lanes[word % count * 8 + row], word / count));
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
      for (std::size_t half = 0; half < 2; ++half) {
        std::size_t row = lane / 4, column = lane % 4 * 2 + half;
        if (transposed)
          std::swap(row, column);
        writeAt(lanes[lane] + instructions * 8, 2 * word + half,
                readAt<std::uint16_t>(rows[row], column));
      }
    }
  }
}

static double decodeF16(std::uint16_t bits) {
  int exponent = bits >> 10 & 31, fraction = bits & 1023;
  double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                : exponent == 0 ? fraction * 0x1p-24
                                : (1024 + fraction) * 0x1p-25 * (1 << exponent);
  return bits >> 15 ? -size : size;
}

static double decodeElement(HostElement element, const std::byte *bytes, std::size_t index) {
  switch (element) {
  case HostElement::F16:
    return decodeF16(readAt<std::uint16_t>(bytes, index));
  case HostElement::BF16:
    return std::bit_cast<float>(std::uint32_t{readAt<std::uint16_t>(bytes, index)} << 16);
  case HostElement::TF32:
    return std::bit_cast<float>(readAt<std::uint32_t>(bytes, index) & 0xffffe000);
  case HostElement::I8:
    return readAt<std::int8_t>(bytes, index);
  case HostElement::F64:
    break;
  }
  return readAt<double>(bytes, index);
}

namespace {

/// An instruction of shape M x 8 x K. A lane is in group `lane / 4`, at place `lane % 4`.
struct Instruction {
  explicit Instruction(HostElement element)
      : isDouble(element == HostElement::F64), perRegister(element == HostElement::I8     ? 4
                                                           : element <= HostElement::BF16 ? 2
                                                                                          : 1),
        m(isDouble ? 8 : 16), k(isDouble ? 4 : 8 * perRegister) {}

  /// Where a lane's element `i` is in the row-major M x K matrix A. Its registers take the upper
  /// rows and then the lower ones, of the first half of K and then of the second.
  std::size_t inLeft(std::size_t lane, std::size_t i) const {
    std::size_t reg = i / perRegister;
    return (lane / 4 + reg % 2 * 8) * k + reg / 2 * (k / 2) + lane % 4 * perRegister +
           i % perRegister;
  }
  /// Likewise in the column-major K x 8 matrix B.
  std::size_t inRight(std::size_t lane, std::size_t i) const {
    return lane / 4 * k + i / perRegister * (k / 2) + lane % 4 * perRegister + i % perRegister;
  }

  bool isDouble;
  std::size_t perRegister, m, k;
};

} // namespace

void multiplyFragments(const Mailboxes &lanes, HostElement element, std::size_t lefts,
                       std::size_t rights) {
  Instruction shape(element);
  std::size_t leftSize = shape.m * shape.k, rightSize = 8 * shape.k;
  std::size_t leftEach = leftSize / kWarpSize, rightEach = rightSize / kWarpSize;
  std::vector<double> a(lefts * leftSize), b(rights * rightSize);
  for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
    for (std::size_t i = 0; i < lefts * leftEach; ++i)
      a[i / leftEach * leftSize + shape.inLeft(lane, i % leftEach)] =
          decodeElement(element, lanes[lane], i);
    for (std::size_t i = 0; i < rights * rightEach; ++i)
      b[i / rightEach * rightSize + shape.inRight(lane, i % rightEach)] =
          decodeElement(element, lanes[lane], lefts * leftEach + i);
  }

  std::size_t sumEach = shape.m * 8 / kWarpSize;
  for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
    std::byte *sums = lanes[lane] + lefts * (shape.isDouble ? 8 : 16) + rights * 8;
    for (std::size_t i = 0; i < lefts * rights * sumEach; ++i) {
      std::size_t pair = i / sumEach, row = lane / 4 + i % sumEach / 2 * 8,
                  column = lane % 4 * 2 + i % 2;
      const double *x = &a[pair / rights * leftSize + row * shape.k];
      const double *y = &b[pair % rights * rightSize + column * shape.k];
      double sum = 0;
      for (std::size_t step = 0; step < shape.k; ++step)
        sum += x[step] * y[step];
      if (shape.isDouble)
        writeAt(sums, i, readAt<double>(sums, i) + sum);
      else if (element == HostElement::I8)
        writeAt(sums, i,
                readAt<std::uint32_t>(sums, i) + static_cast<std::uint32_t>(static_cast<int>(sum)));
      else
        writeAt(sums, i, static_cast<float>(readAt<float>(sums, i) + sum));
    }
  }
}

} // namespace nereid::device::cpu
