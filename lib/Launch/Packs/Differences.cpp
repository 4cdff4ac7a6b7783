#include "Packs/Differences.h"

#include "Numbers.h"
#include "nereid/Launch/Archive.h"

namespace nereid::runtime {

/// "1024", "a run-time i32", "a pointer to f16".
static std::string spell(const ArgumentType &argument) {
  if (argument.kind == ArgumentType::Kind::Constant)
    return describeConstant(argument);
  return (argument.kind == ArgumentType::Kind::Pointer ? "a pointer to " : "a run-time ") +
         std::string(nameOf(argument.dtype));
}

/// A type changes the arithmetic, so a number takes another only if the pack's author has named it,
/// and there is no source that would say otherwise.
static bool converts(const KernelCall &call, const StoredVariant &stored, std::size_t index) {
  const Argument &number = call.arguments()[index];
  DType dtype = stored.signature.arguments[index].dtype;
  return dynamic_cast<const StoredKernel *>(call.kernel.source.get()) &&
         std::ranges::count(stored.declared, index) > 0 &&
         (isFloat(dtype) || (dtype != DType::Bool && number.kind() != Argument::Kind::Real &&
                             fits(number, dtype, /*isSignless=*/false)));
}

static std::string compare(const Argument &given, const ArgumentType &own,
                           const ArgumentType &stored, bool mayConvert) {
  using enum ArgumentType::Kind;
  bool isSame = own.kind == stored.kind;
  if (isSame && own.kind == Constant)
    isSame = bytesOf(own.constant, own.tupleSize, own.isDescriptor) ==
             bytesOf(stored.constant, stored.tupleSize, stored.isDescriptor);
  else if (isSame && own.dtype != stored.dtype)
    isSame = mayConvert;
  if (!isSame)
    return "is " + spell(own) + ", not " + spell(stored);

  bool isDivisible = own.divisor % stored.divisor == 0;
  if (own.kind == Pointer && !isDivisible)
    return "isn't aligned to " + std::to_string(stored.divisor) + " bytes";
  if (own.kind == Scalar && (!isDivisible || own.equalsOne < stored.equalsOne))
    return "is " + given.constant().str() + ", not " +
           (isDivisible ? "1" : "a multiple of " + std::to_string(stored.divisor));
  return {};
}

static void compareArguments(const KernelCall &call, std::span<const ArgumentType> own,
                             const StoredVariant &variant, std::vector<std::string> &found) {
  std::span<const ArgumentType> stored = variant.signature.arguments;
  auto note = [&](std::size_t index, const std::string &difference) {
    found.push_back((call.ownerOf(index) == index ? "'" : "an element of '") + call.nameOf(index) +
                    "' " + difference);
  };
  for (std::size_t i = 0; i < own.size(); ++i) {
    std::string difference =
        compare(call.arguments()[i], own[i], stored[i], converts(call, variant, i));
    if (!difference.empty())
      note(i, difference);
    // What follows the parameters no longer corresponds.
    if (own[i].tupleSize != stored[i].tupleSize)
      return;
    auto first = std::ranges::find(own, own[i].group, &ArgumentType::group) - own.begin();
    if (own[i].group != 0 && first < std::int64_t(i) &&
        (stored[i].group == 0 || stored[i].group != stored[first].group))
      note(i, "overlaps '" + call.nameOf(first) + "'");
  }
}

static bool runsOn(const StoredVariant &stored, Target target) {
  if (target.isHost() || stored.level > 0)
    return stored.level > 0 && stored.level <= target.level() &&
           stored.architecture == target->name;
  auto row = std::ranges::find(detail::architectures(), stored.architecture, &Architecture::name);
  return row != detail::architectures().end() && row->isGpu() &&
         (stored.isExclusive ? row->name == target->name : row->capability <= target->capability);
}

std::string spellTarget(std::string_view architecture, int level) {
  std::string host = level > 1 ? "x86-64-v" + std::to_string(level) : "x86-64";
  return level == 0 ? std::string(architecture)
                    : host + (architecture == "host" ? "" : " as " + std::string(architecture));
}

std::vector<std::string> differences(const KernelCall &call, const StoredVariant &stored,
                                     const device::Backend &backend) {
  std::vector<std::string> found;
  auto require = [&](bool holds, const std::string &difference) {
    if (!holds)
      found.push_back(difference);
  };
  require(runsOn(stored, backend.target),
          "the target is " + spellTarget(backend.target->name, backend.target.level()) + ", not " +
              spellTarget(stored.architecture, stored.level));

  Signature own = call.signature();
  const Signature &other = stored.signature;
  compareArguments(call, own.arguments, stored, found);
  auto isAllowed = [&](const StoredUse &use) {
    return !use.isPruned || call.isPruned || use.key == call.tuningKey();
  };
  require(std::ranges::any_of(stored.uses, isAllowed),
          "the tuning's key is new, and only Python can tell which configs pruning leaves for it");
  require(own.checkBounds <= other.checkBounds, "NEREID_CHECK asks for bounds checks");
  require(own.isReproducible <= other.isReproducible, "the launch must be reproducible");
  require(own.fuses == other.fuses || (own.fuses && !own.isReproducible),
          std::string("the launch ") + (own.fuses ? "allows" : "forbids") + " fused multiply-adds");
  require(!call.kernel.source->mayMultiply || call.kernel.f32Precision.empty() ||
              own.f32Precision == other.f32Precision,
          "TRITON_F32_DEFAULT is " + own.f32Precision + ", not " + other.f32Precision);

  // An operator names a team only for its speed.
  const Mapping &mapping = stored.compiled.artifact.mapping;
  int team = stored.namedTeam                  ? call.namedTeam()
             : call.kernel.source->isBuiltIn() ? 0
                                               : call.options.threads;
  int storedTeam = stored.namedTeam ? stored.namedTeam : mapping.threads;
  require(team == 0 || team == storedTeam,
          "the team has " + std::to_string(team) + " threads, not " + std::to_string(storedTeam));
  require(!call.options.cooperative ||
              (mapping.threads == mapping.threadBlockSize && !mapping.persistent),
          "a cooperative launch can't have " + mapping.str());
  KernelCall::Buckets grid = call.buckets(backend.info.multiprocessors);
  require(mapping.threadBlocksFor(grid.x) <= kMaxGridX &&
              (!mapping.persistent || grid.all <= kMaxPersistentGrid),
          "the grid is too large for " + mapping.str());
  return found;
}

} // namespace nereid::runtime
