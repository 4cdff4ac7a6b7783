#include "Fixtures.h"

#include <cmath>
#include <numeric>

namespace nereid::test {

static constexpr const char *kAddTiles = R"(
@triton.jit
def add_tiles(source, target, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    tl.static_assert(source.block_shape == (ROWS, COLUMNS))
    at = [tl.program_id(0) * ROWS, tl.program_id(1) * COLUMNS]
    target.store(at, target.load(at) + source.load(at))
)";

// An argument would dangle if a temporary descriptor could become one.
static_assert(std::is_convertible_v<const TensorDescriptor &, Argument>);
static_assert(!std::is_convertible_v<TensorDescriptor, Argument>);

static std::vector<float> countUp(std::size_t count) {
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), 0.0f);
  return values;
}

TEST_CASE("a descriptor pads its loads and clips its stores", "[runtime][descriptors]") {
  Stream stream(GENERATE(devices()));
  auto padding = GENERATE(TensorDescriptor::Padding::Zero, TensorDescriptor::Padding::NaN);
  Array<float> x(stream, countUp(64)), y(stream, filled(64, 100.0f));
  Tensor source(x.data() + 1, DType::F32, stream.device(), {3, 5}, {7, 1});
  Tensor target(y.data(), DType::F32, stream.device(), {5, 6}, {8, 1});
  kernelFrom(kAddTiles).launch(stream, {2, 2}, TensorDescriptor(source, {4, 4}, padding),
                               TensorDescriptor(target, {4, 4}), 4, 4);

  std::vector<float> result = y.read();
  for (int i = 0; i < 64; ++i) {
    int row = i / 8, column = i % 8;
    INFO("row " << row << ", column " << column);
    if (row < 3 && column < 5)
      CHECK(result[i] == static_cast<float>(101 + 7 * row + column));
    else if (row < 5 && column < 6 && padding == TensorDescriptor::Padding::NaN)
      CHECK(std::isnan(result[i]));
    else
      CHECK(result[i] == 100);
  }
}

TEST_CASE("a config gives a descriptor's block shape", "[runtime][descriptors]") {
  Stream stream(GENERATE(devices()));
  OwnCache cache;
  Autotune spec{.configs = {{{{"ROWS", 2}, {"COLUMNS", 16}}}, {{{"ROWS", 8}, {"COLUMNS", 4}}}}};
  Kernel add = kernelFrom(kAddTiles).withAutotune(spec);
  Array<float> x(stream, countUp(220)), y(stream, filled(220, 0.0f));
  TensorDescriptor source(x.tensor({11, 20}), {"ROWS", "COLUMNS"});
  TensorDescriptor target(y.tensor({11, 20}), {"ROWS", "COLUMNS"});
  auto grid = [](const Config &c) {
    return GridSize{10 / c.integer("ROWS") + 1, 19 / c.integer("COLUMNS") + 1};
  };

  add.launch(stream, grid, source, target);
  CHECK(y.read() == countUp(220)); // No trial has added to it.
  const TuningResult &tuning = *add.lastTuning();
  CHECK(tuning.whyUntuned.empty());
  CHECK(tuning.trials.back().config == 1);
  for (const Trial &trial : tuning.trials)
    CHECK(trial.failure.empty());
}

TEST_CASE("a descriptor's accesses are wide if its bytes are aligned", "[runtime][descriptors]") {
  Stream stream(Device::cpu());
  Array<float> x(stream, countUp(1024));
  auto isWide = [&](int offset, std::int64_t stride) {
    Tensor view(x.data() + offset, DType::F32, stream.device(), {8, 64}, {stride, 1});
    TensorDescriptor tiles(view, {8, 64});
    std::vector<Argument> arguments{tiles, tiles, 8, 64};
    std::string ptx = kernelFrom(kAddTiles)
                          .compile("sm_90", arguments, {.threads = 32})
                          .text(CompiledKernel::Level::PTX);
    return ptx.find("ld.global.v4") != std::string::npos &&
           ptx.find("st.global.v4") != std::string::npos;
  };
  CHECK(isWide(0, 64));
  CHECK(isWide(4, 68));
  CHECK(!isWide(1, 64));
  CHECK(!isWide(0, 66));
}

TEST_CASE("a wrong descriptor is refused with its cause", "[runtime][descriptors]") {
  using enum Error::Kind;
  Stream stream(Device::cpu());
  Array<int> x(stream, filled(64, 0));
  Tensor square = x.tensor({8, 8}), transposed(x.data(), DType::I32, Device::cpu(), {8, 8}, {1, 8});
  auto make = [](const Tensor &tensor, const Constant::Tuple &block,
                 TensorDescriptor::Padding padding = {}) {
    return [=] { std::ignore = TensorDescriptor(tensor, block, padding); };
  };
  checkError(make(transposed, {4, 4}), Value, {"last stride of 1, not 8"});
  checkError(make(square, {4, 4, 4}), Value, {"rank 2", "(4, 4, 4)"});
  checkError(make(x.tensor({2, 2, 2, 2, 2, 2}), {1, 1, 1, 1, 1, 1}), Value, {"1 to 5 axes, not 6"});
  checkError(make(square, {4, 4}, TensorDescriptor::Padding::NaN), Value, {"i32", "NaN"});

  Kernel add = kernelFrom(kAddTiles);
  TensorDescriptor good(square, {4, 4});
  auto launch = [&](const Constant::Tuple &block) {
    return [&, block] { add.launch(stream, {1}, good, TensorDescriptor(square, block), 4, 4); };
  };
  checkError(launch({4, 3}), Source, {"'target'", "power of two", "def add_tiles"});
  checkError(launch({4, "WIDTH"}), Source, {"'target'", "'WIDTH', which isn't a parameter"});
  checkError(launch({4, "source"}), Source, {"'source'", "not a constexpr integer"});
  checkError(launch({4, 0.5}), Source, {"the float 0.5"});
  checkError([&] { add.launch(stream, {1}, good, good, good, 4); }, Type, {"'ROWS'", "constexpr"});
  TensorDescriptor elsewhere(Tensor(x.data(), DType::I32, Device::cuda(1), {8, 8}), {4, 4});
  checkError([&] { add.launch(stream, {1}, good, elsewhere, 4, 4); }, Value,
             {"'target'", "cuda:1"});
}

TEST_CASE("block IR takes no descriptor", "[runtime][descriptors]") {
  Stream stream(Device::cpu());
  Array<int> x(stream, filled(8, 0));
  Kernel kernel =
      Module::fromSource("func.func @f(%p: !nereid.ptr<i32>) { return }", "f.mlir").kernel("f");
  checkError([&] { kernel.launch(stream, {1}, TensorDescriptor(x.tensor(), {8})); },
             Error::Kind::Type, {"must be *i32, not a tensor descriptor"});
}

} // namespace nereid::test
