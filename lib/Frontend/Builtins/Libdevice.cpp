// NVIDIA's math library, whose rows are in Support/Libdevice.def.

#include "nereid/Support/Libdevice.h"
#include "Builtins/Builtin.h"
#include "Emit/BlockBuilder.h"
#include "nereid/Dialect/BlockOps.h"

#include "llvm/ADT/StringExtras.h"

namespace nereid::frontend {
namespace {

/// How far an argument is from a parameter's type, if it can get there without losing anything. A
/// literal is nearer than a tensor, so that the tensors choose the overload.
std::optional<int> distance(const Value &argument, Type parameter) {
  Type type = BlockBuilder::typeOf(argument);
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

const LibdeviceFunction &resolve(StringRef name, ArrayRef<Value> arguments) {
  const LibdeviceFunction *best = nullptr;
  int least = INT_MAX;
  SmallVector<std::string> offered;
  for (const LibdeviceFunction &overload : libdeviceFunctions()) {
    if (StringRef(overload.row).split('(').first != name)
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
  auto given =
      llvm::map_range(arguments, [](const Value &x) { return BlockBuilder::typeOf(x).str(); });
  fail(name + " takes " + llvm::join(offered, " or ") + ", not (" + llvm::join(given, ", ") + ")");
}

Value callLibdevice(Call &call) {
  BlockBuilder &builder = call.builder();
  ArrayRef<Value> arguments = *itemsOf(call[0]);
  const LibdeviceFunction &overload = resolve(call.builtin.name, arguments);
  Shape shape = BlockBuilder::commonShape(arguments);
  SmallVector<mlir::Value> handles;
  for (auto [argument, parameter] : llvm::zip(arguments, overload.parameters))
    handles.push_back(builder.convert(argument, parameter, shape).handle);
  Type returned = overload.result == DType::Bool ? DType::I32 : overload.result;
  auto op = builder.create<ir::LibdeviceOp>(builder.irType(returned, shape),
                                            StringRef(overload.symbol), handles);
  return builder.convert(Tensor{op, returned}, overload.result);
}

} // namespace

void addLibdeviceBuiltins(Table &table) {
  for (const LibdeviceFunction &overload : libdeviceFunctions())
    if (!table.members.contains(StringRef(overload.row).split('(').first))
      table.add(overload.row, callLibdevice);
}

} // namespace nereid::frontend
