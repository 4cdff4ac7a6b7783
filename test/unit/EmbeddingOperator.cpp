// The embedding lookup, `maxNorm`, and the sparse gradient.

#include "RealArray.h"

#include <cmath>
#include <future>
#include <sys/mman.h>

using namespace nereid;
using namespace nereid::test;

namespace {

Integers someIds(std::int64_t count, std::int64_t rows) {
  Integers ids(count);
  for (std::int64_t i = 0; i < count; ++i)
    ids[i] = i * i % 1009 % rows;
  return ids;
}

Doubles rowsOf(const Doubles &table, std::int64_t width, const Integers &ids) {
  Doubles rows;
  for (std::int64_t id : ids)
    rows.insert(rows.end(), table.begin() + id * width, table.begin() + (id + 1) * width);
  return rows;
}

Doubles lookUp(const Stream &stream, const Tensor &table, const Tensor &ids,
               const ops::EmbeddingOptions &options = {}) {
  Integers shape(ids.shape().begin(), ids.shape().end());
  shape.push_back(table.shape().back());
  RealArray out(stream, Doubles(ids.elements() * shape.back() + 1, 77), table.dtype());
  ops::embedding(stream, table, ids, out.tensor(shape), options);
  Doubles rows = out.read();
  CHECK(rows.back() == 77);
  rows.pop_back();
  return rows;
}

Doubles lookUp(const Stream &stream, const Tensor &table, const Integers &ids,
               const ops::EmbeddingOptions &options = {}) {
  return lookUp(stream, table, Array(stream, ids).tensor(), options);
}

struct Entries {
  Integers rows;
  Doubles values;
  bool operator==(const Entries &) const = default;
};

Entries sparseGradient(const Stream &stream, const Tensor &grad, const Integers &ids,
                       std::int64_t height, const ops::EmbeddingOptions &options = {}) {
  std::int64_t count = std::ssize(ids), width = grad.shape().back();
  Array rows(stream, Integers(count));
  RealArray values(stream, Doubles(count * width));
  std::int64_t kept =
      ops::embeddingBackwardSparse(stream, grad, Array(stream, ids).tensor(), height, rows.tensor(),
                                   values.tensor({count, width}), options);
  Entries entries{rows.read(), values.read()};
  entries.rows.resize(kept);
  entries.values.resize(kept * width);
  return entries;
}

} // namespace

TEST_CASE("a lookup copies rows of every dtype and width", "[embedding]") {
  Stream stream(GENERATE(devices()));
  Integers ids = someIds(301, 20);
  for (auto [type, width] :
       std::initializer_list<std::pair<DType, std::int64_t>>{{DType::F16, 1},
                                                             {DType::BF16, 300},
                                                             {DType::BF16, 6},
                                                             {DType::F32, 0},
                                                             {DType::F32, 16},
                                                             {DType::F32, 4099},
                                                             {DType::F64, 3}}) {
    CAPTURE(stream.device().info().target, nameOf(type), width);
    Doubles values = randomDoubles(20 * width);
    RealArray table(stream, values, type);
    CHECK((lookUp(stream, table.tensor({20, width}), ids) == rowsOf(values, width, ids)));
  }
}

TEST_CASE("ids and tables may have any shape and strides", "[embedding]") {
  Stream stream(GENERATE(devices()));
  Doubles values = randomDoubles(400);
  RealArray table(stream, values);
  Integers stored = someIds(24, 20);
  Array narrow(stream, std::vector<std::int32_t>(stored.begin(), stored.end()));

  using View = std::tuple<Integers, Integers, std::int64_t>;
  for (const auto &[shape, strides, first] :
       {View{{}, {}, 5}, View{{0, 3}, {3, 1}, 0}, View{{2, 3, 4}, {1, 2, 6}, 0},
        View{{3, 4}, {0, 2}, 1}, View{{8}, {-3}, 23}}) {
    Integers ids = offsetsOf(shape, strides, first);
    std::ranges::transform(ids, ids.begin(), [&](std::int64_t at) { return stored[at]; });
    Tensor view(narrow.data() + first, DType::I32, stream.device(), shape, strides);
    CHECK(lookUp(stream, table.tensor({20, 16}), view) == rowsOf(values, 16, ids));
  }
  for (const auto &[shape, strides, first] :
       {View{{20, 16}, {1, 20}, 0}, View{{20, 16}, {20, 1}, 2}, View{{20, 16}, {-16, 1}, 304},
        View{{20, 16}, {0, 1}, 0}}) {
    Doubles seen = rowsOf(values, 1, offsetsOf(shape, strides, first));
    CHECK(lookUp(stream, table.tensor(shape, strides, first), stored) == rowsOf(seen, 16, stored));
  }
}

