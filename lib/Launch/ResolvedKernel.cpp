#include "nereid/Launch/ResolvedKernel.h"

#include "nereid/Error.h"
#include "nereid/Support/Settings.h"

#include <algorithm>

namespace nereid::runtime {

static std::optional<int> findParameter(const ResolvedKernel &kernel, const std::string &name) {
  auto found = std::ranges::find(kernel.parameters, name, &Parameter::name);
  if (found == kernel.parameters.end())
    return std::nullopt;
  return static_cast<int>(found - kernel.parameters.begin());
}

static int requireParameter(const ResolvedKernel &kernel, const std::string &name,
                            const char *user) {
  if (std::optional<int> index = findParameter(kernel, name))
    return *index;
  throw Error(Error::Kind::Type,
              kernel.name() + ": " + user + " names '" + name + "', which isn't a parameter");
}

static std::vector<ResolvedKernel::ConfigValue> resolve(const ResolvedKernel &kernel,
                                                        const Config &config) {
  std::vector<ResolvedKernel::ConfigValue> configValues;
  configValues.reserve(config.constants.size());
  for (const auto &[name, value] : config.constants)
    configValues.push_back({requireParameter(kernel, name, "a config"), value});
  // Triton passes a config's options to a kernel that has a parameter for them.
  if (std::optional<int> index = findParameter(kernel, "num_warps"))
    if (config.numWarps > 0 && !config.constants.contains("num_warps"))
      configValues.push_back({*index, config.numWarps});
  return configValues;
}

ResolvedKernel::ResolvedKernel(InterfacePtr kernel, std::optional<Autotune> tuning)
    : source(std::move(kernel)), autotune(std::move(tuning)),
      checkBounds(isSwitchedOn("NEREID_CHECK")), f32Precision(settingOf("TRITON_F32_DEFAULT")),
      mechanisms(settingOf("NEREID_MECHANISMS")) {
  for (const SourceParameter &parameter : source->parameters) {
    parameters.push_back({parameter.name, parameter.isConstexpr, parameter.defaultValue});
    rules.push_back({parameter.isConstexpr, parameter.scalarType});
    if (parameter.defaultValue)
      rules.back().defaultValue = *parameter.defaultValue;
  }

  // Like Triton, these three lists pass over names that aren't parameters: real kernels have such.
  auto forEachRule = [&](const std::vector<std::string> &names, auto change) {
    for (const std::string &name : names)
      if (std::optional<int> index = findParameter(*this, name))
        change(rules[*index]);
  };
  forEachRule(source->jit.doNotSpecialize,
              [](Rule &rule) { rule.specializeValue = rule.specializeAlignment = false; });
  forEachRule(source->jit.doNotSpecializeOnAlignment,
              [](Rule &rule) { rule.specializeAlignment = false; });
  if (!autotune) {
    configValues.emplace_back();
    return;
  }
  forEachRule(autotune->key, [](Rule &rule) { rule.isTuningKey = true; });

  for (const std::string &name : autotune->resetToZero)
    rules[requireParameter(*this, name, "reset_to_zero")].isResetToZero = true;
  if (autotune->configs.empty())
    autotune->configs.emplace_back();
  for (const Config &config : autotune->configs)
    configValues.push_back(resolve(*this, config));
}

} // namespace nereid::runtime
