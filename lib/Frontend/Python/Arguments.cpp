#include "Python/Arguments.h"

#include "Builtins/Descriptors.h"
#include "Interpreter/Class.h"
#include "nereid/Dialect/BlockOps.h"
#include "nereid/Support/Constants.h"
#include "nereid/TensorDescriptor.h"

namespace nereid::frontend {

using detail::Descriptor;

/// The base has the descriptor's own name, which is the one that a failed bounds check should give.
static std::string suffixOf(const ArgumentType &whole, const ArgumentType &last, int element) {
  const Constant *type = findInNamespace(last.constant, kObjectClass);
  const Constant *listed = type ? findInNamespace(*type, kClassFields) : nullptr;
  if (listed && !findInNamespace(last.constant, kObjectFields))
    if (const auto &fields = *listed->getIf<Constant::Tuple>(); size_t(element) < fields.size())
      return "." + *fields[element].getIf<Constant::Tuple>()->front().getIf<std::string>();
  auto subscript = [](int index) { return "[" + std::to_string(index) + "]"; };
  if (!whole.isDescriptor)
    return subscript(element);
  int rank = Descriptor::rankOf(whole.tupleSize), axis = element - Descriptor::kShape;
  if (axis < 0)
    return "";
  return axis < rank ? ".shape" + subscript(axis) : ".byte_strides" + subscript(axis - rank);
}

std::vector<std::string> nameArguments(const KernelSource &kernel, const Signature &signature) {
  std::vector<std::string> names;
  names.reserve(signature.arguments.size());
  for (const SourceParameter &parameter : kernel.parameters)
    names.push_back(parameter.name);
  for (auto [i, argument] : llvm::enumerate(signature.arguments)) {
    size_t last = names.size() + argument.tupleSize - 1;
    for (int element = 0; element < argument.tupleSize; ++element)
      names.push_back(names[i] + suffixOf(argument, signature.arguments[last], element));
  }
  return names;
}

/// One size of a descriptor's block, which is an integer or names a parameter that has one.
static int64_t resolveBlockSize(const Value &given, const KernelSource &kernel,
                                ArrayRef<Value> arguments) {
  const Value *size = &given;
  std::string source = "a size of its block is ";
  if (const std::string *name = given.asString()) {
    auto found = std::ranges::find(kernel.parameters, *name, &SourceParameter::name);
    if (found == kernel.parameters.end())
      fail("its block shape names '" + *name + "', which isn't a parameter");
    size = &arguments[found - kernel.parameters.begin()];
    source = "its block shape names '" + *name + "', which is ";
  }
  std::optional<Integer> integer = size->asInteger();
  if (!integer || !Type(DType::I64).holds(*integer))
    fail(source + size->describe() + " and not a constexpr integer");
  return int64_t(*integer);
}

/// A stride arrives in bytes, so that being a multiple of 16 is just what a wide access needs.
static Tensor countElements(BlockBuilder &builder, const Value &bytes, bool isAligned,
                            DType dtype) {
  Tensor stride =
      builder.binary(Operator::Shr, toScalar(builder, bytes), std::countr_zero(sizeOf(dtype)));
  if (!isAligned)
    return stride;
  auto hint = builder.create<ir::HintOp>(stride.handle, nullptr, nullptr, nullptr);
  hint.setDivisibility(ArrayRef(int64_t(16 / sizeOf(dtype))));
  return {hint, stride.type};
}

/// The descriptor whose elements are the last `size` of `arguments`.
static Value gatherDescriptor(BlockBuilder &builder, const KernelSource &kernel,
                              const Signature &signature, ArrayRef<Value> arguments, int size) {
  ArrayRef<Value> elements = arguments.take_back(size);
  ArrayRef<ArgumentType> types = ArrayRef(signature.arguments).slice(arguments.size() - size, size);
  int rank = Descriptor::rankOf(size);
  Tensor base = builder.toTensor(elements[Descriptor::kBase]);
  Values strides;
  for (int i = Descriptor::kShape + rank; i < size; ++i)
    strides.push_back(countElements(builder, elements[i], types[i].divisor == 16, base.type.dtype));
  strides.push_back(1);
  Shape blockShape;
  for (const Value &given : *itemsOf(elements[Descriptor::kBlockShape]))
    blockShape.push_back(resolveBlockSize(given, kernel, arguments));
  return makeDescriptor(builder, {base, elements.slice(Descriptor::kShape, rank), strides},
                        blockShape, areEqual(elements[Descriptor::kPadsWithNaN], true));
}

void gatherArguments(BlockBuilder &builder, const KernelSource &kernel, const Signature &signature,
                     Values &arguments) {
  for (size_t i = arguments.size(); i-- > 0;) {
    int size = signature.arguments[i].tupleSize;
    if (size == 0)
      continue;
    ArrayRef<Value> elements = ArrayRef(arguments).take_back(size);
    const Value *unknown = llvm::find_if(elements, [](const Value &x) { return x.is<Unknown>(); });
    const Constant &last = signature.arguments[arguments.size() - 1].constant;
    if (const auto *type = elements.back().getIf<ClassRef>();
        type && findInNamespace(last, kObjectClass)) {
      if ((*type)->fields.size() != elements.size() - 1)
        fail("the " + (*type)->name() + " in '" + nameArguments(kernel, signature)[i] +
             "' doesn't have one element for each field");
      arguments[i] = makeInstance(*type, elements.drop_back());
    } else if (unknown != elements.end()) {
      arguments[i] = *unknown;
    } else if (!signature.arguments[i].isDescriptor) {
      arguments[i] = makeTuple(elements);
    } else {
      try {
        arguments[i] = gatherDescriptor(builder, kernel, signature, arguments, size);
      } catch (SourceError &error) {
        error.message =
            "the tensor descriptor '" + nameArguments(kernel, signature)[i] + "': " + error.message;
        throw;
      }
    }
    arguments.pop_back_n(size);
  }
}

} // namespace nereid::frontend
