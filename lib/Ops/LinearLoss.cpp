// The cross-entropy of an output projection: chooses the tiles and the chunks of linear_loss.py.

#include "Lookup.h"
#include "Loss.h"
#include "Scratch.h"

#include <algorithm>

namespace nereid::ops {
namespace {

struct Matrix {
  Matrix(Pointer data, std::int64_t rows, std::int64_t columns, std::int64_t stride)
      : data(data), rows(rows), columns(columns), stride(stride) {}
  explicit Matrix(const Tensor &tensor)
      : data(pointerTo(tensor)), rows(tensor.shape()[0]), columns(tensor.shape()[1]),
        stride(tensor.strides()[0]), step(tensor.strides()[1]) {}

  Matrix transposed() const {
    Matrix other = *this;
    std::swap(other.rows, other.columns);
    std::swap(other.stride, other.step);
    std::swap(other.usedRows, other.usedColumns);
    return other;
  }
  Matrix someRows(std::int64_t first, std::int64_t count) const {
    Matrix part = *this;
    part.data = advance(data, first * stride);
    part.rows = count;
    return part;
  }
  Tuple fields() const {
    return {data, usedRows.value_or(rows), usedColumns.value_or(columns), stride, step};
  }

  Pointer data;
  std::int64_t rows, columns, stride, step = 1;
  std::optional<Argument> usedRows, usedColumns; ///< Where the device has a smaller size.
};

/// `hidden`, without the rows that are ignored if a copy is small beside the logits.
struct CountedRows {
  CountedRows(const Loss &loss, const Tensor &hidden) : matrix(hidden) {
    static const TeamKernel list("linear_loss.py", "list_rows");
    constexpr std::int64_t kLeastRows = 256, kLeastClassesForEachColumn = 14;
    if (!loss.op.mayAdapt || matrix.rows < kLeastRows ||
        loss.classes < 1024 + kLeastClassesForEachColumn * matrix.columns)
      return;
    const Stream &stream = loss.op.stream;
    Pointer copy, places, count;
    memory = allocateParts(stream, {{&copy, hidden.dtype(), hidden.elements()},
                                    {&places, DType::I32, matrix.rows},
                                    {&count, DType::I32, 1}});
    list.launch(stream, {1}, {.threads = 512}, places, count, loss.labels(), matrix.rows, 4096);
    gatherRows(stream, hidden, TableRows(loss.op, matrix.rows, {}),
               {Tensor(places.data, places.dtype, stream.device(), {matrix.rows})},
               memory.view(hidden.dtype(), hidden.shape()));
    matrix = Matrix(copy, matrix.rows, matrix.columns, matrix.columns);
    matrix.usedRows = count;
    order = places;
  }

  Matrix matrix;
  Argument order = kNone;
  Buffer memory;
};

/// The tiles of a product of `dtype` whose result is m x n.
struct Tiling {
  Tiling(const OperatorCall &op, DType dtype, std::int64_t m, std::int64_t n) {
    if (!op.target->isGpu()) {
      rows = columns = 128;
    } else if (sizeOf(dtype) > 2) {
      rows = dtype == DType::F32 ? 128 : 64;
      step = 128 / bytesOf(dtype);
    } else if (!op.mayAdapt) {
      rows = columns = 128;
    } else if (divideUp(m, 128) * divideUp(n, 128) >= op.multiprocessors) {
      rows = columns = 128;
      // Wider tiles are a little quicker, unless their last wave leaves much of the GPU idle.
      auto waves = [&](std::int64_t width) {
        return divideUp(divideUp(m, rows) * divideUp(n, width), op.multiprocessors);
      };
      if (op.target->hasWarpgroups && 2 * 15 * waves(256) <= 16 * waves(128))
        columns = 256;
    }
    options.numWarps = rows * columns > 128L * 128 ? 8 : 4;
    programs = divideUp(m, rows) * divideUp(n, columns);
  }

