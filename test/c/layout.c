// The numbers and layouts that compiled programs rely on. Lines may be added here, but none may
// change, except the SIZE of a struct that starts with its size, which may grow.

#include <nereid/c_api.h>

#define REQUIRE(name, condition) typedef char require_##name[(condition) ? 1 : -1]
#define NUMBER(name, number) REQUIRE(number_of_##name, (name) == (number))
#define SIZE(type, bytes) REQUIRE(size_of_##type, sizeof(type) == (bytes))
#define FIELD(type, field, offset) REQUIRE(type##_has_##field, offsetof(type, field) == (offset))

SIZE(nereid_status, 4);

NUMBER(NEREID_OK, 0);
NUMBER(NEREID_ERROR_SOURCE, 1);
NUMBER(NEREID_ERROR_TYPE, 2);
NUMBER(NEREID_ERROR_VALUE, 3);
NUMBER(NEREID_ERROR_INDEX, 4);
NUMBER(NEREID_ERROR_RESOURCES, 5);
NUMBER(NEREID_ERROR_ASSERTION, 6);
NUMBER(NEREID_ERROR_DEVICE, 7);
NUMBER(NEREID_ERROR_FILE, 8);
NUMBER(NEREID_ERROR_INTERNAL, 9);

NUMBER(NEREID_DEVICE_CPU, 1);
NUMBER(NEREID_DEVICE_CUDA, 2);
NUMBER(NEREID_DEVICE_CUDA_HOST, 3);
NUMBER(NEREID_DEVICE_CUDA_MANAGED, 13);

NUMBER(NEREID_DTYPE_INT, 0);
NUMBER(NEREID_DTYPE_UINT, 1);
NUMBER(NEREID_DTYPE_FLOAT, 2);
NUMBER(NEREID_DTYPE_BFLOAT, 4);
NUMBER(NEREID_DTYPE_BOOL, 6);
NUMBER(NEREID_DTYPE_FLOAT8_E4M3FN, 10);
NUMBER(NEREID_DTYPE_FLOAT8_E5M2, 12);

NUMBER(NEREID_VALUE_OMITTED, 0);
NUMBER(NEREID_VALUE_NONE, 1);
NUMBER(NEREID_VALUE_BOOL, 2);
NUMBER(NEREID_VALUE_INT, 3);
NUMBER(NEREID_VALUE_UINT, 4);
NUMBER(NEREID_VALUE_FLOAT, 5);
NUMBER(NEREID_VALUE_STRING, 6);
NUMBER(NEREID_VALUE_DTYPE, 7);
NUMBER(NEREID_VALUE_TUPLE, 8);
NUMBER(NEREID_VALUE_TENSOR, 9);
NUMBER(NEREID_VALUE_POINTER, 10);
NUMBER(NEREID_VALUE_DESCRIPTOR, 11);
NUMBER(NEREID_VALUE_ANY_SCALAR, 12);
NUMBER(NEREID_VALUE_ANY_POINTER, 13);

NUMBER(NEREID_PADDING_ZERO, 0);
NUMBER(NEREID_PADDING_NAN, 1);

NUMBER(NEREID_LOG_INFO, 0);
NUMBER(NEREID_LOG_WARNING, 1);

NUMBER(NEREID_POOLING_MEAN, 0);
NUMBER(NEREID_POOLING_SUM, 1);
NUMBER(NEREID_POOLING_MAX, 2);

NUMBER(NEREID_REDUCTION_MEAN, 0);
NUMBER(NEREID_REDUCTION_SUM, 1);
NUMBER(NEREID_REDUCTION_NONE, 2);

SIZE(nereid_device, 8);
FIELD(nereid_device, device_type, 0);
FIELD(nereid_device, device_id, 4);

SIZE(nereid_dtype, 4);
FIELD(nereid_dtype, code, 0);
FIELD(nereid_dtype, bits, 1);
FIELD(nereid_dtype, lanes, 2);

SIZE(nereid_tensor, 48);
FIELD(nereid_tensor, data, 0);
FIELD(nereid_tensor, device, 8);
FIELD(nereid_tensor, ndim, 16);
FIELD(nereid_tensor, dtype, 20);
FIELD(nereid_tensor, shape, 24);
FIELD(nereid_tensor, strides, 32);
FIELD(nereid_tensor, byte_offset, 40);

SIZE(nereid_value, 40);
FIELD(nereid_value, name, 0);
FIELD(nereid_value, kind, 8);
FIELD(nereid_value, dtype, 12);
FIELD(nereid_value, integer, 16);
FIELD(nereid_value, real, 24);
FIELD(nereid_value, data, 32);

SIZE(nereid_counters, 64);
FIELD(nereid_counters, size, 0);
FIELD(nereid_counters, memory_hits, 8);
FIELD(nereid_counters, disk_hits, 16);
FIELD(nereid_counters, analyses, 24);
FIELD(nereid_counters, compiles, 32);
FIELD(nereid_counters, tunings, 40);
FIELD(nereid_counters, compile_seconds, 48);
FIELD(nereid_counters, tuning_seconds, 56);