TEST_CASE("a lookup writes a strided output, or a wider one", "[embedding]") {
  Stream stream(GENERATE(devices()));
  constexpr std::int64_t kWidth = 24;
  Doubles values = randomDoubles(9 * kWidth);
  RealArray table(stream, values, DType::BF16);
  Integers shape{2, 2, 3, kWidth}, ids = someIds(12, 9);
  Doubles rows = rowsOf(values, kWidth, ids);
  Array onDevice(stream, ids);
  struct Output {
    Integers strides;
    DType type;
  };
  for (const auto &[strides, type] : {Output{{144, 72, 24, 1}, DType::F32},
                                      {{240, 120, 40, 1}, DType::BF16},
                                      {{401, -100, 25, 1}, DType::F64},
                                      {{6, 3, 1, 12}, DType::BF16}}) {
    CAPTURE(strides);
    Doubles expected(800, 77);
    RealArray out(stream, expected, type);
    ops::embedding(stream, table.tensor({9, kWidth}), onDevice.tensor({2, 2, 3}),
                   out.tensor(shape, strides, 104));
    for (std::size_t i = 0; std::int64_t at : offsetsOf(shape, strides, 104))
      expected[at] = rows[i++];
    CHECK(out.read() == expected);
  }
  RealArray out(stream, rows);
  checkError(
      [&] {
        ops::embedding(stream, table.tensor({9, kWidth}), onDevice.tensor(),
                       out.tensor({12, kWidth}, {kWidth - 1, 1}));
      },
      Error::Kind::Value, {"output", "elements overlap"});
}

TEST_CASE("a table may pass 2^31 elements", "[embedding]") {
  constexpr std::int64_t kRows = (1 << 28) + 2, kBytes = kRows * 16 * 2;
  // Only the pages that are touched take memory.
  void *memory = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  REQUIRE(memory != MAP_FAILED);
  std::fill_n(static_cast<_Float16 *>(memory) + (kRows - 1) * 16, 16, 3);
  Stream stream(Device::cpu());
  Array ids(stream, std::vector<std::int32_t>{kRows - 1});
  Tensor table(memory, DType::F16, stream.device(), {kRows, 16});
  CHECK(lookUp(stream, table, ids.tensor()) == Doubles(16, 3));
  CHECK(lookUp(stream, table, ids.tensor(), {.maxNorm = 4}) == Doubles(16, 1));
  munmap(memory, kBytes);
}

TEST_CASE("a new count of ids compiles nothing", "[embedding]") {
  Stream stream(GENERATE(devices()));
  RealArray table(stream, Doubles(20 * 16)), grad(stream, {1});
  auto use = [&](std::int64_t count) {
    lookUp(stream, table.tensor({20, 16}), someIds(count, 20), {.maxNorm = 1});
    sparseGradient(stream, grad.tensor({count, 16}, {0, 0}), someIds(count, 20), 20);
  };
  use(7);
  auto before = counters().compiles;
  for (std::int64_t count : {1, 2, 16, 1000, 20000})
    use(count);
  CHECK(counters().compiles == before);
}

TEST_CASE("the padding row is looked up as it is stored", "[embedding]") {
  Stream stream(GENERATE(devices()));
  RealArray table(stream, {1, 2, 3});
  for (std::int64_t padding : {-3, -1, 0, 2})
    CHECK(lookUp(stream, table.tensor({3, 1}), {2, 0}, {.paddingIdx = padding}) == Doubles{3, 1});
  for (std::int64_t padding : {-4, 3})
    checkError([&] { lookUp(stream, table.tensor({3, 1}), {2, 0}, {.paddingIdx = padding}); },
               Error::Kind::Value, {"padding_idx", "3 rows"});
}

