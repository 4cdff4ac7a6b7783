// Chooses among the kernels of softmax_general.py, and their block shapes.

#include "Flatten.h"
#include "OperatorCall.h"
#include "nereid/Ops.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace nereid::ops {
namespace {

/// A kernel that is tuned only for GPUs and large inputs, where the gain repays the trials.
class Tunable {
public:
  explicit Tunable(std::string_view name)
      : plain(builtinKernel("softmax_general.py", name)), tuned(plain.withAutotune(Autotune())) {}

  const Kernel &forOutput(const Tensor &out) const {
    constexpr std::size_t kLeastTunedBytes = 4 << 20;
    return out.device().isCuda() && out.extent().bytes() >= kLeastTunedBytes ? tuned : plain;
  }

private:
  Kernel plain, tuned;
};

/// A tensor as planes x width x lanes. The softmax runs over the width.
struct Operand {
  Argument pointer = Constant::None();
  std::int64_t plane = 0, step = 0, lane = 0; ///< The strides.

  Operand() = default;
  Operand(const Tensor &tensor, std::int64_t plane, std::int64_t step, std::int64_t lane)
      : pointer(tensor), plane(plane), step(step), lane(lane) {}
  explicit Operand(const Staged &staged)
      : Operand(staged.tensor, staged.stride(0), staged.stride(1), staged.stride(2)) {}

  explicit operator bool() const { return pointer.kind() != Argument::Kind::None; }

  std::uintptr_t bytesOf(std::int64_t elements) const { return elements * sizeOf(pointer.dtype()); }
  bool startsGroupOf(std::int64_t elements) const {
    return !*this || pointer.bits() % bytesOf(elements) == 0;
  }

  /// Lets the kernel read to the ends of the aligned groups of `elements` in which the tensor
  /// begins and ends. That can't fault, as no page ends inside a group.
  void allowWindow(std::int64_t elements) {
    std::uintptr_t bytes = bytesOf(elements);
    Extent wider{pointer.extent().begin & -bytes, (pointer.extent().end + bytes - 1) & -bytes};
    if (*this)
      pointer = Pointer{std::bit_cast<const void *>(pointer.bits()), pointer.dtype(), wider};
  }
};

/// One pass, forward or backward, over tensors that aren't empty.
class Pass {
public:
  Pass(const OperatorCall &op, const Staged &input, const Staged *gradient, const Tensor &output,
       bool log)
      : op(op), output(output), planes(input.size(0)), width(input.size(1)), lanes(input.size(2)),
        data(input), grad(gradient ? Operand(*gradient) : Operand()),
        out(output, width * lanes, lanes, 1), log(log) {
    for (const Operand *operand : operands())
      if (*operand) {
        narrowest = std::min<std::int64_t>(narrowest, sizeOf(operand->pointer.dtype()));
        if (operand->pointer.dtype() == DType::F64)
          real = DType::F64;
      }
  }

  void run() {
    // Rows that lie side by side, as in a transposed matrix, are read together. So are those that
    // are too many for a grid.
    if (lanes == 1 && planes > 1 && ((data.plane == 1 && data.step > 1) || planes > INT32_MAX)) {
      std::swap(planes, lanes);
      for (Operand *operand : operands())
        operand->lane = std::exchange(operand->plane, 0);
    }
    if (lanes > 1 || !runRows())
      runTiles();
  }

private:
  std::array<Operand *, 3> operands() { return {&data, &grad, &out}; }

  /// The most elements that a team can keep in half of its multiprocessors' registers.
  std::int64_t capacity() const {
    if (!op.target->isGpu())
      return 1 << 13;
    auto liveBytes = static_cast<std::int64_t>(sizeOf(real)) * (grad ? 2 : 1);
    std::int64_t inThreadBlock = op.target->registers / 2 * 4 / liveBytes;
    return std::min<std::int64_t>(op.target->clusterSize * inThreadBlock, 1 << 18);
  }

  /// The most elements, up to 16 bytes, by whose multiples the tensors' rows are apart.
  std::int64_t relativeAlignment() {
    std::int64_t align = 16 / narrowest;
    for (const Operand *operand : operands())
      align = *operand ? std::gcd(align, operand->plane - width) : align;
    return align;
  }

  /// Whether one shift takes a row to a multiple of 16 bytes in all of the tensors.
  bool fitsWindow() {
    return lanes == 1 && relativeAlignment() == 16 / narrowest &&
           std::ranges::all_of(operands(), [](const Operand *operand) {
             return !*operand || (operand->step == 1 && operand->pointer.bits() % 16 == 0);
           });
  }

  /// Returns false if a row is too long for a team.
  bool runRows() {
    static const Tunable kernel("softmax_rows");
    // In shorter rows, the ends of a window cost more than its wide accesses save.
    constexpr std::int64_t kLeastWindow = 256;

    std::int64_t vector = 16 / narrowest;
    bool window = width % vector != 0 && width >= kLeastWindow && fitsWindow() &&
                  data.startsGroupOf(vector) && grad.startsGroupOf(vector);
    std::int64_t align = window ? vector : std::gcd(width, relativeAlignment());

    std::int64_t reach = window ? width + vector - 1 : width, block = ceilPowerOfTwo(reach);
    if (block > capacity())
      return false;
    if (window) {
      data.allowWindow(vector);
      grad.allowWindow(vector);
    }
    std::int64_t grain = std::max(block / 8, std::min<std::int64_t>(block, 512));
    std::int64_t most = divideUp(reach, grain) * grain;
    std::int64_t least = std::max<std::int64_t>(most - grain - (window ? vector : 0), 0);
    kernel.forOutput(output).launch(op.stream, {planes}, data.pointer, grad.pointer, out.pointer,
                                    width, data.plane, data.step, grad.plane, grad.step, log, real,
                                    align, window, least, most, block);
    return true;
  }

