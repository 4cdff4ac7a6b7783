// Passing a bound call to the code of a variant.

#include "Numbers.h"
#include "nereid/Launch/KernelCall.h"

namespace nereid::runtime {

InlineVector<std::uint64_t, 128> KernelCall::fillSlots(const Artifact &artifact,
                                                       Shifts shifts) const {
  auto shiftOf = [&](int index) { return shifts.empty() ? 0 : shifts[index].value_or(0); };
  auto extentOf = [&](int index) {
    Extent extent = bound[index].extent();
    return shifts.empty() || shifts[index] || kernel.checkBounds
               ? Extent{extent.begin + shiftOf(index), extent.end + shiftOf(index)}
               : Extent::unknown();
  };
  InlineVector<std::uint64_t, 128> slots;
  for (auto [kind, argument] : artifact.parameters) {
    switch (kind) {
    case KernelParameter::Kind::Argument:
      slots.push_back(bindings[argument].slot + shiftOf(argument));
      break;
    case KernelParameter::Kind::Grid:
      slots.push_back(argument == 0 ? size.x : argument == 1 ? size.y : size.z);
      break;
    case KernelParameter::Kind::Map:
    case KernelParameter::Kind::Fault:
      slots.push_back(0);
      break;
    case KernelParameter::Kind::Begin:
      slots.push_back(extentOf(argument).begin);
      break;
    case KernelParameter::Kind::End:
      slots.push_back(extentOf(argument).end);
      break;
    }
  }
  return slots;
}

void KernelCall::convert(std::size_t index, DType dtype) {
  if (isFloat(dtype))
    bindings[index].slot = encodeFloat(bound[index], dtype);
}

bool KernelCall::suits(const Variant &variant) const {
  const Artifact &artifact = variant.compiled.artifact;
  if (artifact.maps.empty())
    return true;
  auto slots = fillSlots(artifact, {});
  return std::ranges::all_of(
      artifact.maps, [&](const MapRecipe &recipe) { return recipe.make(slots).isEncodable(); });
}

void KernelCall::run(const Variant &variant, const Stream &stream, device::Manner manner,
                     Shifts shifts) const {
  auto slots = fillSlots(variant.compiled.artifact, shifts);
  manner.cooperative = options.cooperative;
  variant.executable->launch(stream.handle(), size, slots, manner);
}

} // namespace nereid::runtime
