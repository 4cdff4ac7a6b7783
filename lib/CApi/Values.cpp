#include "Values.h"

#include "nereid/DLPack.h"

namespace nereid::capi {

Tensor tensorOf(const nereid_tensor *tensor, const char *name) {
  // The caller's may be a `DLTensor`, which a compiler takes for a different type.
  nereid_tensor view;
  std::memcpy(&view, nonNull(tensor, name), sizeof view);
  return naming(name, [&] { return detail::fromDLPack(view); });
}

std::optional<Tensor> optionalTensorOf(const nereid_tensor *tensor, const char *name) {
  return tensor ? std::optional(tensorOf(tensor, name)) : std::nullopt;
}

static DType dtypeOf(const nereid_value &value, const char *name) {
  return naming(name, [&] { return detail::fromDLPack(value.dtype); });
}

static Constant nestedConstantOf(const nereid_value &value, const char *name, int depth) {
  constexpr int kDeepest = 32; // A tuple may well contain itself.
  switch (value.kind) {
  case NEREID_VALUE_NONE:
    return Constant::None();
  case NEREID_VALUE_BOOL:
    return value.integer != 0;
  case NEREID_VALUE_INT:
    return value.integer;
  case NEREID_VALUE_UINT:
    return static_cast<std::uint64_t>(value.integer);
  case NEREID_VALUE_FLOAT:
    return value.real;
  case NEREID_VALUE_STRING:
    return static_cast<const char *>(nonNull(value.data, name));
  case NEREID_VALUE_DTYPE:
    return dtypeOf(value, name);
  case NEREID_VALUE_TUPLE: {
    if (depth == kDeepest)
      reject(name, "has tuples more than " + std::to_string(kDeepest) + " deep");
    Constant::Tuple tuple;
    for (const nereid_value &element :
         arrayOf(static_cast<const nereid_value *>(value.data), value.integer, name))
      tuple.push_back(nestedConstantOf(element, name, depth + 1));
    return tuple;
  }
  default:
    if (value.kind < 0 || value.kind > NEREID_VALUE_ANY_POINTER)
      reject(name, "has the unknown kind " + std::to_string(value.kind));
    reject(name, "needs a constant, not a value of kind " + std::to_string(value.kind),
           Error::Kind::Type);
  }
}

Constant constantOf(const nereid_value &value, const char *name) {
  return nestedConstantOf(value, name, 0);
}

Argument argumentOf(const nereid_value &value, const char *name) {
  switch (value.kind) {
  case NEREID_VALUE_OMITTED:
    return {};
  case NEREID_VALUE_INT:
    return value.integer;
  case NEREID_VALUE_FLOAT:
    return value.real;
  case NEREID_VALUE_TENSOR:
    return tensorOf(static_cast<const nereid_tensor *>(value.data), name);
  case NEREID_VALUE_POINTER:
    return Pointer{value.data, dtypeOf(value, name)};
  case NEREID_VALUE_DESCRIPTOR:
    return static_cast<const nereid_descriptor *>(nonNull(value.data, name))->descriptor;
  case NEREID_VALUE_ANY_SCALAR:
    return Argument::anyScalar(dtypeOf(value, name));
  case NEREID_VALUE_ANY_POINTER:
    return Argument::anyPointer(dtypeOf(value, name));
  default:
    return constantOf(value, name);
  }
}

nereid_value ValueStore::valueOf(const Constant &constant) {
  if (constant.getIf<Constant::None>())
    return {.kind = NEREID_VALUE_NONE};
  if (const auto *flag = constant.getIf<bool>())
    return {.kind = NEREID_VALUE_BOOL, .integer = *flag};
  if (const auto *integer = constant.getIf<std::int64_t>())
    return nereid_int_value(*integer);
  if (const auto *large = constant.getIf<std::uint64_t>())
    return {.kind = NEREID_VALUE_UINT, .integer = static_cast<std::int64_t>(*large)};
  if (const auto *real = constant.getIf<double>())
    return nereid_float_value(*real);
  if (const auto *text = constant.getIf<std::string>())
    return {.kind = NEREID_VALUE_STRING, .data = text->c_str()};
  if (const auto *dtype = constant.getIf<DType>())
    return {.kind = NEREID_VALUE_DTYPE, .dtype = detail::toDLPack(*dtype)};
  const auto *tuple = constant.getIf<Constant::Tuple>();
  if (!tuple)
    return {.kind = NEREID_VALUE_OMITTED};
  std::vector<nereid_value> elements;
  for (const Constant &element : *tuple)
    elements.push_back(valueOf(element));
  return {
      .kind = NEREID_VALUE_TUPLE, .integer = std::ssize(*tuple), .data = keep(std::move(elements))};
}

const nereid_value *ValueStore::keep(std::vector<nereid_value> values) {
  return arrays.emplace_back(std::move(values)).data();
}

} // namespace nereid::capi

using namespace nereid;
using namespace nereid::capi;

nereid_status nereid_descriptor_create(const nereid_tensor *tensor, const nereid_value *block_shape,
                                       int32_t padding, nereid_descriptor **descriptor) {
  return create(descriptor, "descriptor", [&] {
    using enum TensorDescriptor::Padding;
    Tensor base = tensorOf(tensor, "tensor");
    Constant::Tuple sizes;
    for (const nereid_value &size : arrayOf(block_shape, base.rank(), "block_shape"))
      sizes.push_back(constantOf(size, "block_shape"));
    return TensorDescriptor(base, sizes, choose(padding, {Zero, NaN}, "padding"));
  });
}

void nereid_descriptor_destroy(nereid_descriptor *descriptor) { delete descriptor; }