  void runTiles() {
    static const Kernel summarize = builtinKernel("softmax_general.py", "summarize");
    static const Tunable tiles("softmax_tiles");
    constexpr std::int64_t kTile = 4096, kMaxPieces = 512;
    const Argument none = Constant::None();

    // A tile takes 128 bytes of neighbouring rows, or more if it is small. For the sake of holding
    // the rows whole it goes down to 32 bytes, the least that memory delivers.
    std::int64_t align = fitsWindow() ? 16 / narrowest : 1, reach = width + align - 1;
    std::int64_t block = ceilPowerOfTwo(reach), allLanes = ceilPowerOfTwo(lanes);
    std::int64_t group = std::min(allLanes, std::max(128 / narrowest, kTile / 2 / block));
    std::int64_t narrowGroup = std::min(allLanes, 32 / narrowest);
    bool isWhole = block * narrowGroup <= capacity();
    if (isWhole)
      group = std::clamp(std::min<std::int64_t>(capacity(), 1 << 15) / block, narrowGroup, group);
    else
      block = kTile / group;
    std::int64_t groups = planes * divideUp(lanes, group);

    // Enough pieces to fill the device, but so few that each program can combine all of its rows'.
    std::int64_t mostPieces = std::min(block, kMaxPieces);
    std::int64_t wanted = std::min(divideUp(16LL * op.multiprocessors, groups), mostPieces);
    std::int64_t span = divideUp(reach, wanted * block) * block, pieces = divideUp(reach, span);

    Buffer peaks, totals;
    auto partials = [&](Buffer &buffer) -> Argument {
      buffer = Buffer(op.stream, planes * pieces * lanes * sizeOf(real));
      return buffer.view(real, {planes * pieces * lanes});
    };
    const Argument arguments[] = {data.pointer,
                                  grad.pointer,
                                  isWhole || grad ? none : partials(peaks),
                                  isWhole ? none : partials(totals),
                                  width,
                                  lanes,
                                  pieces,
                                  span,
                                  data.plane,
                                  data.step,
                                  data.lane,
                                  grad.plane,
                                  grad.step,
                                  grad.lane,
                                  log,
                                  real,
                                  align,
                                  block,
                                  group,
                                  out.pointer,
                                  out.step,
                                  out.lane,
                                  mostPieces};
    // The parameters of `summarize` are the first of these.
    if (!isWhole)
      summarize.launch(op.stream, {groups * pieces},
                       std::span(arguments, summarize.parameters().size()));
    tiles.forOutput(output).launch(op.stream, {groups * pieces}, std::span(arguments));
  }

  const OperatorCall &op;
  const Tensor &output;
  std::int64_t planes, width, lanes;
  Operand data, grad, out;
  bool log;
  DType real = DType::F32;
  std::int64_t narrowest = 8; ///< The size of the smallest element.
};

} // namespace

static void run(OperatorCall &op, const Tensor &data, const Tensor *grad, const Tensor &out,
                const SoftmaxOptions &options) {
  // A tensor with no dimensions counts as one row of one element.
  int rank = std::max(data.rank(), 1), dim = options.dim;
  if (dim < -rank || dim >= rank)
    op.refuse(Error::Kind::Index, "dim " + std::to_string(dim) + " is outside [" +
                                      std::to_string(-rank) + ", " + std::to_string(rank - 1) +
                                      "]");
  if (data.elements() > 0) {
    dim += dim < 0 ? rank : 0;
    auto stage = [&](const Tensor &tensor) {
      return regroup(op.stream, tensor, {dim, std::min(dim + 1, tensor.rank())});
    };
    Staged input = stage(data);
    std::optional<Staged> gradient = grad ? std::optional(stage(*grad)) : std::nullopt;
    Pass(op, input, gradient ? &*gradient : nullptr, out, options.log).run();
  }
  op.finish();
}

void softmax(const Stream &stream, const Tensor &input, const Tensor &output,
             const SoftmaxOptions &options) {
  OperatorCall op(options.log ? "log_softmax" : "softmax", stream);
  op.requireData("input", input);
  op.requireData("output", output);
  op.requireOutput("output", output, input.shape(), {&input});
  run(op, input, nullptr, output, options);
}

void softmaxBackward(const Stream &stream, const Tensor &output, const Tensor &outputGrad,
                     const Tensor &inputGrad, const SoftmaxOptions &options) {
  OperatorCall op(options.log ? "log_softmax backward" : "softmax backward", stream);
  op.requireData("the output", output);
  op.requireData("the output's gradient", outputGrad);
  op.requireShape("the output's gradient", outputGrad, output.shape());
  op.requireData("the input's gradient", inputGrad);
  op.requireOutput("the input's gradient", inputGrad, output.shape(), {&output, &outputGrad});
  run(op, output, &outputGrad, inputGrad, options);
}

} // namespace nereid::ops
