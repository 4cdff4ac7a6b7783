// What a kernel says about itself, and its configs.

#include "Kernels.h"

using namespace nereid;
using namespace nereid::capi;

nereid_kernel::nereid_kernel(Kernel given) : kernel(std::move(given)) {
  for (const auto &[name, isConstexpr, preset] : kernel.parameters())
    parameters.push_back({name.c_str(), isConstexpr, preset.has_value(),
                          preset ? values.valueOf(*preset) : nereid_value{}});
  if (!kernel.autotune())
    return;
  for (const Config &config : kernel.autotune()->configs) {
    std::vector<nereid_value> constants;
    constants.reserve(config.constants.size());
    for (const auto &[name, constant] : config.constants)
      constants.push_back(nereid_named(name.c_str(), values.valueOf(constant)));
    configs.push_back({values.keep(std::move(constants)), config.constants.size(), config.numWarps,
                       config.numStages});
  }
}

const nereid_config &nereid_kernel::configAt(std::size_t index) const {
  static constexpr nereid_config kEmpty{};
  return index < configs.size() ? configs[index] : kEmpty;
}

const nereid_config &nereid_kernel::configFor(const Config &config) const {
  std::size_t index = 0;
  while (index < configs.size() && &kernel.autotune()->configs[index] != &config)
    ++index;
  return configAt(index);
}

void nereid_kernel_destroy(nereid_kernel *kernel) { delete kernel; }

nereid_status nereid_kernel_describe(const nereid_kernel *kernel, nereid_kernel_info *info) {
  return guard([&] {
    nonNull(kernel, "kernel");
    writeSized(info,
               {.name = kernel->kernel.name().c_str(),
                .parameters = kernel->parameters.data(),
                .parameter_count = kernel->parameters.size(),
                .configs = kernel->configs.data(),
                .config_count = kernel->configs.size()},
               "info");
  });
}

static std::span<const nereid_value> constantsOf(const nereid_config &config) {
  std::span constants = arrayOf(config.constants, config.constant_count, "constants");
  if (!std::ranges::all_of(constants, &nereid_value::name))
    reject("constants", "has a value without a name");
  return constants;
}

nereid_status nereid_config_integer(const nereid_config *config, const char *name,
                                    int64_t *integer) {
  return guard([&] {
    std::string_view wanted = nonNull(name, "name");
    for (const nereid_value &constant : constantsOf(*nonNull(config, "config")))
      if (constant.name == wanted && constant.kind == NEREID_VALUE_INT) {
        *nonNull(integer, "integer") = constant.integer;
        return;
      }
    reject(name, "is no integer of the config", Error::Kind::Type);
  });
}

static std::vector<std::string> namesOf(const char *const *first, std::uint64_t count,
                                        const char *list) {
  std::vector<std::string> names;
  for (const char *name : arrayOf(first, count, list))
    names.emplace_back(nonNull(name, list));
  return names;
}

static Autotune autotuneOf(const nereid_autotune &given) {
  Autotune autotune{.key = namesOf(given.key, given.key_count, "key"),
                    .resetToZero =
                        namesOf(given.reset_to_zero, given.reset_to_zero_count, "reset_to_zero")};
  for (const nereid_config &each : arrayOf(given.configs, given.config_count, "configs")) {
    Config config{.numWarps = each.num_warps, .numStages = each.num_stages};
    for (const nereid_value &constant : constantsOf(each))
      if (!config.constants.emplace(constant.name, constantOf(constant, constant.name)).second)
        reject(constant.name, "is given twice", Error::Kind::Type);
    autotune.configs.push_back(std::move(config));
  }
  return autotune;
}

nereid_status nereid_kernel_with_autotune(const nereid_kernel *kernel,
                                          const nereid_autotune *autotune, nereid_kernel **tuned) {
  return create(tuned, "tuned", [&] {
    const Kernel &plain = nonNull(kernel, "kernel")->kernel;
    return plain.withAutotune(autotune ? std::optional(autotuneOf(readSized(autotune, "autotune")))
                                       : std::nullopt);
  });
}
