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

/// Calls `move` with each 16 bits of a lane's words, and their place in a row.
static void moveMatrices(const Mailboxes &lanes, std::size_t instructions, std::size_t count,
                         bool transposed, auto rowAt, auto move) {
  for (std::size_t word = 0; word < instructions * count; ++word) {
    std::array<decltype(rowAt(0)), 8> rows{};
    for (std::size_t row = 0; row < rows.size(); ++row)
      rows[row] = rowAt(readAt<std::uint64_t>(lanes[word % count * 8 + row], word / count));
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
      for (std::size_t half = 0; half < 2; ++half) {
        std::size_t row = lane / 4, column = lane % 4 * 2 + half;
        if (transposed)
          std::swap(row, column);
        move(lanes[lane] + instructions * 8 + 4 * word + 2 * half, rows[row] + 2 * column);
      }
    }
  }
}

void loadMatrices(const Mailboxes &lanes, std::size_t instructions, std::size_t count,
                  bool transposed, FunctionRef<const std::byte *(std::uint64_t)> rowAt) {
  moveMatrices(lanes, instructions, count, transposed, rowAt,
               [](std::byte *own, const std::byte *shared) { std::memcpy(own, shared, 2); });
}

void storeMatrices(const Mailboxes &lanes, std::size_t instructions, std::size_t count,
                   bool transposed, FunctionRef<std::byte *(std::uint64_t)> rowAt) {
  moveMatrices(lanes, instructions, count, transposed, rowAt,
               [](const std::byte *own, std::byte *shared) { std::memcpy(shared, own, 2); });
}

static double decodeF16(std::uint16_t bits) {
  int exponent = bits >> 10 & 31, fraction = bits & 1023;
  double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                : exponent == 0 ? fraction * 0x1p-24
                                : (1024 + fraction) * 0x1p-25 * (1 << exponent);
  return bits >> 15 ? -size : size;
}

static std::size_t sizeOf(HostElement element) {
  return element <= HostElement::BF16 ? 2 : element == HostElement::TF32 ? 4 : 1;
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
  case HostElement::E5M2:
    return decodeF16(readAt<std::uint8_t>(bytes, index) << 8);
  case HostElement::E4M3: {
    unsigned bits = readAt<std::uint8_t>(bytes, index);
    return (bits & 127) == 127 ? NAN : 256 * decodeF16((bits & 128) << 8 | (bits & 127) << 7);
  }
  case HostElement::F64:
    break;
  }
  return readAt<double>(bytes, index);
}

namespace {

/// An instruction of shape M x 8 x K. A lane is in group `lane / 4`, at place `lane % 4`.
struct Instruction {
  explicit Instruction(HostElement element)
      : isDouble(element == HostElement::F64), perRegister(isDouble ? 1 : 4 / sizeOf(element)),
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

/// Adds a row times a column to element `i` of a lane's sums.
static void accumulate(HostElement element, const double *x, const double *y, std::size_t k,
                       std::byte *sums, std::size_t i) {
  double sum = 0;
  for (std::size_t step = 0; step < k; ++step)
    sum += x[step] * y[step];
  if (element == HostElement::F64)
    writeAt(sums, i, readAt<double>(sums, i) + sum);
  else if (element == HostElement::I8)
    writeAt(sums, i,
            readAt<std::uint32_t>(sums, i) + static_cast<std::uint32_t>(static_cast<int>(sum)));
  else
    writeAt(sums, i, static_cast<float>(readAt<float>(sums, i) + sum));
}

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
      accumulate(element, &a[pair / rights * leftSize + row * shape.k],
                 &b[pair % rights * rightSize + column * shape.k], shape.k, sums, i);
    }
  }
}

/// The rows or columns from `first` on of an operand in shared memory, each with its 32 bytes of K.
static std::vector<double> readOperand(HostElement element, std::uint64_t descriptor,
                                       bool transposed, std::size_t first, std::size_t count,
                                       FunctionRef<const std::byte *(std::uint64_t)> pieceAt) {
  auto field = [&](int at) { return (descriptor >> at & 0x3fff) * 16; };
  std::uint64_t start = field(0), leading = field(16), stride = field(32), mode = descriptor >> 62;
  std::uint64_t width = mode == 0 ? 16 : 256 >> mode;
  std::size_t each = 16 / sizeOf(element), k = 2 * each;
  std::vector<double> values(count * k);
  for (std::size_t line = first; line < first + count; line += transposed ? each : 1) {
    for (std::size_t step = 0; step < k; step += transposed ? 1 : each) {
      std::uint64_t offset = 0;
      if (!transposed)
        offset = line % 8 * width + line / 8 * stride + step / each * (mode == 0 ? leading : 16);
      else if (mode == 0)
        offset = line / each * stride + step % 8 * 16 + step / 8 * leading;
      else
        offset =
            2 * line % width + 2 * line / width * leading + step % 8 * width + step / 8 * stride;
      const std::byte *piece = pieceAt(swizzled(start + offset, width));
      for (std::size_t i = 0; i < each; ++i)
        values[(line - first) * k + step + i * (transposed ? k : 1)] =
            decodeElement(element, piece, i);
    }
  }
  return values;
}

void multiplyInWarpgroup(const Mailboxes &lanes, std::size_t warp, const HostProduct &product,
                         std::uint64_t left, std::uint64_t right,
                         FunctionRef<const std::byte *(std::uint64_t)> pieceAt) {
  Instruction shape(product.left);
  std::size_t sumEach = product.columns / 2, leftEach = 4 * shape.perRegister;
  for (std::size_t number = 0; number < product.instructions; ++number) {
    auto operands =
        readAt<HostProduct::Instruction>(reinterpret_cast<const std::byte *>(&product + 1), number);
    std::vector<double> a(shape.m * shape.k);
    if (product.leftBytes == 0)
      a = readOperand(product.left, operands.left + left / 16, product.leftTransposed,
                      shape.m * warp, shape.m, pieceAt);
    for (std::size_t lane = 0; product.leftBytes > 0 && lane < lanes.size(); ++lane)
      for (std::size_t i = 0; i < leftEach; ++i)
        a[shape.inLeft(lane, i)] =
            decodeElement(product.left, lanes[lane], operands.left * leftEach + i);
    std::vector<double> b = readOperand(product.right, operands.right + right / 16,
                                        product.rightTransposed, 0, product.columns, pieceAt);
    for (std::size_t lane = 0; lane < lanes.size(); ++lane)
      for (std::size_t i = 0; i < sumEach; ++i)
        accumulate(product.left, &a[(lane / 4 + i / 2 % 2 * 8) * shape.k],
                   &b[(i / 4 * 8 + lane % 4 * 2 + i % 2) * shape.k], shape.k,
                   lanes[lane] + product.leftBytes, number * sumEach % product.sums + i);
  }
}

} // namespace nereid::device::cpu
