// Turns the C API's tensors and values into those of C++, and constants back.

#ifndef NEREID_CAPI_VALUES_H
#define NEREID_CAPI_VALUES_H

#include "Boundary.h"

#include "nereid/Ops.h"
#include "nereid/TensorDescriptor.h"

#include <list>
#include <utility>

struct nereid_descriptor {
  nereid::TensorDescriptor descriptor;
};

namespace nereid::capi {

Tensor tensorOf(const nereid_tensor *tensor, const char *name);
std::optional<Tensor> optionalTensorOf(const nereid_tensor *tensor, const char *name);

Constant constantOf(const nereid_value &value, const char *name);
/// It allocates only for a string or a tuple.
Argument argumentOf(const nereid_value &value, const char *name);

/// Nothing if it is omitted. `Number` is `double`, which takes an integer too, or an integer.
template <typename Number>
std::optional<Number> numberOf(const nereid_value &value, const char *name) {
  constexpr bool isReal = std::is_floating_point_v<Number>;
  if (value.kind == NEREID_VALUE_OMITTED)
    return std::nullopt;
  if (isReal && value.kind == NEREID_VALUE_FLOAT)
    return static_cast<Number>(value.real);
  if (value.kind != NEREID_VALUE_INT)
    reject(name,
           std::string("must be ") + (isReal ? "a number" : "an integer") +
               ", not a value of kind " + std::to_string(value.kind),
           Error::Kind::Type);
  if constexpr (!isReal)
    if (!std::in_range<Number>(value.integer))
      reject(name, "can't be " + std::to_string(value.integer));
  return static_cast<Number>(value.integer);
}

template <typename Number>
std::optional<ops::Setting<Number>> settingOf(const nereid_value &value, const char *name) {
  if (value.kind == NEREID_VALUE_TENSOR)
    return tensorOf(static_cast<const nereid_tensor *>(value.data), name);
  return numberOf<Number>(value, name);
}

/// Holds the arrays that values point to. Their strings stay in the constants.
class ValueStore {
public:
  nereid_value valueOf(const Constant &constant);
  const nereid_value *keep(std::vector<nereid_value> values);

private:
  std::list<std::vector<nereid_value>> arrays;
};

} // namespace nereid::capi

#endif // NEREID_CAPI_VALUES_H
