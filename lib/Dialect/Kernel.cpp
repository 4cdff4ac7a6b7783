#include "nereid/Dialect/Kernel.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace nereid::ir {

static constexpr StringLiteral kMappingAttr = "nereid.mapping";
static constexpr StringLiteral kMatrixUnitsAttr = "nereid.matrix_units";
static constexpr StringLiteral kReproducibleAttr = "nereid.reproducible";
static constexpr StringLiteral kStoresMatricesAttr = "nereid.stores_matrices";
static constexpr StringLiteral kPartsAttr = "nereid.parts";
static constexpr StringLiteral kMapsAttr = "nereid.maps";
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

bool isReproducible(Operation *kernel) { return kernel->hasAttr(kReproducibleAttr); }

void setReproducible(Operation *kernel) {
  kernel->setAttr(kReproducibleAttr, Builder(kernel).getUnitAttr());
}

bool storesMatrices(Operation *kernel) { return kernel->hasAttr(kStoresMatricesAttr); }

void setStoresMatrices(Operation *kernel) {
  kernel->setAttr(kStoresMatricesAttr, Builder(kernel).getUnitAttr());
}

int partsOf(Operation *kernel) {
  auto parts = kernel->getAttrOfType<IntegerAttr>(kPartsAttr);
  return parts ? int(parts.getInt()) : 1;
}

void setParts(Operation *kernel, int parts) {
  if (parts > 1)
    kernel->setAttr(kPartsAttr, Builder(kernel).getI32IntegerAttr(parts));
  else
    kernel->removeAttr(kPartsAttr);
}

// A map is a list of arrays: its sizes, and then the steps of each of its three formulas.
std::vector<MapRecipe> mapsOf(Operation *kernel) {
  std::vector<MapRecipe> maps;
  auto list = kernel->getAttrOfType<ArrayAttr>(kMapsAttr);
  if (!list)
    return maps;
  for (ArrayAttr map : list.getAsRange<ArrayAttr>()) {
    auto formula = [&](int number) {
      Formula read;
      for (ArrayRef<int64_t> rest = cast<DenseI64ArrayAttr>(map[number]); rest.size() > 1;
           rest = rest.drop_front(2))
        read.steps.push_back({Formula::Kind(rest[0]), rest[1]});
      return read;
    };
    auto sizes = cast<DenseI32ArrayAttr>(map[0]);
    maps.push_back({{sizes[0], sizes[1], {sizes[2], sizes[3]}, {sizes[4], sizes[5]}},
                    formula(1),
                    {formula(2), formula(3)}});
  }
  return maps;
}

void setMaps(Operation *kernel, ArrayRef<MapRecipe> recipes) {
  Builder builder(kernel);
  SmallVector<Attribute> maps;
  for (const auto &[whole, stride, lengths] : recipes) {
    SmallVector<Attribute> map{
        builder.getDenseI32ArrayAttr({whole.elementBytes, whole.swizzleBytes, whole.box[0],
                                      whole.box[1], whole.extent[0], whole.extent[1]})};
    for (const Formula &formula : {stride, lengths[0], lengths[1]}) {
      SmallVector<int64_t> steps;
      for (auto [kind, operand] : formula.steps)
        steps.append({int64_t(kind), operand});
      map.push_back(builder.getDenseI64ArrayAttr(steps));
    }
    maps.push_back(builder.getArrayAttr(map));
  }
  kernel->setAttr(kMapsAttr, builder.getArrayAttr(maps));
}

Value mapParameter(FunctionOpInterface kernel, const MapRecipe &recipe) {
  std::vector<MapRecipe> maps = mapsOf(kernel);
  size_t number = llvm::find(maps, recipe) - maps.begin();
  if (number == maps.size())
    maps.push_back(recipe);
  setMaps(kernel, maps);
  return hiddenParameter(kernel, {KernelParameter::Kind::Map, int(number)});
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
  Type type = builder.getIntegerType(parameter.kind == KernelParameter::Kind::Grid ? 32 : 64);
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
