#ifndef NEREID_DTYPE_H
#define NEREID_DTYPE_H

#include "nereid/Export.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace nereid {

/// The type of a tensor's elements or of a scalar argument. Later releases add types at the end.
enum class DType : std::uint8_t {
  Bool,
  I8,
  I16,
  I32,
  I64,
  U8,
  U16,
  U32,
  U64,
  F8E4M3, ///< Triton's `float8e4nv`, PyTorch's `float8_e4m3fn`.
  F8E5M2, ///< Triton's `float8e5`, PyTorch's `float8_e5m2`.
  F16,
  BF16,
  F32,
  F64,
};

constexpr bool isFloat(DType type) { return type >= DType::F8E4M3 && type <= DType::F64; }
constexpr bool isSignedInteger(DType type) { return type >= DType::I8 && type <= DType::I64; }
constexpr bool isUnsignedInteger(DType type) { return type >= DType::U8 && type <= DType::U64; }

/// The bytes that one element takes in memory. A bool takes one.
constexpr std::size_t sizeOf(DType type) {
  constexpr std::uint8_t sizes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 1, 1, 2, 2, 4, 8};
  return sizes[static_cast<int>(type)];
}

/// The short name that messages and the command line use: "bool", "i32", "u8", "bf16".
NEREID_API std::string_view nameOf(DType type);

/// The inverse of `nameOf`.
NEREID_API std::optional<DType> parseDType(std::string_view name);

} // namespace nereid

#endif // NEREID_DTYPE_H
