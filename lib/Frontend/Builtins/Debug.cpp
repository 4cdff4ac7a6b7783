// Assertions and printing, at compile time and at run time.

#include "Builtins/Builtin.h"
#include "Emit/BlockBuilder.h"
#include "nereid/Dialect/BlockOps.h"

namespace nereid::frontend {

static Value staticAssert(Call &call) {
  if (call.flag(0))
    return None();
  SourceError error("static assertion failed" + (call.flag(1) ? ": " + call[1].str() : ""));
  error.kind = Error::Kind::Assertion;
  throw std::move(error);
}

static Value staticPrint(Call &call) {
  for (auto [i, value] : llvm::enumerate(*itemsOf(call[0])))
    call.interpreter.printed +=
        call.interpreter.charge((i > 0 ? call.string(1).str() : "") + value.str()).str();
  call.interpreter.printed += call.string(2);
  return None();
}

static Value deviceAssert(Call &call) {
  BlockBuilder &builder = call.builder();
  Tensor holds = builder.convert(call.operand(0), DType::Bool);
  if (!call[2].is<None>())
    holds = builder.binary(Operator::BitOr, holds, builder.unary(Operator::Not, call.tensor(2)));
  builder.create<ir::AssertOp>(holds.handle, call.string(1));
  return None();
}

static Value devicePrint(Call &call) {
  BlockBuilder &builder = call.builder();
  const std::vector<Value> &values = *itemsOf(call[1]);
  if (values.empty())
    builder.create<ir::PrintOp>(call.string(0), nullptr);
  StringRef label = call.string(0);
  label.consume_back(" ");
  label.consume_back(":");
  for (auto [i, value] : llvm::enumerate(values)) {
    Tensor tensor = builder.toTensor(value);
    std::string which = values.size() > 1 ? "(operand " + std::to_string(i) + ") " : "";
    builder.create<ir::PrintOp>(label.str() + ": " + which, tensor.handle, tensor.type.isUnsigned(),
                                call.flag(2));
  }
  return None();
}

void addDebugBuiltins(Table &table) {
  table.add("tl.static_assert(cond, msg='')", staticAssert,
            "Stops compilation unless a constexpr condition holds.");
  table.add(R"(tl.static_print(*values, sep=' ', end='\n', file=None, flush=False))", staticPrint,
            "Prints during compilation.");
  table.add("tl.device_assert(cond, msg='', mask=None)", deviceAssert,
            "Reports an error unless a condition holds at run time.");
  table.add("tl.device_print(prefix, *args, hex=False)", devicePrint, "Prints at run time.");
  table.add("print(prefix, *args, hex=False)", devicePrint);
}

} // namespace nereid::frontend
