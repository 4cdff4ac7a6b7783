// NVIDIA's math library, whose rows are in Support/Libdevice.def.

#include "Builtins/Builtin.h"
#include "Emit/Builder.h"
#include "nereid/Dialect/BlockOps.h"

#include "llvm/ADT/StringExtras.h"

namespace nereid::frontend {
namespace {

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

struct Overload {
  StringRef row;
  StringRef symbol;
  DType result;
  ArrayRef<DType> parameters;
};

// NOLINTNEXTLINE(*-avoid-c-arrays): the rows decide the size.
constexpr Overload kOverloads[] = {
#define NEREID_LIBDEVICE(name, symbol, Result, list, host)                                         \
  {"libdevice." #name "(*args)", "__nv_" #symbol, Result::value,                                   \
   Prototype<Result list>::parameters},
#include "nereid/Support/Libdevice.def"
};

/// How far an argument is from a parameter's type, if it can get there without losing anything. A
/// literal is nearer than a tensor, so that the tensors choose the overload.
std::optional<int> distance(const Value &argument, Type parameter) {
  Type type = Builder::typeOf(argument);
  if (type == parameter)
    return 0;
  if (const auto *integer = argument.getIf<Integer>())
    return parameter.isFloat()         ? std::optional(2)
           : parameter.holds(*integer) ? std::optional(1)
                                       : std::nullopt;
  if (argument.is<double>())
    return parameter.isFloat() ? std::optional(1) : std::nullopt;
  bool widens = type.isFloat() && parameter.isFloat() && type.bits() < parameter.bits();
  return widens ? std::optional(int(parameter.bits())) : std::nullopt;
}

const Overload &resolve(StringRef name, ArrayRef<Value> arguments) {
  const Overload *best = nullptr;
  int least = INT_MAX;
  SmallVector<std::string> offered;
  for (const Overload &overload : kOverloads) {
    if (overload.row.split('(').first != name)
      continue;
    offered.push_back("(" + llvm::join(llvm::map_range(overload.parameters, nameOf), ", ") + ")");
    int total = overload.parameters.size() == arguments.size() ? 0 : INT_MAX;
    for (auto [argument, parameter] : llvm::zip(arguments, overload.parameters)) {
      std::optional<int> more = distance(argument, parameter);
      total = more && total != INT_MAX ? total + *more : INT_MAX;
    }
    if (total < least) {
      best = &overload;
      least = total;
    }
  }
  if (best)
    return *best;
  auto given = llvm::map_range(arguments, [](const Value &x) { return Builder::typeOf(x).str(); });
  fail(name + " takes " + llvm::join(offered, " or ") + ", not (" + llvm::join(given, ", ") + ")");
}

Value callLibdevice(Call &call) {
  Builder &builder = call.builder();
  ArrayRef<Value> arguments = *itemsOf(call[0]);
  const Overload &overload = resolve(call.builtin.name, arguments);
  Shape shape = Builder::commonShape(arguments);
  SmallVector<mlir::Value> handles;
  for (auto [argument, parameter] : llvm::zip(arguments, overload.parameters))
    handles.push_back(builder.convert(argument, parameter, shape).handle);
  Type returned = overload.result == DType::Bool ? DType::I32 : overload.result;
  auto op =
      builder.create<ir::LibdeviceOp>(builder.irType(returned, shape), overload.symbol, handles);
  return builder.convert(Tensor{op, returned}, overload.result);
}

} // namespace

void addLibdeviceBuiltins(Table &table) {
  for (const Overload &overload : kOverloads)
    if (!table.members.contains(overload.row.split('(').first))
      table.add(overload.row, callLibdevice);
}

} // namespace nereid::frontend