SIZE(nereid_cache_options, 32);
FIELD(nereid_cache_options, size, 0);
FIELD(nereid_cache_options, directory, 8);
FIELD(nereid_cache_options, max_bytes, 16);
FIELD(nereid_cache_options, read_only, 24);
FIELD(nereid_cache_options, miss_is_error, 28);

SIZE(nereid_stream_options, 32);
FIELD(nereid_stream_options, size, 0);
FIELD(nereid_stream_options, allocate, 8);
FIELD(nereid_stream_options, deallocate, 16);
FIELD(nereid_stream_options, context, 24);

SIZE(nereid_parameter, 56);
FIELD(nereid_parameter, name, 0);
FIELD(nereid_parameter, is_constexpr, 8);
FIELD(nereid_parameter, has_default, 12);
FIELD(nereid_parameter, default_value, 16);

SIZE(nereid_config, 24);
FIELD(nereid_config, constants, 0);
FIELD(nereid_config, constant_count, 8);
FIELD(nereid_config, num_warps, 16);
FIELD(nereid_config, num_stages, 20);

SIZE(nereid_kernel_info, 48);
FIELD(nereid_kernel_info, size, 0);
FIELD(nereid_kernel_info, name, 8);
FIELD(nereid_kernel_info, parameters, 16);
FIELD(nereid_kernel_info, parameter_count, 24);
FIELD(nereid_kernel_info, configs, 32);
FIELD(nereid_kernel_info, config_count, 40);

SIZE(nereid_launch_options, 48);
FIELD(nereid_launch_options, size, 0);
FIELD(nereid_launch_options, grid, 8);
FIELD(nereid_launch_options, context, 16);
FIELD(nereid_launch_options, threads, 24);
FIELD(nereid_launch_options, num_warps, 28);
FIELD(nereid_launch_options, num_stages, 32);
FIELD(nereid_launch_options, no_fp_fusion, 36);
FIELD(nereid_launch_options, cooperative, 40);
FIELD(nereid_launch_options, fresh, 44);

SIZE(nereid_autotune, 56);
FIELD(nereid_autotune, size, 0);
FIELD(nereid_autotune, configs, 8);
FIELD(nereid_autotune, config_count, 16);
FIELD(nereid_autotune, key, 24);
FIELD(nereid_autotune, key_count, 32);
FIELD(nereid_autotune, reset_to_zero, 40);
FIELD(nereid_autotune, reset_to_zero_count, 48);

SIZE(nereid_tuning, 40);
FIELD(nereid_tuning, size, 0);
FIELD(nereid_tuning, config, 8);
FIELD(nereid_tuning, microseconds, 16);
FIELD(nereid_tuning, config_index, 24);
FIELD(nereid_tuning, threads, 28);
FIELD(nereid_tuning, from_cache, 32);
FIELD(nereid_tuning, is_untuned, 36);

SIZE(nereid_softmax_options, 96);
FIELD(nereid_softmax_options, size, 0);
FIELD(nereid_softmax_options, dim, 8);
FIELD(nereid_softmax_options, scale, 48);
FIELD(nereid_softmax_options, log, 88);

SIZE(nereid_embedding_options, 152);
FIELD(nereid_embedding_options, size, 0);
FIELD(nereid_embedding_options, padding_idx, 8);
FIELD(nereid_embedding_options, max_norm, 48);
FIELD(nereid_embedding_options, norm_type, 88);
FIELD(nereid_embedding_options, first_row, 96);
FIELD(nereid_embedding_options, total_rows, 104);
FIELD(nereid_embedding_options, scale_grad_by_freq, 144);
FIELD(nereid_embedding_options, bits, 148);

SIZE(nereid_bags, 56);
FIELD(nereid_bags, size, 0);
FIELD(nereid_bags, ids, 8);
FIELD(nereid_bags, offsets, 16);
FIELD(nereid_bags, weights, 24);
FIELD(nereid_bags, choices, 32);
FIELD(nereid_bags, tables, 40);
FIELD(nereid_bags, mode, 48);
FIELD(nereid_bags, include_last_offset, 52);

SIZE(nereid_step, 136);
FIELD(nereid_step, size, 0);
FIELD(nereid_step, rate, 8);
FIELD(nereid_step, state, 48);
FIELD(nereid_step, epsilon, 56);
FIELD(nereid_step, seed, 96);

SIZE(nereid_loss_options, 72);
FIELD(nereid_loss_options, size, 0);
FIELD(nereid_loss_options, class_weights, 8);
FIELD(nereid_loss_options, ignore_index, 16);
FIELD(nereid_loss_options, label_smoothing, 56);
FIELD(nereid_loss_options, reduction, 64);

SIZE(nereid_sample_options, 176);
FIELD(nereid_sample_options, size, 0);
FIELD(nereid_sample_options, temperature, 8);
FIELD(nereid_sample_options, top_k, 48);
FIELD(nereid_sample_options, top_p, 88);
FIELD(nereid_sample_options, min_p, 128);
FIELD(nereid_sample_options, no_advance, 168);
