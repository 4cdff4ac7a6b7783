#ifndef NEREID_TOOLS_VALUES_H
#define NEREID_TOOLS_VALUES_H

#include "HostArray.h"
#include "nereid/Argument.h"

#include <functional>

namespace nereid::tools {

/// An array that a command line describes. `make` takes the seed for random values.
struct ArrayRecipe {
  DType type;
  std::function<HostArray(std::uint64_t seed)> make;
};

using Value = std::variant<Argument, ArrayRecipe>;

/// Reads the VALUE of NAME=VALUE. For a constexpr, `f32` is that dtype and any other word is a
/// string. For a run-time parameter, `f32` and `*f32` stand for any value of the type.
Value parseValue(const std::string &text, bool isConstexpr);

inline constexpr const char *valueHelp =
    "FILE is Python (.py) or block IR (.mlir). VALUE is one of:\n"
    "  1024, 0.5, -inf, True, None   a literal\n"
    "  bf16, relu, 'relu', (4,8)     a dtype, a string or a tuple, for a constexpr\n"
    "  in.npy, bf16:in.npy           an array from a file, as it is or converted\n"
    "  zeros:f32:64x1000             an array of zeros\n"
    "  randn:bf16:64x1000            normally distributed values, the same on every run\n";

} // namespace nereid::tools

#endif // NEREID_TOOLS_VALUES_H
