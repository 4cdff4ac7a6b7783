#include "Packs/Consistency.h"

#include <algorithm>

namespace nereid::runtime {

static bool isBelow(std::int64_t index, std::size_t size) {
  return static_cast<std::uint64_t>(index) < size;
}

/// Whether it leaves one value, or has no step.
static bool isSound(const Formula &formula, std::size_t slots) {
  using enum Formula::Kind;
  int depth = 0;
  for (auto [kind, operand] : formula.steps) {
    int takes = kind == Number || kind == Parameter    ? 0
                : kind == Narrow || kind == ShiftRight ? 1
                                                       : 2;
    if (kind > Multiply || depth < takes || (kind == Parameter && !isBelow(operand, slots)) ||
        (takes == 1 && !isBelow(operand - (kind == Narrow && operand >= 0), 64)))
      return false;
    depth += 1 - takes;
  }
  return depth <= 1;
}

static bool isSound(const MapRecipe &recipe, std::size_t slots) {
  const TensorMap &map = recipe.whole;
  return map.elementBytes <= 8 && std::has_single_bit(unsigned(map.elementBytes)) &&
         std::min(map.extent[0], map.extent[1]) > 0 && !recipe.stride.steps.empty() &&
         isSound(recipe.stride, slots) && isSound(recipe.lengths[0], slots) &&
         isSound(recipe.lengths[1], slots);
}

static const char *findInconsistency(const StoredVariant &variant, std::size_t parameters) {
  const Artifact &artifact = variant.compiled.artifact;
  std::span<const ArgumentType> arguments = variant.signature.arguments;
  std::int64_t elements = 0;
  for (const ArgumentType &argument : arguments) {
    if (argument.kind > ArgumentType::Kind::Pointer || argument.dtype > DType::F64 ||
        !std::has_single_bit(argument.divisor) || argument.tupleSize < 0)
      return "signature";
    elements += argument.tupleSize;
  }
  if (arguments.size() != parameters + elements ||
      !std::ranges::all_of(variant.written, [&](int i) { return isBelow(i, arguments.size()); }))
    return "signature";
  for (int index : variant.declared)
    if (!isBelow(index, arguments.size()) || arguments[index].kind != ArgumentType::Kind::Scalar)
      return "signature";
  for (auto [kind, number] : artifact.parameters) {
    using enum KernelParameter::Kind;
    std::size_t limit = kind == Grid ? 3 : kind == Map ? artifact.maps.size() : arguments.size();
    if (kind > End || (kind != Fault && !isBelow(number, limit)))
      return "parameter";
  }
  for (const MapRecipe &recipe : artifact.maps)
    if (!isSound(recipe, artifact.parameters.size()))
      return "tensor map";
  if (!artifact.mapping.flaw().empty() || artifact.sharedBytes < 0 || artifact.frameBytes < 0 ||
      (artifact.sharedBytes | artifact.frameBytes) % 64 != 0)
    return "mapping";
  return variant.uses.empty() ? "list of uses" : nullptr;
}

const char *findInconsistency(const StoredKernel &kernel) {
  auto isIndex = [&](int index) { return isBelow(index, kernel.parameters.size()); };
  auto isName = [&](const std::string &name) {
    return std::ranges::count(kernel.parameters, name, &SourceParameter::name) > 0;
  };
  for (const SourceParameter &parameter : kernel.parameters)
    if (parameter.scalarType > DType::F64)
      return "annotation";
  for (const Requirement &requirement : kernel.requirements)
    if (!isIndex(requirement.parameter) || requirement.divisor == 0)
      return "requirement";
  if (kernel.formulas.size() != kernel.derived.size() ||
      !std::ranges::all_of(kernel.derived, isIndex))
    return "heuristic";
  if (const std::optional<Autotune> &autotune = kernel.autotune) {
    for (const Config &config : autotune->configs)
      for (const auto &[name, value] : config.constants)
        if (!isName(name))
          return "config";
    if (!std::ranges::all_of(autotune->resetToZero, isName))
      return "reset_to_zero";
  }
  for (const StoredVariant &variant : kernel.variants)
    if (const char *part = findInconsistency(variant, kernel.parameters.size()))
      return part;
  return nullptr;
}

} // namespace nereid::runtime