TEST_CASE("max_norm rescales each row that is looked up, once", "[embedding]") {
  Stream stream(GENERATE(devices()));
  constexpr std::int64_t kWidth = 700;
  for (auto [order, type] : {std::pair{2.0, DType::F32},
                             {1.0, DType::F32},
                             {0.5, DType::F32},
                             {100.0, DType::F32},
                             {INFINITY, DType::F32},
                             {2.0, DType::BF16},
                             {3.0, DType::F64}}) {
    CAPTURE(stream.device().info().target, order, nameOf(type));
    Doubles values = randomDoubles(40 * kWidth);
    std::fill_n(&values[kWidth], kWidth, 0);
    values[kWidth] = 0.0625; // Row 1 is small enough already.
    Integers ids{0, 1, 33, 35};
    ids.insert(ids.end(), 200, 33);
    RealArray table(stream, values, type);
    Doubles found =
        lookUp(stream, table.tensor({40, kWidth}), ids, {.maxNorm = 0.1, .normType = order});
    Doubles after = table.read();
    CHECK((found == rowsOf(after, kWidth, ids)));

    int wrong = 0;
    for (std::int64_t row = 0; row < 40; ++row) {
      double sum = 0, peak = 0;
      for (double value : rowsOf(values, kWidth, {row})) {
        sum += std::pow(std::abs(value), order);
        peak = std::max(peak, std::abs(value));
      }
      double norm = std::isinf(order) ? peak : std::pow(sum, 1 / order);
      bool shrinks = std::ranges::count(ids, row) > 0 && norm > 0.1;
      for (std::int64_t i = row * kWidth; i < (row + 1) * kWidth; ++i) {
        double exact = shrinks ? values[i] * 0.1 / (norm + 1e-7) : values[i];
        double tolerance = shrinks ? std::max(2 * epsilonOf(type), 1e-13) * std::abs(exact) : 0;
        wrong += !(std::abs(after[i] - exact) <= tolerance);
      }
    }
    CHECK(wrong == 0);
  }
}

TEST_CASE("a bad id yields zeros and an error, and the device goes on", "[embedding]") {
  Stream stream(GENERATE(devices()));
  RealArray table(stream, {1, 2, 3});
  for (std::int64_t bad : {3L, -1L, 1L << 32, INT64_MIN}) {
    Array ids(stream, Integers{2, bad, 0});
    RealArray out(stream, {9, 9, 9});
    auto call = [&](std::int64_t width) {
      ops::embedding(stream, table.tensor({3, width}), ids.tensor(), out.tensor({3, width}),
                     {.maxNorm = 100});
    };
    for (std::int64_t width : {0, 1}) {
      if (stream.device().isCuda())
        call(width);
      checkError([&] { stream.device().isCuda() ? stream.synchronize() : call(width); },
                 Error::Kind::Index, {"id " + std::to_string(bad), "3 rows"});
    }
    CHECK(out.read() == Doubles{3, 0, 1});
  }
  CHECK(lookUp(stream, table.tensor({3, 1}), Integers{1}) == Doubles{2});
  checkError([&] { lookUp(stream, table.tensor({0, 1}), Integers{0}); }, Error::Kind::Index,
             {"0 rows"});
}

TEST_CASE("on the CPU a bad id is an error in its own thread alone", "[embedding]") {
  auto countErrors = [](std::int64_t id) {
    Stream stream(Device::cpu());
    RealArray table(stream, {1, 2, 3}), out(stream, {9});
    Array ids(stream, Integers{id});
    int errors = 0;
    for (int call = 0; call < 2000; ++call) {
      try {
        ops::embedding(stream, table.tensor({3, 1}), ids.tensor(), out.tensor({1, 1}));
      } catch (const Error &) {
        ++errors;
      }
    }
    return errors;
  };
  std::future<int> bad = std::async(std::launch::async, countErrors, 3);
  CHECK(countErrors(2) == 0);
  CHECK(bad.get() == 2000);
}

TEST_CASE("the sparse gradient lists ids in order, without padding", "[embedding]") {
  Stream stream(GENERATE(devices()));
  RealArray grad(stream, {1, 2, 3, 4, 5, 6, 7, 8});
  Tensor rows = grad.tensor({4, 2});
  CHECK(sparseGradient(stream, rows, {4, 0, 4, 2}, 5) == Entries{{4, 0, 4, 2}, grad.read()});
  CHECK(sparseGradient(stream, rows, {4, 0, 4, 2}, 5, {.paddingIdx = -1}) ==
        Entries{{0, 2}, {3, 4, 7, 8}});
  CHECK(sparseGradient(stream, rows, {1, 1, 1, 1}, 5, {.paddingIdx = 1}) == Entries{});
  CHECK(sparseGradient(stream, grad.tensor({0, 2}), {}, 5) == Entries{});
  CHECK(sparseGradient(stream, grad.tensor({2, 2}, {0, 0}), {3, 1}, 5) ==
        Entries{{3, 1}, {1, 1, 1, 1}});

  checkError([&] { sparseGradient(stream, rows, {4, 0, 5, 2}, 5); }, Error::Kind::Index, {"id 5"});
  checkError([&] { sparseGradient(stream, rows, {4, 0, 4}, 5); }, Error::Kind::Value,
             {"[3, 2]", "[4, 2]"});
  checkError([&] { sparseGradient(stream, rows, {4, 0, 4, 2}, 5, {.scaleGradByFreq = true}); },
             Error::Kind::Value, {"scale_grad_by_freq", "sparse"});
}

