#include "nereid/Device/Targets.h"

#include "nereid/Device/Threads.h"
#include "nereid/Error.h"

namespace nereid::device {

namespace {
struct Generation {
  int sm, multiprocessors;
};
constexpr Generation kGenerations[] = {{80, 108}, {86, 84}, {87, 16}, {89, 128}, {90, 132}};
} // namespace

std::string nameOf(Target target) {
  std::string gpu = "sm_" + std::to_string(target.sm);
  if (!target.host)
    return gpu;
  return target.sm ? "host-" + gpu : "host";
}

Target parseTarget(std::string_view name) {
  if (name == "host")
    return {0, true};
  std::string known;
  for (Generation generation : kGenerations) {
    for (Target target : {Target{generation.sm, false}, Target{generation.sm, true}})
      if (name == nameOf(target))
        return target;
    known += nameOf(Target{generation.sm, false}) + ", ";
  }
  throw Error(Error::Kind::Value,
              "unknown target '" + std::string(name) + "': the targets are " + known + "and host");
}

int typicalMultiprocessors(Target target) {
  for (Generation generation : kGenerations)
    if (generation.sm == target.sm)
      return generation.multiprocessors;
  return countCores();
}

std::optional<Target> targetForGpu(int sm) {
  // A driver assembles older PTX for any newer GPU.
  std::optional<Target> newest;
  for (Generation generation : kGenerations)
    if (generation.sm <= sm)
      newest = Target{generation.sm};
  return newest;
}

} // namespace nereid::device
