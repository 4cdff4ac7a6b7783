// Reads DLPack's tensors, for the C API and the Python package. It is no part of the API, and
// isn't installed. A message here follows the name of what it is about.

#ifndef NEREID_DLPACK_H
#define NEREID_DLPACK_H

#include "nereid/Error.h"
#include "nereid/Tensor.h"
#include "nereid/c_api.h"

#include <algorithm>

namespace nereid::detail {

struct DLPackCode {
  std::uint8_t code;
  DType type;
};

/// The most common ones first.
inline constexpr DLPackCode kDLPackCodes[] = {
    {NEREID_DTYPE_FLOAT, DType::F32},
    {NEREID_DTYPE_BFLOAT, DType::BF16},
    {NEREID_DTYPE_FLOAT, DType::F16},
    {NEREID_DTYPE_INT, DType::I64},
    {NEREID_DTYPE_INT, DType::I32},
    {NEREID_DTYPE_FLOAT, DType::F64},
    {NEREID_DTYPE_BOOL, DType::Bool},
    {NEREID_DTYPE_INT, DType::I8},
    {NEREID_DTYPE_INT, DType::I16},
    {NEREID_DTYPE_UINT, DType::U8},
    {NEREID_DTYPE_UINT, DType::U16},
    {NEREID_DTYPE_UINT, DType::U32},
    {NEREID_DTYPE_UINT, DType::U64},
    {NEREID_DTYPE_FLOAT8_E4M3FN, DType::F8E4M3},
    {NEREID_DTYPE_FLOAT8_E5M2, DType::F8E5M2},
};

inline nereid_dtype toDLPack(DType type) {
  return {std::ranges::find(kDLPackCodes, type, &DLPackCode::type)->code,
          static_cast<std::uint8_t>(8 * sizeOf(type)), 1};
}

inline nereid_device toDLPack(Device device) {
  return {device.isCuda() ? NEREID_DEVICE_CUDA : NEREID_DEVICE_CPU, device.index()};
}

inline DType fromDLPack(nereid_dtype dtype) {
  for (DLPackCode row : kDLPackCodes)
    if (row.code == dtype.code && 8 * sizeOf(row.type) == dtype.bits && dtype.lanes == 1)
      return row.type;
  throw Error(Error::Kind::Type,
              "its dtype isn't supported: use bool, an integer or a real float (DLPack's code is " +
                  std::to_string(dtype.code) + ", with bits = " + std::to_string(dtype.bits) +
                  " and lanes = " + std::to_string(dtype.lanes) + ")");
}

inline Tensor fromDLPack(const nereid_tensor &view) {
  if (view.ndim < 0 || (view.ndim > 0 && !view.shape))
    throw Error(Error::Kind::Value,
                "it has no shape of " + std::to_string(view.ndim) + " dimensions");
  std::size_t rank = view.ndim;
  std::int32_t place = view.device.device_type;
  bool onGpu = place == NEREID_DEVICE_CUDA || place == NEREID_DEVICE_CUDA_MANAGED;
  auto data = reinterpret_cast<std::uintptr_t>(view.data);
  Tensor tensor(reinterpret_cast<void *>(data + view.byte_offset), fromDLPack(view.dtype),
                onGpu ? Device::cuda(view.device.device_id) : Device::cpu(),
                std::span(view.shape, rank), std::span(view.strides, view.strides ? rank : 0));
  // An empty tensor is only a placeholder, wherever it is.
  if (tensor.extent().bytes() == 0)
    return tensor;
  if (!onGpu && place != NEREID_DEVICE_CPU && place != NEREID_DEVICE_CUDA_HOST)
    throw Error(Error::Kind::Value, "it is on neither the CPU nor a CUDA device");
  // A view of a storage that has been freed has its offset for an address. Linux maps nothing
  // there.
  constexpr std::uintptr_t kLowestAddress = 1 << 16;
  if (data < kLowestAddress)
    throw Error(Error::Kind::Value, "it has no memory of its own");
  return tensor;
}

} // namespace nereid::detail

#endif // NEREID_DLPACK_H
