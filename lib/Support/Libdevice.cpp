#include "nereid/Support/Libdevice.h"

#include <array>

namespace nereid {
// The rows name their types, which mean something else to HostLibdevice.cpp.
namespace prototypes {

template <DType type>
struct Tag {
  static constexpr DType value = type;
};
using I32 = Tag<DType::I32>;
using U32 = Tag<DType::U32>;
using I64 = Tag<DType::I64>;
using U64 = Tag<DType::U64>;
using F32 = Tag<DType::F32>;
using F64 = Tag<DType::F64>;
using Flag = Tag<DType::Bool>;

template <typename Function>
struct Prototype;
template <typename Result, typename... Parameters>
struct Prototype<Result(Parameters...)> {
  static constexpr std::array<DType, sizeof...(Parameters)> parameters = {Parameters::value...};
};

// NOLINTNEXTLINE(*-avoid-c-arrays): the rows decide the size.
constexpr LibdeviceFunction kFunctions[] = {
#define NEREID_LIBDEVICE(name, symbol, Result, list, host)                                         \
  {"libdevice." #name "(*args)", "__nv_" #symbol, Result::value,                                   \
   Prototype<Result list>::parameters},
#include "nereid/Support/Libdevice.def"
};

} // namespace prototypes

std::span<const LibdeviceFunction> libdeviceFunctions() { return prototypes::kFunctions; }

} // namespace nereid