  std::int64_t rows = 64, columns = 64, step = 64, programs;
  LaunchOptions options;
};

/// Launches a kernel whose last parameters are those of `product`.
template <typename... Arguments>
void launchTiles(const Kernel &kernel, const Stream &stream, const Tiling &tiling,
                 const Arguments &...arguments) {
  // It concerns f32 alone, and is as exact as PyTorch's default.
  static const Argument precision = "tf32x3";
  kernel.launch(stream, {tiling.programs}, tiling.options, arguments..., precision, tiling.rows,
                tiling.columns, tiling.step);
}

} // namespace

static Loss lossOfProjection(const OperatorCall &op, const Tensor &hidden, const Tensor &weight,
                             const Tensor &targets, const LossOptions &options) {
  op.requireData("hidden", hidden);
  op.requireMatrix("hidden", hidden);
  op.requireDType("weight", weight, hidden.dtype());
  op.requireMatrix("weight", weight);
  op.requireShape("weight", weight, {weight.shape()[0], hidden.shape()[1]});
  if (options.classWeights)
    op.refuse(Error::Kind::Value, "it takes no weights for the classes");
  if (std::max({hidden.shape()[0], hidden.shape()[1], weight.shape()[0]}) > kMaxIds)
    op.refuse(Error::Kind::Value, "no size may exceed " + std::to_string(kMaxIds));
  return {op, targets, hidden.shape()[0], weight.shape()[0], realOf(hidden.dtype()), options};
}

static void summarizeTiles(const Loss &loss, const Tensor &hidden, const Tensor &weight) {
  static const Kernel kernel = builtinKernel("linear_loss.py", "summarize_tiles");
  Tiling tiling(loss.op, hidden.dtype(), loss.rows, loss.classes);
  CountedRows counted(loss, hidden);
  std::int64_t parts = divideUp(loss.classes, tiling.columns);
  Pointer summaries;
  Buffer memory =
      allocateParts(loss.op.stream, {{&summaries, loss.real, parts * loss.rows * kSummaryWords}});
  launchTiles(kernel, loss.op.stream, tiling, summaries, loss.rows, counted.matrix.fields(),
              counted.order, Matrix(weight).transposed().fields(), loss.labels(), loss.forTarget,
              loss.forEach, loss.forEach > 0);
  loss.merge(summaries, parts);
}

void linearCrossEntropy(const Stream &stream, const Tensor &hidden, const Tensor &weight,
                        const Tensor &targets, const Tensor &loss, const Tensor &saved,
                        const LossOptions &options) {
  if (tookForm(linearCrossEntropy, stream, hidden, weight, targets, loss, saved, options))
    return;
  OperatorCall op("linear_cross_entropy", stream);
  Loss whole = lossOfProjection(op, hidden, weight, targets, options);
  whole.expectLoss(loss, saved, {&hidden, &weight});
  summarizeTiles(whole, hidden, weight);
  op.finish();
}

void linearCrossEntropyPartial(const Stream &stream, const Tensor &hidden, const Tensor &weight,
                               const Tensor &targets, const Tensor &partial,
                               const LossOptions &options) {
  if (tookForm(linearCrossEntropyPartial, stream, hidden, weight, targets, partial, options))
    return;
  OperatorCall op("linear_cross_entropy", stream);
  Loss shard = lossOfProjection(op, hidden, weight, targets, options);
  shard.expectPartial(partial, {&hidden, &weight});
  summarizeTiles(shard, hidden, weight);
  op.finish();
}

namespace {

/// Shares out a little under a quarter of the logits' bytes. All sizes are for one row.
struct Chunks {
  Chunks(const Loss &loss, const Tensor &hidden, const std::optional<Tensor> &hiddenGrad,
         const CountedRows &counted) {
    std::int64_t size = bytesOf(hidden.dtype());
    std::int64_t room = loss.classes * size * 6 / 25 - kSummaryWords * bytesOf(loss.real) -
                        divideUp(static_cast<std::int64_t>(counted.memory.bytes()), loss.rows);
    // Without room for wide sums, the gradient is rounded once for each of about five chunks.
    std::int64_t sumBytes = hidden.shape()[1] * bytesOf(loss.real);
    hasSums = hiddenGrad && sizeOf(hiddenGrad->dtype()) < sizeOf(loss.real) &&
              (2 * sumBytes <= room || !loss.op.mayAdapt);
    std::int64_t most = (room - (hasSums && loss.op.mayAdapt ? sumBytes : 0)) / size,
                 grain = most >= 1024 ? 256 : 64;
    std::int64_t count = divideUp(loss.classes, std::max(most / grain * grain, grain));
    classes = divideUp(loss.classes, std::max<std::int64_t>(count, 1) * grain) * grain;
  }

