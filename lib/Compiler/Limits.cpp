#include "Limits.h"

#include "nereid/Dialect/Dialect.h"
#include "nereid/Dialect/Kernel.h"

using namespace mlir;

namespace nereid::compiler {

static int64_t countParameterBytes(FunctionOpInterface kernel) {
  uint64_t bytes = 0;
  for (auto [number, type] : llvm::enumerate(kernel.getArgumentTypes()))
    bytes = ir::parameterOf(kernel, number).kind == KernelParameter::Kind::Map
                ? llvm::alignTo(bytes, 64) + 128
                : llvm::alignTo(bytes, ir::elementBytes(type)) + ir::elementBytes(type);
  return int64_t(bytes);
}

std::string findExcess(FunctionOpInterface kernel, Mapping mapping, Target target) {
  const std::tuple<int64_t, int64_t, const char *> needs[] = {
      {ir::sharedBytesOf(kernel), target->sharedBytes, "bytes of shared memory"},
      {target.isHost() ? 0 : countParameterBytes(kernel), target->parameterBytes,
       "bytes of arguments"}};
  for (auto [amount, limit, what] : needs)
    if (amount > limit)
      return "needs " + std::to_string(amount) + " " + what + " with " + mapping.str() +
             ", and the limit is " + std::to_string(limit);
  return {};
}

} // namespace nereid::compiler
