#include "nereid/Launch/ModuleState.h"

namespace nereid {

std::vector<std::string> Module::kernelNames() const { return state->list(); }

Kernel Module::kernel(std::string_view name) const {
  std::scoped_lock lock(state->mutex);
  if (auto found = state->kernels.find(name); found != state->kernels.end())
    return found->second;
  return state->kernels.emplace(name, state->make(name)).first->second;
}

} // namespace nereid
