#include "nereid/DType.h"

#include <algorithm>
#include <array>

namespace nereid {

static constexpr std::array<std::string_view, 15> kNames = {
    "bool", "i8",     "i16",    "i32", "i64",  "u8",  "u16", "u32",
    "u64",  "f8e4m3", "f8e5m2", "f16", "bf16", "f32", "f64"};

std::string_view nameOf(DType type) { return kNames[static_cast<int>(type)]; }

std::optional<DType> parseDType(std::string_view name) {
  const auto *found = std::ranges::find(kNames, name);
  if (found == kNames.end())
    return std::nullopt;
  return static_cast<DType>(found - kNames.begin());
}

} // namespace nereid
