#include "Fixtures.h"

#include <numeric>

namespace nereid::test {

using ViewNumbers = std::vector<std::int64_t>;

/// In row-major order, for a tensor of i64 on the CPU.
static ViewNumbers elementsOfView(const Tensor &tensor) {
  ViewNumbers values;
  for (std::int64_t i = 0; i < tensor.elements(); ++i) {
    std::int64_t rest = i, offset = 0;
    for (int axis = tensor.rank(); axis-- > 0; rest /= tensor.shape()[axis])
      offset += rest % tensor.shape()[axis] * tensor.strides()[axis];
    values.push_back(static_cast<const std::int64_t *>(tensor.data())[offset]);
  }
  return values;
}

static ViewNumbers shapeOfView(const Tensor &tensor) {
  return {tensor.shape().begin(), tensor.shape().end()};
}

TEST_CASE("a tensor is sliced, indexed and transposed in place", "[views]") {
  ViewNumbers memory(12);
  std::iota(memory.begin(), memory.end(), 0);
  Tensor x(memory.data(), DType::I64, Device::cpu(), {3, 4});
  CHECK(elementsOfView(x.slice(0, 1, 2)) == ViewNumbers{4, 5, 6, 7});
  CHECK(elementsOfView(x.slice(-1, 1, 4, 2)) == ViewNumbers{1, 3, 5, 7, 9, 11});
  CHECK(elementsOfView(x.slice(1, -3, -1, INT64_MAX)) == ViewNumbers{1, 5, 9});
  CHECK(shapeOfView(x.slice(0, 3, 3)) == ViewNumbers{0, 4});
  CHECK(x.slice(0, 1, 2).extent().bytes() == 32);
  CHECK(elementsOfView(x.select(1, -1)) == ViewNumbers{3, 7, 11});
  CHECK(x.select(0, 2).select(0, 1).rank() == 0);
  CHECK(elementsOfView(x.select(0, 2).select(0, 1)) == ViewNumbers{9});
  CHECK(elementsOfView(x.transpose(0, -1).select(0, 1)) == ViewNumbers{1, 5, 9});
  Tensor backwards(&memory.back(), DType::I64, Device::cpu(), {12}, {-1});
  CHECK(elementsOfView(backwards.slice(0, 2, 9, 3)) == ViewNumbers{9, 6, 3});
  CHECK(Tensor(nullptr, DType::I64, Device::cpu(), {4, 0}).select(0, 3).data() == nullptr);

  using enum Error::Kind;
  checkError([&] { x.slice(2, 0, 1); }, Index, {"no axis 2", "[3, 4]"});
  checkError([&] { x.slice(0, 0, 4); }, Index, {"from 0 to 4"});
  checkError([&] { x.slice(0, 2, 1); }, Index, {"from 2 to 1"});
  checkError([&] { x.slice(0, INT64_MIN, 1); }, Index, {"no slice"});
  checkError([&] { x.slice(0, 0, 1, 0); }, Value, {"step"});
  checkError([&] { x.select(0, 3); }, Index, {"no index 3"});
  checkError([&] { x.select(0, -4); }, Index, {"no index -4"});
  checkError([&] { x.transpose(0, -3); }, Index, {"no axis -3"});
}

TEST_CASE("a reshape keeps the order of the elements, or refuses", "[views]") {
  ViewNumbers memory(96);
  std::iota(memory.begin(), memory.end(), 0);
  auto strided = [&](Sizes shape, Sizes strides) {
    return Tensor(&memory[48], DType::I64, Device::cpu(), shape, strides);
  };
  auto check = [](const Tensor &tensor, Sizes shape) {
    CHECK(elementsOfView(tensor.reshape(shape)) == elementsOfView(tensor));
    CHECK(tensor.reshape(shape).rank() == std::ssize(shape));
  };
  Tensor x = strided({4, 6}, {}), padded = strided({4, 6}, {8, 1});
  CHECK(shapeOfView(x.reshape({2, -1, 3})) == ViewNumbers{2, 4, 3});
  check(strided({4, 6}, {12, 2}), {3, 8});
  check(strided({4, 1, 6}, {-12, 5, -2}), {-1});
  check(strided({4, 6}, {0, 0}), {6, 4});
  check(padded, {2, 2, 1, 2, 3, 1});
  check(x.transpose(0, 1), {1, 3, 2, 4});
  check(strided({1, 1}, {7, 9}), {});
  CHECK(shapeOfView(x.slice(0, 0, 0).reshape({-1, 5})) == ViewNumbers{0, 5});

  using enum Error::Kind;
  checkError([&] { padded.reshape({24}); }, Value, {"[8, 1]", "copy"});
  checkError([&] { padded.reshape({6, 4}); }, Value, {"copy"});
  checkError([&] { x.transpose(0, 1).reshape({-1}); }, Value, {"copy"});
  checkError([&] { x.reshape({5, -1}); }, Value, {"24 elements"});
  checkError([&] { x.reshape({-1, -1}); }, Value, {"one size"});
  checkError([&] { x.reshape({0, -1}); }, Value, {"any size"});
  checkError([&] { x.reshape({1L << 40, 1L << 40}); }, Value, {"overflows"});
  checkError([&] { strided({1}, {}).reshape(ViewNumbers(17, 1)); }, Value, {"at most 16"});
}

} // namespace nereid::test
