#include "OperatorCall.h"

#include "Ids.h"
#include "nereid/Launch/Packs.h"
#include "nereid/Settings.h"

#include <algorithm>

namespace nereid::ops {

bool isPlainCpu(const Stream &stream) {
  if (const detail::DryRun *dry = detail::errandOf(stream).dryRun; dry && dry->target)
    return !(*dry->target)->isGpu();
  return !stream.device().isCuda() && !device::CurrentDevice(stream).backend().target->isGpu();
}

OperatorCall::OperatorCall(const char *name, const Stream &stream)
    : stream(stream), mayAdapt(isExact(stream) && !isReproducible()), name(name) {
  const detail::DryRun *dry = detail::errandOf(stream).dryRun;
  if (dry && dry->target) {
    target = *dry->target;
    multiprocessors = device::typicalMultiprocessors(target);
  } else {
    device::CurrentDevice current(stream);
    target = current.backend().target;
    multiprocessors = current.backend().info.multiprocessors;
    if (!dry)
      current.backend().raiseFaults(stream.handle());
  }
  device::holdFaults();
}

OperatorCall::~OperatorCall() {
  if (holding)
    device::releaseFaults();
  takeBadIdOnHost(); // After another error, it must not reach the next call.
}

void OperatorCall::finish() {
  holding = false;
  device::releaseFaults();
  if (std::optional<Error> error = takeBadIdOnHost())
    throw Error(*error);
}

void OperatorCall::refuse(Error::Kind kind, const std::string &cause) const {
  throw Error(kind, std::string(name) + ": " + cause);
}

void OperatorCall::requireDevice(const char *role, const Tensor &tensor) const {
  if (tensor.device() != stream.device())
    refuse(Error::Kind::Value, std::string(role) + " is on " + tensor.device().str() +
                                   ", but the operator runs on " + stream.device().str());
}

void OperatorCall::requireReachable(const char *role, const Tensor &tensor) const {
  if (tensor.device() == stream.device() || tensor.device().isCuda())
    requireDevice(role, tensor);
  else if (tensor.elements() > 0 && !detail::isPinned(tensor.data()))
    refuse(Error::Kind::Value, std::string(role) + " is on cpu, but the operator runs on " +
                                   stream.device().str() + ", which reaches only pinned memory");
}

void OperatorCall::requireData(const char *role, const Tensor &tensor) const {
  requireDevice(role, tensor);
  requireFloat(role, tensor);
}

void OperatorCall::requireFloat(const char *role, const Tensor &tensor) const {
  if (!isFloat(tensor.dtype()) || sizeOf(tensor.dtype()) < 2)
    refuse(Error::Kind::Type, std::string(role) + " must be f16, bf16, f32 or f64, not " +
                                  std::string(nameOf(tensor.dtype())));
}

void OperatorCall::requireMatrix(const char *role, const Tensor &tensor) const {
  if (tensor.rank() != 2)
    refuse(Error::Kind::Value, std::string(role) + " must be 2-D, not " + describe(tensor.shape()));
}

void OperatorCall::requireIds(const Tensor &ids, const char *role) const {
  requireDevice(role, ids);
  if (ids.dtype() != DType::I32 && ids.dtype() != DType::I64)
    refuse(Error::Kind::Type,
           std::string(role) + " must be i32 or i64, not " + std::string(nameOf(ids.dtype())));
}

void OperatorCall::requireDType(const char *role, const Tensor &tensor, DType dtype) const {
  requireDevice(role, tensor);
  if (tensor.dtype() != dtype)
    refuse(Error::Kind::Type, std::string(role) + " must be " + std::string(nameOf(dtype)) +
                                  ", not " + std::string(nameOf(tensor.dtype())));
}

void OperatorCall::requireShape(const char *role, const Tensor &tensor, Sizes shape) const {
  requireDevice(role, tensor);
  if (!std::ranges::equal(tensor.shape(), shape))
    refuse(Error::Kind::Value, std::string(role) + " must have the shape " + describe(shape) +
                                   ", not " + describe(tensor.shape()));
}

void OperatorCall::requireOutput(const char *role, const Tensor &tensor, Sizes shape,
                                 std::initializer_list<const Tensor *> others) const {
  requireShape(role, tensor, shape);
  if (!tensor.isContiguous())
    refuse(Error::Kind::Value, std::string(role) + " must be row-major, but has the strides " +
                                   describe(tensor.strides()));
  requireApart(role, tensor, others);
}

void OperatorCall::requireDistinct(const char *role, const Tensor &tensor) const {
  InlineVector<std::pair<std::int64_t, std::int64_t>, Tensor::kMaxRank> axes;
  for (int axis = 0; axis < tensor.rank() && tensor.elements() > 0; ++axis)
    if (tensor.shape()[axis] > 1)
      axes.push_back({std::abs(tensor.strides()[axis]), tensor.shape()[axis]});
  std::ranges::sort(axes);
  std::int64_t reach = 0;
  for (auto [stride, size] : axes) {
    if (stride <= reach)
      refuse(Error::Kind::Value, "can't write to " + std::string(role) +
                                     ", whose elements overlap: its strides are " +
                                     describe(tensor.strides()));
    reach += (size - 1) * stride;
  }
}

void OperatorCall::requireApart(const char *role, const Tensor &tensor,
                                std::initializer_list<const Tensor *> others) const {
  for (const Tensor *other : others)
    if (other && std::max(tensor.extent().begin, other->extent().begin) <
                     std::min(tensor.extent().end, other->extent().end))
      refuse(Error::Kind::Value, std::string(role) + " overlaps another argument");
}

} // namespace nereid::ops
