#include "Workloads.h"

namespace nereid::runtime {

const compiler::Traits &traitsOf(const KernelCall &call, Target target) {
  return getTraits(sourceOf(call), call.signature(), {target, call.namedTeam()});
}

compiler::Workload workloadOf(const KernelCall &call, Target target, int multiprocessors) {
  const compiler::Traits &traits = traitsOf(call, target);
  const LaunchOptions &options = call.options;
  KernelCall::Buckets grid = call.buckets(multiprocessors);
  compiler::Workload workload{traits, target, grid.all, grid.x, multiprocessors};
  if (options.cooperative)
    workload.traits.polls = workload.traits.mayPollForever = true;
  // A fault's report names the program by its thread block.
  workload.traits.mayPersist &= !call.signature().checkBounds;
  if (traits.seesThreads && traits.threads == 0)
    workload.traits.threads = call.namedTeam();
  for (auto [argument, divisor] : traits.lineDivisors)
    workload.traits.straddles |= call.lineDivisorOf(argument) % divisor != 0;
  workload.numWarps = call.numWarps();
  workload.numStages =
      options.numStages > 0 ? options.numStages : call.kernel.config(call.config()).numStages;
  if (!call.kernel.mechanisms.empty())
    workload.mechanisms = compiler::Mechanisms::parse(call.kernel.mechanisms);
  workload.traits.maySplit &= !call.isReproducible;
  if (call.isReproducible && options.threads == 0)
    compiler::keepTeam(workload);
  return workload;
}

} // namespace nereid::runtime
