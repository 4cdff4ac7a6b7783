// The cross-entropy of logits in memory. The forward pass reads them once, and so does the
// backward.

#include "Loss.h"
#include "Scratch.h"

#include <algorithm>
#include <numeric>

namespace nereid::ops {
namespace {

/// How programs share a row that is cut from a multiple of `align` elements on.
struct RowPieces {
  /// Rows start `stride` apart, and wide accesses take `vector` elements.
  RowPieces(const OperatorCall &op, std::int64_t width, std::int64_t stride, std::int64_t vector) {
    // In shorter rows, the ends of a window cost more than its wide accesses save.
    constexpr std::int64_t kLeastWindow = 256;
    std::int64_t common = std::gcd(stride, vector), each = 4 * vector;
    common = alignmentFor(op.stream, common);
    align = width >= kLeastWindow && op.mayAdapt ? vector : common;
    std::int64_t reach = std::max<std::int64_t>(width + align - common, 1);
    block = std::min(ceilPowerOfTwo(reach), 128 * each);
    count = divideUp(reach, block);
    team.threads = static_cast<int>(divideUp(block, block > 32 * vector ? each : 2 * vector));
  }

  /// The usual kernel needs no more, and with more, too few loads are under way.
  void limitRegisters(const Loss &loss, bool isContiguous, int registers) {
    if (isContiguous && loss.forEach == 0 && loss.real == DType::F32)
      team.wishes.registers = registers;
  }

  std::int64_t align, block, count;
  LaunchOptions team;
};

} // namespace

static Loss lossOfLogits(const OperatorCall &op, const Tensor &logits, const Tensor &targets,
                         const LossOptions &options) {
  op.requireData("the logits", logits);
  op.requireMatrix("the logits", logits);
  return {op, targets, logits.shape()[0], logits.shape()[1], realOf(logits.dtype()), options};
}

static void summarizeLogits(const Loss &loss, const Tensor &logits) {
  static const TeamKernel kernel("cross_entropy.py", "summarize_logits");
  std::int64_t stride = logits.strides()[0], step = logits.strides()[1];
  RowPieces pieces(loss.op, loss.classes, step == 1 ? stride : 0, 16 / bytesOf(logits.dtype()));
  pieces.limitRegisters(loss, step == 1, 40);
  Pointer summaries;
  Buffer memory = allocateParts(
      loss.op.stream, {{&summaries, loss.real, pieces.count * loss.rows * kSummaryWords}});
  kernel.launch(loss.op.stream, {loss.rows * pieces.count}, pieces.team, summaries, logits, stride,
                step, loss.classes, loss.labels(), loss.forTarget, loss.forEach, loss.rows,
                pieces.count, loss.forEach > 0, step == 1 ? pieces.align : 1, pieces.block);
  loss.merge(summaries, pieces.count);
}

void crossEntropy(const Stream &stream, const Tensor &logits, const Tensor &targets,
                  const Tensor &loss, const Tensor &saved, const LossOptions &options) {
  if (tookForm(crossEntropy, stream, logits, targets, loss, saved, options))
    return;
  OperatorCall op("cross_entropy", stream);
  Loss whole = lossOfLogits(op, logits, targets, options);
  whole.expectLoss(loss, saved, {&logits});
  summarizeLogits(whole, logits);
  op.finish();
}

void crossEntropyPartial(const Stream &stream, const Tensor &logits, const Tensor &targets,
                         const Tensor &partial, const LossOptions &options) {
  if (tookForm(crossEntropyPartial, stream, logits, targets, partial, options))
    return;
  OperatorCall op("cross_entropy", stream);
  Loss shard = lossOfLogits(op, logits, targets, options);
  shard.expectPartial(partial, {&logits});
  summarizeLogits(shard, logits);
  op.finish();
}

void crossEntropyBackward(const Stream &stream, const Tensor &logits, const Tensor &targets,
                          const Tensor &saved, const Tensor &lossGrad, const Tensor &logitsGrad,
                          const LossOptions &options) {
  if (tookForm(crossEntropyBackward, stream, logits, targets, saved, lossGrad, logitsGrad, options))
    return;
  static const TeamKernel kernel("cross_entropy.py", "differentiate_logits");
  const char *role = "the logits' gradient";
  OperatorCall op("cross_entropy backward", stream);
  Loss loss = lossOfLogits(op, logits, targets, options);
  Tuple incoming = loss.expectGradient(saved, lossGrad);
  op.requireData(role, logitsGrad);
  op.requireOutput(role, logitsGrad, logits.shape(), {&logits, &saved, &lossGrad});
  loss.requireApart(role, logitsGrad);

  std::int64_t width = loss.classes, stride = logits.strides()[0], step = logits.strides()[1];
  std::int64_t narrowest = std::min(bytesOf(logits.dtype()), bytesOf(logitsGrad.dtype()));
  RowPieces pieces(op, width, width, 16 / narrowest);
  std::int64_t logitsAlign = step == 1 ? std::gcd(stride - width, pieces.align) : 1;
  pieces.limitRegisters(loss, step == 1 && pieces.align == logitsAlign, 48);
  kernel.launch(stream, {loss.rows * pieces.count}, pieces.team, logitsGrad, logits, stride, step,
                width, loss.labels(), loss.forTarget, loss.forEach, saved, incoming, pieces.count,
                loss.forEach > 0, pieces.align, logitsAlign, pieces.block);
  op.finish();
}

} // namespace nereid::ops
