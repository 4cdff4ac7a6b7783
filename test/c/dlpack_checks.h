// Follows dlpack.h and nereid/c_api.h, and compiles only if they agree.

#define SAME(name, ours, theirs) typedef char name[(size_t)(ours) == (size_t)(theirs) ? 1 : -1]
#define SAME_PLACE(name, field)                                                                    \
  SAME(name, offsetof(nereid_tensor, field), offsetof(DLTensor, field))

SAME(same_size, sizeof(nereid_tensor), sizeof(DLTensor));
SAME_PLACE(same_data, data);
SAME_PLACE(same_device_type, device.device_type);
SAME_PLACE(same_device_id, device.device_id);
SAME_PLACE(same_ndim, ndim);
SAME_PLACE(same_code, dtype.code);
SAME_PLACE(same_bits, dtype.bits);
SAME_PLACE(same_lanes, dtype.lanes);
SAME_PLACE(same_shape, shape);
SAME_PLACE(same_strides, strides);
SAME_PLACE(same_byte_offset, byte_offset);

SAME(same_cpu, NEREID_DEVICE_CPU, kDLCPU);
SAME(same_cuda, NEREID_DEVICE_CUDA, kDLCUDA);
SAME(same_cuda_host, NEREID_DEVICE_CUDA_HOST, kDLCUDAHost);
SAME(same_cuda_managed, NEREID_DEVICE_CUDA_MANAGED, kDLCUDAManaged);
SAME(same_int, NEREID_DTYPE_INT, kDLInt);
SAME(same_uint, NEREID_DTYPE_UINT, kDLUInt);
SAME(same_float, NEREID_DTYPE_FLOAT, kDLFloat);
SAME(same_bfloat, NEREID_DTYPE_BFLOAT, kDLBfloat);
SAME(same_bool, NEREID_DTYPE_BOOL, kDLBool);
SAME(same_e4m3, NEREID_DTYPE_FLOAT8_E4M3FN, kDLFloat8_e4m3fn);
SAME(same_e5m2, NEREID_DTYPE_FLOAT8_E5M2, kDLFloat8_e5m2);

nereid_status softmax_of(const nereid_stream *stream, const DLTensor *x, DLManagedTensor *y) {
  return nereid_softmax(stream, NEREID_FROM_DLPACK(x), NEREID_FROM_DLPACK(&y->dl_tensor), NULL);
}
