#include "nereid/Kernel.h"

#include "Candidates.h"
#include "Dispatcher.h"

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

//===----------------------------------------------------------------------===//
// Kernel
//===----------------------------------------------------------------------===//

Kernel detail::makeKernel(std::shared_ptr<const Function> function, const JitOptions &options) {
  return runtime::Dispatcher::makeKernel(frontend::readFunction(std::move(function), options),
                                         std::nullopt);
}

Kernel Kernel::withAutotune(std::optional<Autotune> autotune) const {
  return runtime::Dispatcher::makeKernel(dispatcher->kernel.source, std::move(autotune));
}

const std::string &Kernel::name() const { return dispatcher->kernel.name(); }

std::span<const Parameter> Kernel::parameters() const { return dispatcher->kernel.parameters; }

const Autotune *Kernel::autotune() const {
  const std::optional<Autotune> &autotune = dispatcher->kernel.autotune;
  return autotune ? &*autotune : nullptr;
}

void Kernel::launch(const Stream &stream, const Grid &grid, std::span<const Argument> arguments,
                    const LaunchOptions &options) const {
  KernelCall call(dispatcher->kernel, stream.device(), grid, arguments, options);
  dispatcher->launch(call, stream);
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

TuningResult Kernel::tune(const Stream &stream, const Grid &grid,
                          std::span<const Argument> arguments, const LaunchOptions &options,
                          const TuneOptions &tuneOptions) const {
  KernelCall call(dispatcher->kernel, stream.device(), grid, arguments, options);
  return dispatcher->tune(call, stream, tuneOptions);
}

const TuningResult *Kernel::lastTuning() const { return dispatcher->lastTuning; }

CompiledKernel Kernel::warmup(const Stream &stream, const Grid &grid,
                              std::span<const Argument> arguments,
                              const LaunchOptions &options) const {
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
  runtime::Candidate candidate =
      runtime::buildPreferred(call, runtime::Venue(Target::parse(target)));
  if (candidate.failure)
    throw Error(*candidate.failure);
  return CompiledKernel(*candidate.variant);
}

//===----------------------------------------------------------------------===//
// CompiledKernel
//===----------------------------------------------------------------------===//

std::string CompiledKernel::text(Level level) const {
  const Artifact &artifact = variant->compiled.artifact;
  if (level == Level::PTX) {
    if (variant->target.isHost())
      throw Error(Error::Kind::Value, "a kernel that is compiled for the host has no PTX");
    return artifact.code;
  }
  constexpr compiler::Stage kStages[] = {compiler::Stage::Block, compiler::Stage::Layout,
                                         compiler::Stage::Thread, compiler::Stage::LLVM};
  return std::string(level == Level::Block ? frontend::kBlockIRHeading : "") +
         compiler::print(*variant->source, variant->signature, artifact.mapping, variant->target,
                         kStages[static_cast<int>(level)]);
}

std::string CompiledKernel::binary() const {
  return variant->target.isHost() ? variant->compiled.artifact.code : variant->compiled.binary;
}

int CompiledKernel::threads() const { return variant->compiled.artifact.mapping.threads; }

std::string CompiledKernel::mapping() const { return variant->compiled.artifact.mapping.str(); }

int CompiledKernel::sharedBytes() const { return variant->compiled.artifact.sharedBytes; }

int CompiledKernel::registers() const {
  return variant->executable ? variant->executable->registers : 0;
}

int CompiledKernel::spilledBytes() const {
  return variant->executable ? variant->executable->spilledBytes : 0;
}

} // namespace nereid
