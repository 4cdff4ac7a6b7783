#include "nereid/Dialect/Kernel.h"

#include "mlir/IR/Builders.h"

using namespace mlir;

namespace nereid::ir {

static constexpr StringLiteral kMappingAttr = "nereid.mapping";
static constexpr StringLiteral kMatrixUnitsAttr = "nereid.matrix_units";
static constexpr StringLiteral kSharedBytesAttr = "nereid.shared_bytes";
static constexpr StringLiteral kSharedBudgetAttr = "nereid.shared_budget";
static constexpr StringLiteral kHiddenAttr = "nereid.hidden";
static constexpr StringLiteral kFaultsAttr = "nereid.faults";

FailureOr<Mapping> mappingOf(Operation *kernel) {
  auto sizes = kernel->getAttrOfType<DenseI32ArrayAttr>(kMappingAttr);
  if (!sizes || sizes.size() != 2)
    return emitError(kernel->getLoc(), "the kernel has no mapping: assign layouts first");
  Mapping mapping{sizes[0], sizes[1]};
  if (std::string flaw = mapping.flaw(); !flaw.empty())
    return emitError(kernel->getLoc(), flaw);
  return mapping;
}

void setMapping(Operation *kernel, Mapping mapping) {
  kernel->setAttr(kMappingAttr,
                  Builder(kernel).getDenseI32ArrayAttr({mapping.threads, mapping.threadBlockSize}));
}

bool hasMatrixUnits(Operation *kernel) { return kernel->hasAttr(kMatrixUnitsAttr); }

void setMatrixUnits(Operation *kernel) {
  kernel->setAttr(kMatrixUnitsAttr, Builder(kernel).getUnitAttr());
}

int sharedBytesOf(Operation *kernel) {
  auto bytes = kernel->getAttrOfType<IntegerAttr>(kSharedBytesAttr);
  return bytes ? int(bytes.getInt()) : 0;
}

void setSharedBytes(Operation *kernel, int bytes) {
  kernel->setAttr(kSharedBytesAttr, Builder(kernel).getI32IntegerAttr(bytes));
}

std::optional<int> sharedBudgetOf(Operation *kernel) {
  auto bytes = kernel->getAttrOfType<IntegerAttr>(kSharedBudgetAttr);
  return bytes ? std::optional(int(bytes.getInt())) : std::nullopt;
}

void setSharedBudget(Operation *kernel, int bytes) {
  kernel->setAttr(kSharedBudgetAttr, Builder(kernel).getI32IntegerAttr(bytes));
}

Value hiddenParameter(FunctionOpInterface kernel, KernelParameter parameter) {
  Builder builder(kernel);
  Attribute role = builder.getDenseI32ArrayAttr({int(parameter.kind), parameter.argument});
  unsigned count = kernel.getNumArguments();
  for (unsigned number = 0; number < count; ++number)
    if (kernel.getArgAttr(number, kHiddenAttr) == role)
      return kernel.getArgument(number);
  Type type = builder.getIntegerType(parameter.kind == KernelParameter::Kind::GridX ? 32 : 64);
  DictionaryAttr attributes = builder.getDictionaryAttr(builder.getNamedAttr(kHiddenAttr, role));
  (void)kernel.insertArgument(count, type, attributes, kernel.getLoc());
  return kernel.getArgument(count);
}

KernelParameter parameterOf(FunctionOpInterface kernel, unsigned argument) {
  if (auto role = kernel.getArgAttrOfType<DenseI32ArrayAttr>(argument, kHiddenAttr))
    return {KernelParameter::Kind(role[0]), role[1]};
  return {KernelParameter::Kind::Argument, int(argument)};
}

SmallVector<Fault> faultsOf(Operation *kernel) {
  SmallVector<Fault> faults;
  if (auto list = kernel->getAttrOfType<ArrayAttr>(kFaultsAttr))
    for (ArrayAttr fault : list.getAsRange<ArrayAttr>())
      faults.push_back({cast<LocationAttr>(fault[0]), cast<StringAttr>(fault[1]),
                        cast<BoolAttr>(fault[2]).getValue()});
  return faults;
}

void setFaults(Operation *kernel, ArrayRef<Fault> faults) {
  if (faults.empty())
    return;
  Builder builder(kernel);
  auto encode = [&](const Fault &fault) -> Attribute {
    return builder.getArrayAttr(
        {LocationAttr(fault.location), fault.message, builder.getBoolAttr(fault.isBoundsCheck)});
  };
  kernel->setAttr(kFaultsAttr, builder.getArrayAttr(llvm::map_to_vector(faults, encode)));
}

} // namespace nereid::ir