TEST_CASE("the sparse gradient keeps its order over a million ids", "[embedding]") {
  Stream stream(GENERATE(devices()));
  Integers ids = someIds(1100000, 3);
  Entries expected;
  Doubles values = randomDoubles(ids.size());
  for (std::size_t i = 0; i < ids.size(); ++i)
    if (ids[i] != 1) {
      expected.rows.push_back(ids[i]);
      expected.values.push_back(values[i]);
    }
  RealArray grad(stream, values);
  CHECK((sparseGradient(stream, grad.tensor({std::ssize(ids), 1}), ids, 3, {.paddingIdx = 1}) ==
         expected));
}

TEST_CASE("a row shard yields zeros and no entries for other shards' ids", "[embedding]") {
  Stream stream(GENERATE(devices()));
  RealArray table(stream, {NAN, 5, 6}), grad(stream, {1, 2, 3, 4, 5});
  ops::EmbeddingOptions shard{.firstRow = 4, .totalRows = 10};
  Integers ids{0, 5, 9, 6, 3};
  CHECK(lookUp(stream, table.tensor({3, 1}), ids, shard) == Doubles{0, 5, 0, 6, 0});
  CHECK(lookUp(stream, table.tensor({0, 1}), ids, shard) == Doubles(5, 0));
  checkError([&] { lookUp(stream, table.tensor({3, 1}), Integers{10}, shard); }, Error::Kind::Index,
             {"id 10", "10 rows"});

  // Padding is an id of the whole table: 1 isn't this shard's row 1, and -4 is its row 2.
  shard.paddingIdx = 1;
  CHECK(sparseGradient(stream, grad.tensor({5, 1}), ids, 3, shard) == Entries{{1, 2}, {2, 4}});
  shard.paddingIdx = -4;
  CHECK(sparseGradient(stream, grad.tensor({5, 1}), ids, 3, shard) == Entries{{1}, {2}});
}

TEST_CASE("scratch memory comes from the stream's allocator, and goes back", "[embedding]") {
  struct Counting : Allocator {
    int made = 0, freed = 0;
    void *allocate(std::size_t bytes, const Stream &) override {
      ++made;
      return operator new(bytes);
    }
    void deallocate(void *data, std::size_t, const Stream &) noexcept override {
      ++freed;
      operator delete(data);
    }
  } allocator;
  Stream stream(Device::cpu());
  RealArray table(stream, {4});
  Array ids(stream, Integers{0});
  ops::embeddingRenorm(Stream(stream.device(), nullptr, &allocator), table.tensor({1, 1}),
                       ids.tensor(), {.maxNorm = 0});
  CHECK(table.read() == Doubles{0});
  CHECK((allocator.made == 1 && allocator.freed == 1));
}

TEST_CASE("embedding names what is wrong with its arguments", "[embedding]") {
  Stream stream(Device::cpu());
  RealArray values(stream, Doubles(6)), out(stream, Doubles(6), DType::F16);
  Tensor table = values.tensor({3, 2});
  Integers ids{0, 1};
  auto refuses = [&](const Tensor &table, const ops::EmbeddingOptions &options, const char *cause) {
    checkError([&] { lookUp(stream, table, ids, options); }, Error::Kind::Value, {cause});
  };
  refuses(values.tensor({6}), {}, "2-D");
  refuses(table, {.maxNorm = 1, .normType = 0}, "norm_type");
  refuses(table, {.maxNorm = NAN}, "max_norm");
  refuses(values.tensor({3, 2}, {0, 1}), {.maxNorm = 1}, "overlap");
  refuses(table, {.firstRow = 1}, "doesn't fit");
  refuses(table, {.maxNorm = 1, .totalRows = 6}, "row sharding");
  checkError([&] { lookUp(stream, table, table); }, Error::Kind::Type, {"i32 or i64"});
  checkError(
      [&] { ops::embedding(stream, table, Array(stream, ids).tensor(), out.tensor({2, 2})); },
      Error::Kind::Type, {"f32", "f16"});
}
