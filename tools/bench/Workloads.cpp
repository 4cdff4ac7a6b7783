#include "Workloads.h"

#include "nereid/Module.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <sstream>

namespace nereid::embedded {
std::string_view softmaxSource();
std::string_view embeddingSource();
std::string_view matmulSource();
} // namespace nereid::embedded

namespace nereid::tools {
namespace {

/// Drawing hundreds of megabytes would take seconds, so the device repeats one random piece. Its
/// length is prime, so that rows near each other differ.
std::shared_ptr<DeviceArray> randomMatrix(const Stream &stream, DType type, Shape shape) {
  auto matrix = std::make_shared<DeviceArray>(stream, type, std::move(shape));
  HostArray piece =
      HostArray::randn(type, {std::min<std::int64_t>(matrix->flat().elements(), 131071)}, 0);
  for (std::size_t i = 0; i < piece.size(); ++i)
    piece.set(i, 3 * piece.get(i));
  stream.copy(matrix->data(), piece.bytes.data(), piece.bytes.size());
  for (std::size_t filled = piece.bytes.size(); filled < matrix->bytes(); filled *= 2)
    stream.copy(matrix->data() + filled, matrix->data(),
                std::min(filled, matrix->bytes() - filled));
  stream.synchronize();
  return matrix;
}

std::vector<double> rowValues(const DeviceArray &matrix, std::int64_t row) {
  HostArray array = matrix.downloadRow(row);
  std::vector<double> values(array.size());
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = array.get(i);
  return values;
}

std::vector<double> softmaxOf(std::vector<double> values) {
  double maximum = std::ranges::max(values), sum = 0;
  for (double &value : values) {
    value = std::exp(value - maximum);
    sum += value;
  }
  for (double &value : values)
    value /= sum;
  return values;
}

std::uint64_t blockFor(std::int64_t width) { return std::bit_ceil<std::uint64_t>(width); }

} // namespace

KernelText KernelText::softmax() {
  return {std::string(embedded::softmaxSource()), "kernels/softmax.py", "softmax"};
}

KernelText KernelText::lookup() {
  return {std::string(embedded::embeddingSource()), "kernels/embedding.py", "lookup"};
}

KernelText KernelText::matmul() {
  auto tiles = [](int size) { return Config{{{"ROWS", size}, {"COLUMNS", size}, {"STEP", 64}}}; };
  return {std::string(embedded::matmulSource()),
          "examples/kernels/matmul.py",
          "matmul",
          {tiles(64), tiles(128)}};
}

Kernel KernelText::load() const {
  Kernel kernel = Module::fromSource(text, fileName).kernel(name);
  return configs.empty() ? kernel : kernel.withAutotune(Autotune{configs});
}

Workload Workload::softmax(const Stream &stream, DType type, std::int64_t rows,
                           std::int64_t width) {
  auto x = randomMatrix(stream, type, {rows, width});
  // This overflows a kernel that doesn't subtract the maximum.
  HostArray firstRow = x->downloadRow(0);
  for (std::size_t i = 0; i < firstRow.size(); ++i)
    firstRow.set(i, firstRow.get(i) + 100);
  stream.copy(x->data(), firstRow.bytes.data(), firstRow.bytes.size());
  stream.synchronize();

  auto out = std::make_shared<DeviceArray>(stream, type, Shape{rows, width});
  return {.stream = stream,
          .rows = rows,
          .output = out,
          .arguments = {x->flat(), out->flat(), width, blockFor(width)},
          .leastBytes = x->bytes() + out->bytes(),
          .tolerance = sizeOf(type) > 2 ? 1e-4 : 1e-2,
          .expectedRow = [x](std::int64_t row) { return softmaxOf(rowValues(*x, row)); }};
}

Workload Workload::lookup(const Stream &stream, DType type, std::int64_t tableRows,
                          std::int64_t width, std::int64_t idCount) {
  HostArray hostIds = HostArray::zeros(DType::I64, {idCount});
  std::vector<bool> isRead(tableRows);
  std::mt19937_64 random(idCount);
  for (std::int64_t i = 0; i < idCount; ++i) {
    std::size_t id = random() % tableRows;
    hostIds.set(i, static_cast<double>(id));
    isRead[id] = true;
  }
  std::size_t distinct = std::count(isRead.begin(), isRead.end(), true);

  auto ids = std::make_shared<DeviceArray>(stream, hostIds);
  auto table = randomMatrix(stream, type, {tableRows, width});
  auto out = std::make_shared<DeviceArray>(stream, type, Shape{idCount, width});
  return {.stream = stream,
          .rows = idCount,
          .output = out,
          .arguments = {out->flat(), ids->flat(), table->flat(), width, blockFor(width)},
          .leastBytes = ids->bytes() + distinct * width * sizeOf(type) + out->bytes(),
          .tolerance = 0,
          .expectedRow = [ids, table](std::int64_t row) {
            return rowValues(*table, static_cast<std::int64_t>(ids->downloadRow(row).get(0)));
          }};
}

Workload Workload::matmul(const Stream &stream, DType type, std::int64_t size) {
  auto a = randomMatrix(stream, type, {size, size}), b = randomMatrix(stream, type, {size, size});
  auto out = std::make_shared<DeviceArray>(stream, DType::F32, Shape{size, size});
  std::vector<std::vector<double>> right(size);
  for (std::int64_t row = 0; row < size; ++row)
    right[row] = rowValues(*b, row);
  auto grid = [size](const Config &config) {
    auto tiles = [&](const char *side) { return (size - 1) / config.integer(side) + 1; };
    return GridSize{tiles("ROWS") * tiles("COLUMNS")};
  };
  return {.stream = stream,
          .rows = size,
          .grid = grid,
          .output = out,
          .arguments = {a->flat(), b->flat(), out->flat(), size, size, size, size, 1, size, 1},
          .leastBytes = a->bytes() + b->bytes() + out->bytes(),
          .tolerance = 1e-4,
          .floor = 1e-3 * std::sqrt(size),
          .expectedRow = [a, b, right](std::int64_t row) {
            std::vector<double> sums(right.size()), factors = rowValues(*a, row);
            for (std::size_t k = 0; k < factors.size(); ++k)
              for (std::size_t column = 0; column < sums.size(); ++column)
                sums[column] += factors[k] * right[k][column];
            return sums;
          }};
}

void Workload::launch(const Kernel &kernel, const LaunchOptions &options) const {
  kernel.launch(stream, grid, std::span<const Argument>(arguments), options);
}

void Workload::check(const std::function<void()> &run) const {
  stream.fill(output->data(), 0xff, output->bytes());
  run();
  stream.synchronize();

  // About a megabyte of rows, evenly spread.
  std::int64_t rowBytes = output->bytes() / rows;
  std::int64_t samples = std::min(rows, std::clamp<std::int64_t>((1 << 20) / rowBytes, 4, 128));
  for (std::int64_t sample = 0; sample < samples; ++sample) {
    std::int64_t row = sample * (rows - 1) / std::max<std::int64_t>(samples - 1, 1);
    std::vector<double> actual = rowValues(*output, row), expected = expectedRow(row);
    for (std::size_t i = 0; i < actual.size(); ++i) {
      if (std::abs(actual[i] - expected[i]) <= tolerance * std::abs(expected[i]) + floor)
        continue;
      std::ostringstream message;
      message << "wrong result at row " << row << ", column " << i << ": " << actual[i]
              << " instead of " << expected[i];
      throw std::runtime_error(message.str());
    }
  }
}

} // namespace nereid::tools
