// Chooses among the kernels of softmax_general.py, and their block shapes.

#include "Flatten.h"
#include "OperatorCall.h"
#include "nereid/Ops.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace nereid::ops {
namespace {

/// Whether a gain repays compiling more.
bool isLarge(const Tensor &out) { return out.extent().bytes() >= 4 << 20; }

/// A kernel that is tuned only for GPUs and large inputs.
struct Tunable {
  explicit Tunable(std::string_view name)
      : plain(builtinKernel("softmax_general.py", name)), tuned(plain.withAutotune(Autotune())) {}

  const Kernel &forOutput(const Tensor &out) const {
    return out.device().isCuda() && isLarge(out) ? tuned : plain;
  }

  Kernel plain, tuned;
};

/// A tensor as planes x width x lanes. The softmax runs over the width.
struct Operand {
  Argument pointer = kNone;
  std::int64_t plane = 0, step = 0, lane = 0; ///< The strides.

  Operand() = default;
  Operand(const Tensor &tensor, std::int64_t plane, std::int64_t step, std::int64_t lane)
      : pointer(tensor), plane(plane), step(step), lane(lane) {}
  explicit Operand(const Staged &staged)
      : Operand(staged.tensor, staged.stride(0), staged.stride(1), staged.stride(2)) {}

  explicit operator bool() const { return pointer.kind() != Argument::Kind::None; }
};

/// One pass, forward or backward, over tensors that aren't empty.
class Pass {
public:
  Pass(const OperatorCall &op, const Staged &input, const Staged *gradient, const Tensor &output,
       const SoftmaxOptions &options, bool isLastDim)
      : op(op), output(output), hasLanes(input.size(2) > 1 || (isGeneral(op.stream) && !isLastDim)),
        planes(input.size(0)), width(input.size(1)), lanes(input.size(2)), data(input),
        grad(gradient ? Operand(*gradient) : Operand()), out(output, width * lanes, lanes, 1),
        log(options.log), scale(options.scale == 1 ? kNone : Argument(options.scale)) {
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
    bool areSideBySide = data.plane == 1 && data.step > 1 && !isGeneral(op.stream);
    if (lanes == 1 && planes > 1 && (areSideBySide || planes > INT32_MAX)) {
      std::swap(planes, lanes);
      hasLanes = true;
      for (Operand *operand : operands())
        operand->lane = std::exchange(operand->plane, 0);
    }
    if (hasLanes || !runRows())
      runTiles();
  }

private:
  std::array<Operand *, 3> operands() { return {&data, &grad, &out}; }