  std::int64_t classes;
  bool hasSums;
};

} // namespace

void linearCrossEntropyBackward(const Stream &stream, const Tensor &hidden, const Tensor &weight,
                                const Tensor &targets, const Tensor &saved, const Tensor &lossGrad,
                                const std::optional<Tensor> &hiddenGrad,
                                const std::optional<Tensor> &weightGrad,
                                const LossOptions &options) {
  if (tookForm(linearCrossEntropyBackward, stream, hidden, weight, targets, saved, lossGrad,
               hiddenGrad, weightGrad, options))
    return;
  static const Kernel differentiate = builtinKernel("linear_loss.py", "differentiate_tiles");
  static const Kernel multiply = builtinKernel("linear_loss.py", "multiply");
  OperatorCall op("linear_cross_entropy backward", stream);
  Loss loss = lossOfProjection(op, hidden, weight, targets, options);
  Tuple incoming = loss.expectGradient(saved, lossGrad);
  auto check = [&](const char *role, const Tensor &grad, const Tensor &of, const Tensor *other) {
    op.requireData(role, grad);
    op.requireOutput(role, grad, of.shape(),
                     {&hidden, &weight, &targets, &saved, &lossGrad, other});
    if (loss.rows == 0 || loss.classes == 0)
      stream.fill(grad.data(), 0, grad.extent().bytes());
  };
  if (hiddenGrad)
    check("hidden's gradient", *hiddenGrad, hidden, orNull(weightGrad));
  if (weightGrad)
    check("weight's gradient", *weightGrad, weight, nullptr);
  std::int64_t rows = loss.rows, width = hidden.shape()[1];
  if (rows == 0 || width == 0 || (!hiddenGrad && !weightGrad))
    return op.finish();

  CountedRows counted(loss, hidden);
  Chunks chunks(loss, hidden, hiddenGrad, counted);
  if (hiddenGrad && counted.matrix.usedRows)
    stream.fill(hiddenGrad->data(), 0, hiddenGrad->extent().bytes());
  DType dtype = hidden.dtype();
  Pointer slopesData, sumsData;
  Buffer memory =
      allocateParts(stream, {{&slopesData, dtype, rows * chunks.classes},
                             {&sumsData, loss.real, chunks.hasSums ? rows * width : 0}});
  // One number for all rows is applied last, so f16 slopes can use their whole range.
  bool isForEachRow = options.reduction == Reduction::None;
  double scale = dtype == DType::F16 && !isForEachRow ? 1 << 14 : 1;
  Tuple early = isForEachRow ? incoming : Tuple(), late = isForEachRow ? Tuple() : incoming;

  for (std::int64_t first = 0; first < loss.classes; first += chunks.classes) {
    Matrix part = Matrix(weight).someRows(first, std::min(chunks.classes, loss.classes - first));
    // Its rows are padded, so that they can be loaded in wide pieces.
    Matrix slopes(slopesData, rows, divideUp(part.rows, 16) * 16, chunks.classes);
    launchTiles(differentiate, stream, Tiling(op, dtype, rows, part.rows), slopes.fields(),
                counted.matrix.fields(), counted.order, part.transposed().fields(),
                loss.labels(first), loss.forTarget, loss.forEach, saved, early, scale);
    slopes.usedRows = counted.matrix.usedRows;
    if (weightGrad)
      launchTiles(multiply, stream, Tiling(op, dtype, part.rows, width),
                  Matrix(*weightGrad).someRows(first, part.rows).fields(), kNone, kNone,
                  slopes.transposed().fields(), counted.matrix.fields(), late, scale);
    if (hiddenGrad) {
      Pointer result = pointerTo(*hiddenGrad), sums = chunks.hasSums ? sumsData : result;
      Matrix out(first + part.rows == loss.classes ? result : sums, rows, width, width);
      out.usedRows = slopes.usedRows;
      launchTiles(multiply, stream, Tiling(op, dtype, rows, width), out.fields(),
                  first > 0 ? Argument(sums) : kNone, counted.order, slopes.fields(), part.fields(),
                  late, scale);
    }
  }
  op.finish();
}

} // namespace nereid::ops
