// What a kernel can ask of the machine that it is compiled for, and of the one that it runs on.

#include "Builtins/Builtin.h"
#include "Emit/BlockBuilder.h"
#include "nereid/Dialect/BlockOps.h"

#include <map>

namespace nereid::frontend {
namespace {

/// Has the attributes of Triton's `GPUTarget`.
class TargetObject final : public Scope {
public:
  explicit TargetObject(const Architecture &row) : row(row) {}

  std::optional<Value> lookup(StringRef name) const override {
    if (name == "backend")
      return std::string(row.isGpu() ? "cuda" : "cpu");
    if (name == "arch")
      return row.capability.value_or(0);
    return name == "warp_size" ? std::optional<Value>(kWarpSize) : std::nullopt;
  }

private:
  const Architecture &row;
};

} // namespace

/// A file's top level is evaluated once, for all targets.
static const Machine &machineOf(Call &call) {
  if (!call.interpreter.isInKernel())
    failWithoutHost("without Python, " + call.builtin.name + " has a value only in a kernel");
  return call.builder().machine;
}

static Value currentTarget(Call &call) {
  static const auto &objects = *[] {
    auto *all = new std::map<const Architecture *, TargetObject>;
    for (const Architecture &row : detail::architectures())
      all->try_emplace(&row, row);
    return all;
  }();
  return static_cast<const Scope *>(&objects.at(&*machineOf(call).target));
}

static Value hasCapability(Call &call) {
  std::optional<int> capability = machineOf(call).target->capability;
  int64_t least =
      10 * call.integer(0, INT32_MIN, INT32_MAX) + call.integer(1, INT32_MIN, INT32_MAX);
  return capability && *capability >= least;
}

static int askForTeam(Call &call) {
  int threads = machineOf(call).threads;
  call.builder().asksForTeam = true;
  if (threads == 0)
    throw TeamUnknown();
  return threads;
}

void addMachineBuiltins(Table &table) {
  table.add("tl.target_info.current_target()", currentTarget);
  table.add("tl.target_info.cuda_capability_geq(major, minor=0)", hasCapability);
  table.add("tl.target_info.is_cuda()",
            [](Call &call) -> Value { return machineOf(call).target->isGpu(); });
  for (StringRef row : {"tl.target_info.is_hip()", "tl.target_info.is_hip_cdna3()",
                        "tl.target_info.is_hip_cdna4()"})
    table.add(row, [](Call &) -> Value { return false; });

  table.add(
      "tl.extra.num_threads()", [](Call &call) -> Value { return askForTeam(call); },
      "The size of the team, a constexpr. The kernel then gets the team that its launch names.");
  table.add(
      "tl.extra.num_warps()",
      [](Call &call) -> Value { return std::max(askForTeam(call) / kWarpSize, 1); },
      "Like `num_threads`, in warps.");
  table.add(
      "tl.extra.globaltimer()",
      [](Call &call) -> Value { return Tensor{call.builder().create<ir::ClockOp>(), DType::I64}; },
      "The time in nanoseconds, by a clock that all programs share.");
  table.add(
      "tl.extra.smid()",
      [](Call &call) -> Value {
        return Tensor{call.builder().create<ir::MultiprocessorOp>(), DType::I32};
      },
      "The multiprocessor that runs the first thread of this program.");
}

} // namespace nereid::frontend