  /// The most elements that a team can keep in half of its multiprocessors' registers, or a core
  /// of the CPU in its L2.
  std::int64_t capacity() const {
    if (!op.target->isGpu())
      return 1 << 18;
    auto liveBytes = bytesOf(real) * (grad ? 2 : 1);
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

  /// The elements of which all rows consist of whole, aligned groups.
  std::int64_t wholeAlignment() {
    return alignmentFor(op.stream, std::gcd(width, relativeAlignment()));
  }

  /// Whether one shift takes a row to a multiple of 16 bytes in all of the tensors.
  bool fitsWindow() {
    return lanes == 1 && relativeAlignment() == 16 / narrowest &&
           std::ranges::all_of(operands(), [](const Operand *operand) {
             return !*operand || (operand->step == 1 && operand->pointer.bits() % 16 == 0);
           });
  }

  bool isScaled() const { return scale.kind() != Argument::Kind::None; }
  /// Fused with the subtraction, a scaled logit could pass its row's maximum.
  LaunchOptions options() const { return {.fpFusion = grad || !isScaled()}; }

  /// The elements of an access, if rows get edges for that, and else 0. In short rows they cost
  /// more than they save, unless accesses would have only two bytes.
  std::int64_t alignmentWithEdges() {
    std::int64_t vector = 16 / narrowest;
    bool isOdd = narrowest == 2 && width % 2 == 1;
    if (!op.mayAdapt || !op.target->isGpu() || width % vector == 0 || width < (isOdd ? 16 : 256) ||
        !fitsWindow())
      return 0;
    return width < 104 ? 2 : vector;
  }

  /// Whether there are many long rows of 16 bits, which clusters hold while they meet. Registers
  /// then bound the speed, and the teams that use them best are known.
  bool isShortOfRegisters(std::int64_t align, std::int64_t whole) const {
    constexpr std::int64_t kLeastRow = 1 << 15, kLeastForEachMultiprocessor = 1 << 17;
    return op.mayAdapt && op.target->clusterSize == kMaxClusterSize &&
           sizeOf(data.pointer.dtype()) == 2 && (!grad || sizeOf(grad.pointer.dtype()) == 2) &&
           real == DType::F32 && align == 8 && whole >= kLeastRow &&
           planes * width >= kLeastForEachMultiprocessor * op.multiprocessors;
  }

  /// Whether there are many short rows of 16 bits, back to back. Instructions and split sectors
  /// then bound the speed.
  bool isManyShort() const {
    return op.mayAdapt && op.target->isGpu() && isLarge(output) && !grad && narrowest == 2 &&
           width < 128 && data.plane == width;
  }

  /// The tuner's trials stay in the L2, where split sectors cost little, so its teams for such rows
  /// can be too small. It still chooses where that wasn't seen.
  void chooseShortTeam(LaunchOptions &team, std::int64_t align) const {
    if (width > 32 && align >= 4) {
      team.threads = width <= 80 ? 4 : 8;
    } else if (width > 32 && width < 42 && width % 2 == 1) {
      team.threads = 4;
      team.wishes.threadBlockSize = 512;
    }
  }

  /// Returns false if a row is too long for a team.
  bool runRows() {
    static const Tunable kernel("softmax_rows");
    std::int64_t withEdges = alignmentWithEdges();
    std::int64_t align = withEdges ? withEdges : op.target->isGpu() ? wholeAlignment() : 1;
    std::int64_t body = width / align * align, whole = ceilPowerOfTwo(body);
    if (whole > capacity())
      return false;
    Argument edges = withEdges ? out.pointer : kNone;
    edges.setApart(out.pointer.bits() != data.pointer.bits() &&
                   out.pointer.bits() != grad.pointer.bits());

    // Parts of an eighth waste few registers on a row that is just past a power of two. On the
    // CPU they save the work on its padding.
    std::int64_t block = std::max(whole / 8, std::min(whole, op.target->isGpu() ? 8 * align : 32));
    if (divideUp(body, block) * block == whole || !op.mayAdapt)
      block = whole;
    LaunchOptions team = options();
    bool isTight = isShortOfRegisters(align, whole), isPacked = isTight && !grad && !isScaled();
    if (isPacked) {
      // A thread has one access to each part, and so 32 to 56 words of data.
      constexpr int kWorkingRegisters = 24;
      block = divideUp(body, whole / 16) > 14 ? whole / 8 : whole / 16;
      team.threads = static_cast<int>(block / align);
      team.wishes.threadBlockSize =
          team.threads <= 256 ? team.threads : std::max(128, team.threads / kMaxClusterSize);
      team.wishes.registers = static_cast<int>(8 * divideUp(body, 2 * block)) + kWorkingRegisters;
    } else if (isTight && grad && block == capacity()) {
      team.threads = static_cast<int>(block / 64);
      team.wishes.registers = 128;
    } else if (isManyShort()) {
      chooseShortTeam(team, align);
    }
    (team.threads ? kernel.plain : kernel.forOutput(output))
        .launch(op.stream, {planes}, team, data.pointer, grad.pointer, out.pointer, edges, width,
                data.plane, data.step, grad.plane, grad.step, scale, log, real, isPacked,
                isManyShort() && align == 2 ? Argument(width) : kNone, align, divideUp(body, block),
                block);
    return true;
  }

  /// A tile is `block` elements of `group` rows. Unless it holds them whole, a program takes
  /// `span`.
  struct Tiles {
    std::int64_t align, block, group, span, mostPieces;
    bool isWhole;
  };
  static constexpr std::int64_t kTile = 4096, kMaxPieces = 512;

  Tiles adaptTiles() {
    // A tile takes 128 bytes of neighbouring rows, or more if it is small. For the sake of holding
    // the rows whole it goes down to 32 bytes, the least that a GPU's memory delivers.
    std::int64_t align = fitsWindow() ? 16 / narrowest : 1, reach = width + align - 1;
    std::int64_t block = ceilPowerOfTwo(reach), allLanes = ceilPowerOfTwo(lanes);
    std::int64_t group = std::min(allLanes, std::max(128 / narrowest, kTile / 2 / block));
    std::int64_t narrowGroup = std::min(allLanes, (op.target->isGpu() ? 32 : 128) / narrowest);
    bool isWhole = block * narrowGroup <= capacity();
    if (isWhole)
      group = std::clamp(std::min<std::int64_t>(capacity(), 1 << 15) / block, narrowGroup, group);
    else
      block = kTile / group;

    // Enough pieces to fill the device, but so few that each program can combine all of its rows'.
    std::int64_t groups = planes * divideUp(lanes, group), mostPieces = std::min(block, kMaxPieces);
    std::int64_t wanted = std::min(divideUp(16LL * op.multiprocessors, groups), mostPieces);
    return {align, block, group, divideUp(reach, wanted * block) * block, mostPieces, isWhole};
  }

  /// The width alone decides where a row is cut. One that isn't cut gets the sum that `runRows`
  /// would give it.
  Tiles fixTiles() {
    constexpr std::int64_t kLeastTurns = 4;
    bool isWhole = width <= capacity();
    std::int64_t block = isWhole ? ceilPowerOfTwo(width) : kTile / 2;
    std::int64_t most = !hasLanes ? 1 : std::max(128 / narrowest, kTile / 2 / block);
    std::int64_t room = isWhole ? std::min<std::int64_t>(capacity(), 1 << 15) : 4 * kTile;
    std::int64_t turns = std::max(divideUp(width, kMaxPieces * block), kLeastTurns);
    return {hasLanes ? 1 : wholeAlignment(),
            block,
            std::clamp<std::int64_t>(room / block, 1, most),
            isWhole ? block : turns * block,
            kMaxPieces,
            isWhole};
  }

  void runTiles() {
    static const Kernel summarize = builtinKernel("softmax_general.py", "summarize");
    static const Tunable tiles("softmax_tiles");
    auto [align, block, group, span, mostPieces, isWhole] = op.mayAdapt ? adaptTiles() : fixTiles();
    std::int64_t groups = planes * divideUp(lanes, group);
    std::int64_t pieces = divideUp(op.mayAdapt ? width + align - 1 : width, span);

    Buffer peaks, totals;
    auto partials = [&](Buffer &buffer) -> Argument {
      buffer = Buffer(op.stream, planes * pieces * lanes * sizeOf(real));
      return buffer.view(real, {planes * pieces * lanes});
    };
    const Argument arguments[] = {data.pointer,
                                  grad.pointer,
                                  isWhole || grad ? kNone : partials(peaks),
                                  isWhole ? kNone : partials(totals),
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
                                  scale,
                                  log,
                                  real,
                                  align,
                                  block,
                                  group,
                                  out.pointer,
                                  out.step,
                                  out.lane,
                                  mostPieces};
    // `summarize` takes all but the last four.
    if (!isWhole)
      summarize.launch(op.stream, {groups * pieces}, std::span(arguments, std::size(arguments) - 4),
                       options());
    tiles.forOutput(output).launch(op.stream, {groups * pieces}, std::span(arguments), options());
  }

  const OperatorCall &op;
  const Tensor &output;
  /// Whether rows lie side by side. In the general form a batch of one does, where others would.
  bool hasLanes;
  std::int64_t planes, width, lanes;
  Operand data, grad, out;
  bool log;
  Argument scale;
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
    Pass(op, input, gradient ? &*gradient : nullptr, out, options, dim == rank - 1).run();
  }
  op.finish();
}

/// A result may take an input's place, since each element is read before it is written.
static const Tensor *unlessReplaced(const Tensor &input, const Tensor &result) {
  bool isReplaced =
      input.data() == result.data() && input.dtype() == result.dtype() && input.isContiguous();
  return isReplaced ? nullptr : &input;
}

void softmax(const Stream &stream, const Tensor &input, const Tensor &output,
             const SoftmaxOptions &options) {
  if (tookForm(softmax, stream, input, output, options))
    return;
  OperatorCall op(options.log ? "log_softmax" : "softmax", stream);
  op.requireData("input", input);
  op.requireData("output", output);
  op.requireOutput("output", output, input.shape(), {unlessReplaced(input, output)});
  run(op, input, nullptr, output, options);
}

void softmaxBackward(const Stream &stream, const Tensor &output, const Tensor &outputGrad,
                     const Tensor &inputGrad, const SoftmaxOptions &options) {
  if (tookForm(softmaxBackward, stream, output, outputGrad, inputGrad, options))
    return;
  OperatorCall op(options.log ? "log_softmax backward" : "softmax backward", stream);
  op.requireData("the output", output);
  op.requireData("the output's gradient", outputGrad);
  op.requireShape("the output's gradient", outputGrad, output.shape());
  op.requireData("the input's gradient", inputGrad);
  op.requireOutput("the input's gradient", inputGrad, output.shape(),
                   {unlessReplaced(output, inputGrad), unlessReplaced(outputGrad, inputGrad)});
  run(op, output, &outputGrad, inputGrad, options);
}

} // namespace nereid::ops
