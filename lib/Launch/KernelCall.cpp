// Binding a launch's arguments. CallKeys.cpp and CallSlots.cpp have the rest of `KernelCall`.

#include "nereid/Launch/KernelCall.h"

#include "Numbers.h"
#include "nereid/Settings.h"

#include <climits>
#include <numeric>

namespace nereid::runtime {

using Kind = Argument::Kind;

KernelCall::KernelCall(const ResolvedKernel &kernel, std::optional<Device> device, const Grid &grid,
                       std::span<const Argument> given, const LaunchOptions &options)
    : kernel(kernel), requested(options), options(options),
      isReproducible(nereid::isReproducible()),
      isPruned(kernel.countConfigs() > 1 && options.hooks && options.hooks->prunes()),
      device(device), grid(grid), given(given), checksBounds(kernel.checkBounds) {
  if (given.size() > kernel.rules.size())
    throw Error(Error::Kind::Type, kernel.name() + " takes " + std::to_string(kernel.rules.size()) +
                                       " arguments, but got " + std::to_string(given.size()));
}

void KernelCall::refuse(Error::Kind kind, std::size_t index, const std::string &cause) const {
  throw Error(kind, kernel.name() + ": argument '" + nameOf(index) + "' " + cause);
}

void KernelCall::configure(int index) {
  configIndex = index;
  bound.assign(given);
  bound.resize(kernel.rules.size());
  for (const auto &[parameter, value] : kernel.configValues[index]) {
    if (bound[parameter].kind() != Kind::Omitted)
      refuse(Error::Kind::Type, parameter, "comes from the autotuner, so a launch can't pass it");
    bound[parameter] = value;
  }
  for (std::size_t i = 0; i < bound.size(); ++i)
    if (bound[i].kind() == Kind::Omitted)
      bound[i] = kernel.rules[i].defaultValue;
  if (!kernel.source->derived.empty())
    applyHeuristics();
  options = requested;
  if (options.hooks) {
    options.hooks->derive(index, bound);
    options.hooks->adjust(index, options);
  }

  bindings.clear();
  owners.clear();
  // The list grows on the way.
  for (std::size_t i = 0; i < bound.size(); ++i) {
    bindings.push_back(bind(i));
    if (std::size_t count = bound[i].tupleSize()) {
      const auto *elements = std::bit_cast<const Argument *>(bound[i].bits());
      bound.append(std::span(elements, count));
      owners.resize(owners.size() + count, ownerOf(i));
    }
  }
  checkRequirements();
  groupOverlapping();
  size = grid.sizeFor(kernel.config(index));
  checkGrid();
}

/// What a heuristic sees of an argument. Of a tensor that is only that it isn't `None`.
static Constant asSeenByHeuristics(const Argument &argument) {
  static const auto &tensor =
      *new detail::Namespace(std::make_shared<const std::map<std::string, Constant>>());
  switch (argument.kind()) {
  case Kind::Omitted:
    return detail::Opaque{"missing"};
  case Kind::AnyScalar:
    return detail::Opaque{"only a type here"};
  case Kind::Tensor:
  case Kind::Pointer:
  case Kind::AnyPointer:
  case Kind::Descriptor:
    return tensor;
  default:
    return argument.constant();
  }
}

/// A value that the caller gives is taken as it is, for the heuristics that need Python.
void KernelCall::applyHeuristics() {
  std::vector<Constant> values(bound.size());
  std::ranges::transform(bound, values.begin(), asSeenByHeuristics);
  for (std::size_t i : kernel.source->derived)
    if (!isGiven(i))
      bound[i] = values[i] = kernel.source->derive(static_cast<int>(i), values);
}

KernelCall::Binding KernelCall::bind(std::size_t index) const {
  const Argument &argument = bound[index];
  bool isConstexpr = rule(index).isConstexpr;
  switch (argument.kind()) {
  case Kind::Omitted:
    refuse(Error::Kind::Type, index, "is missing");
  case Kind::None:
  case Kind::Type:
  case Kind::Constant:
  case Kind::Tuple:
    return {};
  case Kind::Descriptor:
    if (isConstexpr)
      refuse(Error::Kind::Type, index, "is a constexpr, so it can't be a tensor descriptor");
    return {};
  case Kind::Bool:
  case Kind::Integer:
  case Kind::Unsigned:
  case Kind::Real:
    return isConstexpr || argument.isFixed() ? Binding() : bindNumber(index);
  case Kind::AnyScalar:
    if (isConstexpr)
      refuse(Error::Kind::Type, index, "is a constexpr, so it needs a value");
    return {.kind = ArgumentType::Kind::Scalar,
            .dtype = rule(index).scalarType.value_or(argument.dtype())};
  case Kind::Tensor:
  case Kind::Pointer:
  case Kind::AnyPointer:
    break;
  }
  if (isConstexpr)
    refuse(Error::Kind::Type, index, "is a constexpr, so it can't be a tensor");
  return bindPointer(index);
}

/// An empty tensor is a placeholder, wherever it is.
static bool isWithinReach(const Argument &tensor, Device device) {
  Extent extent = tensor.extent();
  if (tensor.device() == device || extent.bytes() == 0)
    return true;
  return !tensor.device().isCuda() && detail::isPinned(std::bit_cast<void *>(extent.begin)) &&
         detail::isPinned(std::bit_cast<void *>(extent.end - 1));
}

KernelCall::Binding KernelCall::bindPointer(std::size_t index) const {
  const Argument &argument = bound[index];
  if (argument.kind() == Kind::Tensor && device && !isWithinReach(argument, *device))
    refuse(Error::Kind::Value, index,
           "is on " + argument.device().str() + ", but the launch is on " + device->str() +
               (argument.device().isCuda() ? "" : ", which reaches only pinned host memory"));
  std::uint64_t address = argument.bits();
  if ((address & (sizeOf(argument.dtype()) - 1)) != 0)
    refuse(Error::Kind::Value, index,
           "isn't aligned to the " + std::to_string(sizeOf(argument.dtype())) + " bytes of " +
               std::string(nereid::nameOf(argument.dtype())));
  return {.slot = address,
          .kind = ArgumentType::Kind::Pointer,
          .dtype = argument.dtype(),
          .divisor = std::uint8_t(rule(index).specializeAlignment && address % 16 == 0 ? 16 : 1)};
}

KernelCall::Binding KernelCall::bindNumber(std::size_t index) const {
  const Argument &number = bound[index];
  const ResolvedKernel::Rule &rule = this->rule(index);
  Binding binding{.slot = number.bits(),
                  .kind = ArgumentType::Kind::Scalar,
                  .dtype = rule.scalarType.value_or(naturalType(number))};
  if (isFloat(binding.dtype)) {
    binding.slot = encodeFloat(number, binding.dtype);
    return binding;
  }
  if (rule.scalarType &&
      (number.kind() == Kind::Real ||
       !fits(number, binding.dtype, kernel.source->parameters[ownerOf(index)].isSignless)))
    refuse(number.kind() == Kind::Real ? Error::Kind::Type : Error::Kind::Value, index,
           "has type " + std::string(nereid::nameOf(binding.dtype)) + ", so it can't be " +
               number.constant().str());
  if (binding.dtype != DType::Bool && rule.specializeValue) {
    binding.equalsOne = binding.slot == 1;
    // A row of 16 bytes is worth more variants only where narrow loads would starve a product.
    int divisor = 1 << std::countr_zero(binding.slot | 16);
    if (rule.specializeAlignment && divisor >= (kernel.source->mayMultiply ? 4 : 16))
      binding.divisor = divisor;
    if (kernel.source->mayMultiply)
      binding.lineDivisor = 1 << std::countr_zero(binding.slot | kLineBytes);
  }
  return binding;
}

void KernelCall::checkRequirements() const {
  for (const auto &[index, divisor, value] : kernel.source->requirements) {
    const Binding &binding = bindings[index];
    if (binding.kind == ArgumentType::Kind::Constant || bound[index].kind() == Kind::AnyScalar)
      continue;
    bool isPointer = binding.kind == ArgumentType::Kind::Pointer;
    unsigned unused = 64 - (binding.dtype == DType::Bool ? 1 : 8 * sizeOf(binding.dtype));
    std::string wanted;
    if (binding.slot % divisor != 0)
      wanted = isPointer ? "aligned to " + std::to_string(divisor) + " bytes"
                         : "a multiple of " + std::to_string(divisor);
    else if (value && !isPointer &&
             static_cast<std::int64_t>(binding.slot << unused) >> unused != *value)
      wanted = std::to_string(*value);
    if (!wanted.empty())
      refuse(Error::Kind::Value, index,
             "must be " + wanted + ", as the block IR is specialized for that");
  }
}

bool KernelCall::hasReadOnly() const { return std::ranges::any_of(bound, &Argument::isReadOnly); }

void KernelCall::requireWritable(std::size_t index) const {
  if (bound[index].isReadOnly())
    refuse(Error::Kind::Value, index, "is read-only, and the kernel may write to it");
}

void KernelCall::groupOverlapping() {
  InlineVector<std::pair<Extent, std::size_t>, 64> seen;
  for (std::size_t i = 0; i < bound.size(); ++i) {
    Extent extent = bound[i].extent();
    if (extent.bytes() == 0 || bound[i].isApart())
      continue;
    for (auto [other, j] : seen) {
      if (extent.begin >= other.end || other.begin >= extent.end)
        continue;
      int &earlier = bindings[j].group, &own = bindings[i].group;
      earlier = earlier ? earlier : static_cast<int>(j) + 1;
      own = own ? own : earlier;
      if (own == earlier)
        continue;
      // This argument joins two groups.
      auto [kept, merged] = std::minmax({own, earlier});
      for (Binding &binding : bindings)
        binding.group = binding.group == merged ? kept : binding.group;
    }
    seen.push_back({extent, i});
  }
}

void KernelCall::checkGrid() const {
  auto check = [&](const char *axis, std::int64_t programs, std::int64_t limit) {
    if (programs < 0 || programs > limit)
      throw Error(Error::Kind::Value, kernel.name() + ": the grid has " + std::to_string(programs) +
                                          " programs on the " + axis + " axis, which takes 0 to " +
                                          std::to_string(limit));
  };
  check("x", size.x, kMaxGridX);
  check("y", size.y, kMaxGridYZ);
  check("z", size.z, kMaxGridYZ);
}

void KernelCall::requireValues() const {
  for (std::size_t i = 0; i < bound.size(); ++i)
    if (bound[i].kind() == Kind::AnyScalar || bound[i].kind() == Kind::AnyPointer)
      refuse(Error::Kind::Type, i, "is only a type, and a launch needs a value");
}

Signature KernelCall::signature() const {
  Signature signature{.checkBounds = checksBounds,
                      .fuses = options.fpFusion && kernel.source->mayFuse,
                      .isReproducible = isReproducible};
  if (!kernel.f32Precision.empty())
    signature.f32Precision = kernel.f32Precision;
  for (std::size_t i = 0; i < bound.size(); ++i) {
    const Argument &argument = bound[i];
    const Binding &binding = bindings[i];
    if (argument.tupleSize() > 0)
      signature.arguments.push_back({.tupleSize = static_cast<int>(argument.tupleSize()),
                                     .isDescriptor = argument.kind() == Kind::Descriptor});
    else if (binding.kind == ArgumentType::Kind::Constant)
      signature.arguments.push_back({.constant = argument.constant()});
    else
      signature.arguments.push_back(
          {binding.kind, binding.dtype, binding.divisor, binding.equalsOne, binding.group});
  }
  return signature;
}

int KernelCall::numWarps() const {
  int ofConfig = kernel.config(configIndex).numWarps;
  return options.numWarps > 0 ? options.numWarps : ofConfig > 0 ? ofConfig : 4;
}

int KernelCall::namedTeam() const {
  return options.threads > 0 ? options.threads
                             : std::min(numWarps(), INT_MAX / kWarpSize) * kWarpSize;
}

KernelCall KernelCall::knowing(const Signature &facts) const {
  KernelCall other = *this;
  for (std::size_t i = 0; i < bound.size(); ++i) {
    other.bindings[i].divisor = facts.arguments[i].divisor;
    other.bindings[i].equalsOne = facts.arguments[i].equalsOne;
    other.bindings[i].group = facts.arguments[i].group;
  }
  return other;
}

KernelCall KernelCall::withBoundsChecks() const {
  KernelCall checked = *this;
  checked.checksBounds = true;
  return checked;
}

std::vector<KernelCall> viableCalls(const KernelCall &call) {
  std::vector<int> configs(call.kernel.countConfigs());
  std::iota(configs.begin(), configs.end(), 0);
  if (call.options.hooks && configs.size() > 1)
    call.options.hooks->prune(configs);
  if (configs.empty())
    throw Error(Error::Kind::Value, call.kernel.name() + ": pruning left no config");

  std::vector<KernelCall> calls;
  for (int config : configs) {
    if (config < 0 || config >= call.kernel.countConfigs())
      throw Error(Error::Kind::Value, call.kernel.name() + ": pruning gave an unknown config");
    calls.emplace_back(call).configure(config);
    if (calls.back().isEmpty())
      calls.pop_back();
  }
  return calls;
}

} // namespace nereid::runtime
