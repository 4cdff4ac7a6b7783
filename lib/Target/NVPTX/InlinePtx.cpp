// One statement of inline PTX: its operands, their constraints and its results.

#include "NVPTXLowering.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace nereid::target {

static std::string constraintOf(Type type) {
  if (type.isF32() || type.isF64())
    return type.isF32() ? "f" : "d";
  unsigned width = type.getIntOrFloatBitWidth();
  return width == 1 ? "b" : width == 16 ? "h" : width == 32 ? "r" : "l";
}

static std::string operandList(size_t first, size_t count) {
  std::string list = llvm::join(llvm::map_range(llvm::seq(first, first + count),
                                                [](size_t n) { return "$" + std::to_string(n); }),
                                ", ");
  return count == 1 ? list : "{" + list + "}";
}

std::string NVPTXLowering::Assembly::out(Type type, size_t count) {
  results.append(count, type);
  constraints.append(count, "=" + constraintOf(type));
  return operandList(constraints.size() - count, count);
}

std::string NVPTXLowering::Assembly::in(ValueRange values) {
  llvm::append_range(operands, values);
  llvm::append_range(constraints, llvm::map_range(values.getTypes(), constraintOf));
  return operandList(constraints.size() - values.size(), values.size());
}

void NVPTXLowering::Assembly::preset(ValueRange values) {
  for (auto [result, value] : llvm::enumerate(values)) {
    operands.push_back(value);
    constraints.push_back(std::to_string(result));
  }
}

std::string NVPTXLowering::Assembly::guard(Value predicate) {
  return predicate && !matchPattern(predicate, m_One()) ? "@" + in(predicate) + " " : "";
}

Lowering::Words NVPTXLowering::Assembly::emit(const Twine &text, bool hasSideEffects) {
  Type type = results.empty()       ? Type()
              : results.size() == 1 ? results.front()
                                    : LLVM::LLVMStructType::getLiteral(b.getContext(), results);
  auto op = LLVM::InlineAsmOp::create(b, type, operands, text.str(), llvm::join(constraints, ","),
                                      hasSideEffects, /*is_align_stack=*/false,
                                      LLVM::TailCallKind::None, nullptr, nullptr);
  if (results.size() <= 1)
    return Words(op->getResults());
  return llvm::map_to_vector(llvm::seq(int64_t(results.size())), [&](int64_t index) -> Value {
    return LLVM::ExtractValueOp::create(b, op.getRes(), index);
  });
}

} // namespace nereid::target
