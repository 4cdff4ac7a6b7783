// Which calls share a plan, a tuning or a variant.

#include "nereid/Launch/KernelCall.h"

namespace nereid::runtime {

using Kind = Argument::Kind;

/// The steps are fine while the programs may not fill a GPU. The last but one is where a grid of
/// clusters is still within the limit.
static std::int64_t roundUpToBucket(std::int64_t programs) {
  for (int log2 : {0, 2, 4, 6, 8, 10, 12, 14, 16, 20, 26})
    if (programs <= std::int64_t{1} << log2)
      return std::int64_t{1} << log2;
  return kMaxGridX;
}

/// Products care for how many programs each multiprocessor gets: ..., 1/2, 3/4, 1, 3/2, 2, ..., 8.
static std::int64_t roundUpToWaves(std::int64_t programs, int multiprocessors) {
  constexpr int kMostWaves = 8, kParts = 1024;
  if (programs > std::int64_t{kMostWaves} * multiprocessors)
    return roundUpToBucket(programs);
  std::uint64_t parts = (programs * kParts + multiprocessors - 1) / multiprocessors;
  std::uint64_t power = std::bit_ceil(parts), step = parts <= power / 4 * 3 ? power / 4 * 3 : power;
  return static_cast<std::int64_t>(step) * multiprocessors / kParts;
}

KernelCall::Buckets KernelCall::buckets(int multiprocessors) const {
  if (kernel.source->mayMultiply)
    return {roundUpToWaves(programs(), multiprocessors), roundUpToWaves(size.x, multiprocessors)};
  return {roundUpToBucket(programs()), roundUpToBucket(size.x)};
}

int KernelCall::residents(device::Partition partition) const {
  constexpr std::int64_t kTooMany = 33;
  return static_cast<int>(
      std::min((programs() - 1) / std::max(partition.multiprocessors, 1) + 1, kTooMany));
}

template <typename... Fields>
static std::uint64_t packBytes(Fields... fields) {
  std::uint64_t word = 0;
  ((word = word << 8 | static_cast<std::uint8_t>(fields)), ...);
  return word;
}

void KernelCall::describeValue(const Argument &argument, Key &key) {
  bool isAddress = argument.kind() == Kind::Tensor || argument.kind() == Kind::Pointer;
  if (argument.kind() == Kind::Tuple || argument.kind() == Kind::Descriptor)
    key.append({packBytes(argument.kind(), argument.dtype()), argument.tupleSize()});
  else if (!isAddress && argument.kind() != Kind::AnyPointer)
    key.append({packBytes(argument.kind(), argument.dtype()), argument.bits()});
  else
    key.append({packBytes(Kind::Pointer, argument.dtype()), 0});
}

std::vector<std::int64_t> KernelCall::tuningKey() const {
  std::vector<std::int64_t> key;
  for (std::size_t i = 0; i < bound.size(); ++i)
    if (rule(i).isTuningKey && kindOf(i) == ArgumentType::Kind::Scalar)
      key.push_back(static_cast<std::int64_t>(bound[i].bits()));
  return key;
}

Key KernelCall::guessKey() const {
  Key key{isReproducible};
  for (std::size_t i = 0; i < given.size(); ++i)
    if (kernel.rules[i].isConstexpr || kernel.rules[i].isTuningKey ||
        given[i].extent().bytes() > 0 || given[i].kind() == Kind::Descriptor)
      describeValue(given[i], key);
  return key;
}

Key KernelCall::planKey(const void *place, int multiprocessors) const {
  Key key{reinterpret_cast<std::uintptr_t>(place)};
  for (std::size_t i = 0; i < bound.size(); ++i) {
    const Binding &binding = bindings[i];
    if (binding.kind == ArgumentType::Kind::Constant)
      describeValue(bound[i], key);
    else
      key.push_back(packBytes(binding.kind, binding.dtype, binding.divisor, binding.lineDivisor,
                              binding.equalsOne, bound[i].extent().isKnown(), binding.group >> 8,
                              binding.group));
  }
  for (std::size_t i = 0; i < bound.size(); ++i)
    if (rule(i).isTuningKey && bindings[i].kind == ArgumentType::Kind::Scalar)
      key.push_back(bound[i].bits());
  Buckets grid = buckets(multiprocessors);
  key.append(
      {static_cast<std::uint64_t>(grid.all), static_cast<std::uint64_t>(grid.x),
       static_cast<std::uint64_t>(configIndex), static_cast<std::uint64_t>(options.threads),
       static_cast<std::uint64_t>(options.numWarps),
       packBytes(options.fpFusion, isReproducible, options.cooperative, options.wishes.maySpill,
                 options.wishes.registers, options.wishes.threadBlockSize / kWarpSize,
                 std::min(options.numStages, kMaxStages))});
  return key;
}

} // namespace nereid::runtime
