#include "nereid/Kernel.h"

#include "nereid/Launch/Dispatcher.h"

namespace nereid {

using runtime::KernelCall;

detail::LaunchHooks::~LaunchHooks() = default;

std::int64_t Config::integer(const std::string &name) const {
  auto found = constants.find(name);
  const auto *value = found == constants.end() ? nullptr : found->second.getIf<std::int64_t>();
  if (!value)
    throw Error(Error::Kind::Type, "the config has no integer named '" + name + "'");
  return *value;
}

Kernel Kernel::withAutotune(std::optional<Autotune> autotune) const {
  return dispatcher->withAutotune(std::move(autotune));
}

const std::string &Kernel::name() const { return dispatcher->kernel.name(); }

std::span<const Parameter> Kernel::parameters() const { return dispatcher->kernel.parameters; }

const Autotune *Kernel::autotune() const {
  const std::optional<Autotune> &autotune = dispatcher->kernel.autotune;
  return autotune ? &*autotune : nullptr;
}

void Kernel::launch(const Stream &stream, const Grid &grid, std::span<const Argument> arguments,
                    const LaunchOptions &options) const {
  dispatcher->launch(stream, grid, arguments, options);
}

void Kernel::launchNamed(const Stream &stream, const Grid &grid,
                         std::initializer_list<NamedArgument> arguments,
                         const LaunchOptions &options) const {
  launch(stream, grid, std::span<const Argument>(arrange(arguments)), options);
}

std::vector<Argument> Kernel::arrange(std::span<const NamedArgument> arguments) const {
  std::span<const Parameter> all = parameters();
  std::vector<Argument> ordered(all.size());
  for (const auto &[wanted, value] : arguments) {
    auto found = std::ranges::find(all, wanted, &Parameter::name);
    if (found == all.end()) {
      std::string known;
      for (const Parameter &parameter : all)
        known += (known.empty() ? "" : ", ") + parameter.name;
      throw Error(Error::Kind::Type,
                  name() + "(" + known + ") has no parameter '" + std::string(wanted) + "'");
    }
    Argument &place = ordered[found - all.begin()];
    if (place.kind() != Argument::Kind::Omitted)
      throw Error(Error::Kind::Type, name() + ": argument '" + found->name + "' is given twice");
    place = value;
  }
  return ordered;
}

static void refuseDryRun(const Stream &stream, const std::string &function) {
  if (detail::errandOf(stream).dryRun)
    throw Error(Error::Kind::Value,
                function + " needs a device, and this stream only compiles: launch there instead");
}

TuningResult Kernel::tune(const Stream &stream, const Grid &grid,
                          std::span<const Argument> arguments, const LaunchOptions &options,
                          const TuneOptions &tuneOptions) const {
  refuseDryRun(stream, "tune");
  KernelCall call(dispatcher->kernel, stream.device(), grid, arguments, options);
  return dispatcher->tune(call, stream, tuneOptions);
}

const TuningResult *Kernel::lastTuning() const { return dispatcher->lastTuning; }

CompiledKernel Kernel::warmup(const Stream &stream, const Grid &grid,
                              std::span<const Argument> arguments,
                              const LaunchOptions &options) const {
  refuseDryRun(stream, "warmup");
  KernelCall call(dispatcher->kernel, stream.device(), grid, arguments, options);
  return CompiledKernel(dispatcher->warmup(call, stream));
}

CompiledKernel Kernel::compile(std::string_view target, std::span<const Argument> arguments,
                               const LaunchOptions &options, GridSize size) const {
  // Here, unlike in a launch, the caller may give a config's values.
  runtime::ResolvedKernel kernel = dispatcher->kernel;
  std::erase_if(kernel.configValues.front(), [&](const auto &given) {
    auto index = static_cast<std::size_t>(given.parameter);
    return index < arguments.size() && arguments[index].kind() != Argument::Kind::Omitted;
  });
  Grid grid(size);
  KernelCall call(kernel, std::nullopt, grid, arguments, options);
  call.configure(0);
  return CompiledKernel(dispatcher->compile(call, Target::parse(target)));
}

} // namespace nereid
