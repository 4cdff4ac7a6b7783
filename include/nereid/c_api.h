// Nereid's C API, in C99. Its binary interface never breaks. docs/c.md is the manual, and the C++
// header that each section names has the details of its functions.
//
// - A function returns NEREID_OK, or a failure that `nereid_last_error` explains.
// - Results come last. A function that fails leaves NULL in place of a new handle.
// - Each new handle goes to its `_destroy`, in any order. Destroying NULL does nothing.
// - Any thread may use any handle, and several may at once.
// - What a call is given is only read during the call, except the memory of tensors.
// - A struct that starts with `size` may grow: set that to its `sizeof`, and zero the rest. In such
//   options zero or NULL means the default, and so does NULL in their place. The others are final.
// - A flag is an integer, and strings end in a zero. No struct has padding.

#ifndef NEREID_C_API_H
#define NEREID_C_API_H

#include <stddef.h>
#include <stdint.h>

#ifdef __GNUC__
#define NEREID_C_API __attribute__((visibility("default")))
#else
#define NEREID_C_API
#endif

#ifdef __cplusplus
extern "C" {
#endif
// NOLINTBEGIN(modernize-use-using,modernize-use-nullptr)

//===----------------------------------------------------------------------===//
// Failures: Error.h
//===----------------------------------------------------------------------===//

typedef int32_t nereid_status;
enum {
  NEREID_OK = 0,
  NEREID_ERROR_SOURCE = 1,    ///< A mistake in a kernel, with its file, line and column.
  NEREID_ERROR_TYPE = 2,      ///< An argument is missing, unknown or of the wrong type.
  NEREID_ERROR_VALUE = 3,     ///< An argument has a value that can't be used, such as NULL.
  NEREID_ERROR_INDEX = 4,     ///< An id, a dimension or a checked access is out of range.
  NEREID_ERROR_RESOURCES = 5, ///< The device has too little of something, such as memory.
  NEREID_ERROR_ASSERTION = 6, ///< A `device_assert` failed.
  NEREID_ERROR_DEVICE = 7,    ///< The driver or the GPU is missing, unsuitable or failed.
  NEREID_ERROR_FILE = 8,      ///< A file can't be read or written, or has the wrong format.
  NEREID_ERROR_INTERNAL = 9   ///< A fault in Nereid itself.
};

/// The message of this thread's latest failure, or "". The next failure overwrites it.
NEREID_C_API const char *nereid_last_error(void);

//===----------------------------------------------------------------------===//
// Tensors, with the layouts and the numbers of DLPack
//===----------------------------------------------------------------------===//

enum {
  NEREID_DEVICE_CPU = 1,
  NEREID_DEVICE_CUDA = 2,
  NEREID_DEVICE_CUDA_HOST = 3,    ///< Pinned memory, for tensors. It counts as the CPU's.
  NEREID_DEVICE_CUDA_MANAGED = 13 ///< For tensors. It counts as that GPU's.
};

/// `DLDevice`.
typedef struct nereid_device {
  int32_t device_type;
  int32_t device_id;
} nereid_device;

enum {
  NEREID_DTYPE_INT = 0,    ///< Of 8, 16, 32 or 64 bits.
  NEREID_DTYPE_UINT = 1,   ///< Likewise.
  NEREID_DTYPE_FLOAT = 2,  ///< Of 16, 32 or 64 bits.
  NEREID_DTYPE_BFLOAT = 4, ///< Of 16 bits.
  NEREID_DTYPE_BOOL = 6,   ///< Of 8 bits, like the next two.
  NEREID_DTYPE_FLOAT8_E4M3FN = 10,
  NEREID_DTYPE_FLOAT8_E5M2 = 12
};

/// `DLDataType`.
typedef struct nereid_dtype {
  uint8_t code;
  uint8_t bits;
  uint16_t lanes; ///< Must be 1.
} nereid_dtype;

/// `DLTensor`. DLPack's own struct has no tag by which this header could name it.
typedef struct nereid_tensor {
  void *data;
  nereid_device device;
  int32_t ndim;
  nereid_dtype dtype;
  const int64_t *shape;
  const int64_t *strides; ///< In elements. NULL for row-major.
  uint64_t byte_offset;
} nereid_tensor;

/// Casts a pointer to a `DLTensor`, and no other. dlpack.h may come before or after this header.
#define NEREID_FROM_DLPACK(tensor) ((const nereid_tensor *)(1 ? (tensor) : (const DLTensor *)0))

//===----------------------------------------------------------------------===//
// Values: Argument.h
//===----------------------------------------------------------------------===//

/// The kinds of values, each with the fields that it uses.
enum {
  NEREID_VALUE_OMITTED = 0,     ///< Left to a default, a config or `@heuristics`.
  NEREID_VALUE_NONE = 1,        ///< Python's `None`.
  NEREID_VALUE_BOOL = 2,        ///< `integer`.
  NEREID_VALUE_INT = 3,         ///< `integer`.
  NEREID_VALUE_UINT = 4,        ///< `integer`, whose bits are read as unsigned.
  NEREID_VALUE_FLOAT = 5,       ///< `real`.
  NEREID_VALUE_STRING = 6,      ///< `data`.
  NEREID_VALUE_DTYPE = 7,       ///< `dtype`.
  NEREID_VALUE_TUPLE = 8,       ///< `integer` values at `data`, of the kinds 1 to 8.
  NEREID_VALUE_TENSOR = 9,      ///< `data` is a `nereid_tensor *` or a `DLTensor *`.
  NEREID_VALUE_POINTER = 10,    ///< `data` and `dtype`: memory of unknown extent.
  NEREID_VALUE_DESCRIPTOR = 11, ///< `data` is a `nereid_descriptor *`.
  NEREID_VALUE_ANY_SCALAR = 12, ///< `dtype`. A stand-in, where nothing runs.
  NEREID_VALUE_ANY_POINTER = 13 ///< `dtype`. Likewise; it is aligned and overlaps no other.
};

/// An argument, a constant of a config, or an option for which zero isn't the default.
typedef struct nereid_value {
  const char *name; ///< Of its parameter. An argument without one goes by its position.
  int32_t kind;
  nereid_dtype dtype;
  int64_t integer;
  double real;
  const void *data;
} nereid_value;

static inline nereid_value nereid_int_value(int64_t integer) {
  nereid_value value = {NULL, NEREID_VALUE_INT, {0, 0, 0}, integer, 0, NULL};
  return value;
}
static inline nereid_value nereid_float_value(double real) {
  nereid_value value = {NULL, NEREID_VALUE_FLOAT, {0, 0, 0}, 0, real, NULL};
  return value;
}
static inline nereid_value nereid_tensor_value(const nereid_tensor *tensor) {
  nereid_value value = {NULL, NEREID_VALUE_TENSOR, {0, 0, 0}, 0, 0, tensor};
  return value;
}
static inline nereid_value nereid_named(const char *name, nereid_value value) {
  value.name = name;
  return value;
}

/// TensorDescriptor.h. It owns none of the tensor's memory.
typedef struct nereid_descriptor nereid_descriptor;
enum { NEREID_PADDING_ZERO = 0, NEREID_PADDING_NAN = 1 };

/// `block_shape` has a value for each axis: an integer, or the name of a constexpr parameter.
NEREID_C_API nereid_status nereid_descriptor_create(const nereid_tensor *tensor,
                                                    const nereid_value *block_shape,
                                                    int32_t padding,
                                                    nereid_descriptor **descriptor);
NEREID_C_API void nereid_descriptor_destroy(nereid_descriptor *descriptor);

//===----------------------------------------------------------------------===//
// The process: Monitoring.h, Settings.h, Cache.h, Device.h
//===----------------------------------------------------------------------===//

/// The library's, such as "0.2.0".
NEREID_C_API const char *nereid_version(void);

NEREID_C_API nereid_status nereid_set_reproducible(int32_t reproducible);
NEREID_C_API nereid_status nereid_set_thread_limit(int32_t threads);

enum { NEREID_LOG_INFO = 0, NEREID_LOG_WARNING = 1 };
typedef void (*nereid_log_function)(void *context, int32_t level, const char *message);

/// Any thread may call `sink`, and one that has begun to may still finish after it is replaced.
/// With NULL, warnings go to standard error again.
NEREID_C_API nereid_status nereid_set_log_sink(nereid_log_function sink, void *context);

typedef struct nereid_counters {
  uint64_t size;
  uint64_t memory_hits, disk_hits, analyses, compiles, tunings;
  double compile_seconds, tuning_seconds;
} nereid_counters;

NEREID_C_API nereid_status nereid_read_counters(nereid_counters *counters);

typedef struct nereid_cache_options {
  uint64_t size;
  const char *directory; ///< "" for none.
  uint64_t max_bytes;
  int32_t read_only;
  int32_t miss_is_error;
} nereid_cache_options;

NEREID_C_API nereid_status nereid_cache_configure(const nereid_cache_options *options);

/// The first GPU, or the CPU if there is none.
NEREID_C_API nereid_status nereid_device_preferred(nereid_device *device);
NEREID_C_API nereid_status nereid_device_cuda_count(int32_t *count);

//===----------------------------------------------------------------------===//
// Streams: Stream.h, Buffer.h, Event.h, Graph.h
//===----------------------------------------------------------------------===//

typedef struct nereid_stream nereid_stream;

/// Where buffers and scratch memory come from: both functions, or neither. They work in the order
/// of `native`, a `CUstream`. `allocate` aligns to 16 bytes, and returns NULL if there is no room.
typedef struct nereid_stream_options {
  uint64_t size;
  void *(*allocate)(void *context, uint64_t bytes, void *native);
  void (*deallocate)(void *context, void *data, uint64_t bytes, void *native);
  void *context;
} nereid_stream_options;

/// A new stream, which waits for no other.
NEREID_C_API nereid_status nereid_stream_create(nereid_device device,
                                                const nereid_stream_options *options,
                                                nereid_stream **stream);
/// `native` is a `CUstream` or a `cudaStream_t` that stays yours. NULL is the default stream.
NEREID_C_API nereid_status nereid_stream_wrap(nereid_device device, void *native,
                                              const nereid_stream_options *options,
                                              nereid_stream **stream);
/// The same stream, whose operators add their bad ids to `counter`, one i64, and report no fault.
NEREID_C_API nereid_status nereid_stream_counting_bad_ids(const nereid_stream *stream,
                                                          const nereid_tensor *counter,
                                                          nereid_stream **counting);
/// It doesn't wait for the stream's work.
NEREID_C_API void nereid_stream_destroy(nereid_stream *stream);

NEREID_C_API nereid_status nereid_stream_device(const nereid_stream *stream, nereid_device *device);
NEREID_C_API nereid_status nereid_stream_native(const nereid_stream *stream, void **native);
/// Waits for the work so far, and fails with the first fault that it reported.
NEREID_C_API nereid_status nereid_stream_synchronize(const nereid_stream *stream);
/// Each side may be on the device or on the host, and must last until the copy has run.
NEREID_C_API nereid_status nereid_stream_copy(const nereid_stream *stream, void *to,
                                              const void *from, uint64_t bytes);
NEREID_C_API nereid_status nereid_stream_fill(const nereid_stream *stream, void *to, uint8_t byte,
                                              uint64_t bytes);

/// Memory that is allocated and freed in the order of its stream.
typedef struct nereid_buffer nereid_buffer;

NEREID_C_API nereid_status nereid_buffer_create(const nereid_stream *stream, uint64_t bytes,
                                                void **data, nereid_buffer **buffer);
NEREID_C_API void nereid_buffer_destroy(nereid_buffer *buffer);

typedef struct nereid_event nereid_event;

NEREID_C_API nereid_status nereid_event_create(nereid_device device, nereid_event **event);
NEREID_C_API void nereid_event_destroy(nereid_event *event);
NEREID_C_API nereid_status nereid_event_record(const nereid_event *event,
                                               const nereid_stream *stream);
/// Later work in `stream` starts once the event is done. The host doesn't wait.
NEREID_C_API nereid_status nereid_event_precede(const nereid_event *event,
                                                const nereid_stream *stream);
NEREID_C_API nereid_status nereid_event_is_done(const nereid_event *event, int32_t *done);
NEREID_C_API nereid_status nereid_event_synchronize(const nereid_event *event);
NEREID_C_API nereid_status nereid_event_microseconds_since(const nereid_event *event,
                                                           const nereid_event *earlier,
                                                           double *microseconds);

typedef struct nereid_graph nereid_graph;

/// A callback that returns a status runs on the caller's thread. Any but NEREID_OK ends the call
/// that it serves, which returns the same.
typedef nereid_status (*nereid_work_function)(void *context, const nereid_stream *stream);

/// Records what `work` puts in `stream`, and runs none of it. That can't be a default stream.
NEREID_C_API nereid_status nereid_graph_capture(const nereid_stream *stream,
                                                nereid_work_function work, void *context,
                                                nereid_graph **graph);
NEREID_C_API void nereid_graph_destroy(nereid_graph *graph);
NEREID_C_API nereid_status nereid_graph_launch(const nereid_graph *graph,
                                               const nereid_stream *stream);

//===----------------------------------------------------------------------===//
// Kernels: Module.h, Kernel.h, Launch.h, Tuning.h
//===----------------------------------------------------------------------===//

typedef struct nereid_module nereid_module;
typedef struct nereid_kernel nereid_kernel;

NEREID_C_API nereid_status nereid_module_from_file(const char *path, nereid_module **module);
/// `file_name` appears in messages, and may be NULL. If it ends in ".mlir", the text is block IR.
NEREID_C_API nereid_status nereid_module_from_source(const char *text, const char *file_name,
                                                     nereid_module **module);
NEREID_C_API nereid_status nereid_module_from_pack(const char *path, nereid_module **module);
NEREID_C_API nereid_status nereid_module_from_pack_bytes(const void *data, uint64_t bytes,
                                                         nereid_module **module);
NEREID_C_API void nereid_module_destroy(nereid_module *module);

/// The names last as long as the handle.
NEREID_C_API nereid_status nereid_module_kernel_names(const nereid_module *module,
                                                      const char *const **names, uint64_t *count);
NEREID_C_API nereid_status nereid_module_kernel(const nereid_module *module, const char *name,
                                                nereid_kernel **kernel);
NEREID_C_API void nereid_kernel_destroy(nereid_kernel *kernel);

typedef struct nereid_parameter {
  const char *name;
  int32_t is_constexpr;
  int32_t has_default;
  nereid_value default_value; ///< Omitted if no kind can hold it, as in a config.
} nereid_parameter;

/// Like `triton.Config`.
typedef struct nereid_config {
  const nereid_value *constants; ///< Each has a name.
  uint64_t constant_count;
  int32_t num_warps, num_stages;
} nereid_config;

NEREID_C_API nereid_status nereid_config_integer(const nereid_config *config, const char *name,
                                                 int64_t *integer);

/// What it points to lasts as long as the kernel's handle.
typedef struct nereid_kernel_info {
  uint64_t size;
  const char *name;
  const nereid_parameter *parameters;
  uint64_t parameter_count;
  const nereid_config *configs;
  uint64_t config_count; ///< 0 if the kernel isn't tuned.
} nereid_kernel_info;

NEREID_C_API nereid_status nereid_kernel_describe(const nereid_kernel *kernel,
                                                  nereid_kernel_info *info);

/// Changes `grid`, which holds the launch's x, y and z, to suit a config.
typedef nereid_status (*nereid_grid_function)(void *context, const nereid_config *config,
                                              int64_t *grid);

typedef struct nereid_launch_options {
  uint64_t size;
  nereid_grid_function grid;
  void *context;
  int32_t threads, num_warps, num_stages;
  int32_t no_fp_fusion;
  int32_t cooperative;
  int32_t fresh; ///< `nereid_kernel_tune` times the candidates even if a choice is remembered.
} nereid_launch_options;

/// Launches `x * y * z` programs. It specializes, compiles, tunes and caches as needed.
NEREID_C_API nereid_status nereid_kernel_launch(const nereid_kernel *kernel,
                                                const nereid_stream *stream, int64_t x, int64_t y,
                                                int64_t z, const nereid_value *arguments,
                                                uint64_t count,
                                                const nereid_launch_options *options);
/// Compiles and loads what that launch would run, and runs nothing.
NEREID_C_API nereid_status nereid_kernel_warmup(const nereid_kernel *kernel,
                                                const nereid_stream *stream, int64_t x, int64_t y,
                                                int64_t z, const nereid_value *arguments,
                                                uint64_t count,
                                                const nereid_launch_options *options);

/// Like `@triton.autotune`. Without configs, the mapping alone is tuned.
typedef struct nereid_autotune {
  uint64_t size;
  const nereid_config *configs;
  uint64_t config_count;
  const char *const *key;
  uint64_t key_count;
  const char *const *reset_to_zero;
  uint64_t reset_to_zero_count;
} nereid_autotune;

/// The same kernel, tuned in this way instead. With NULL it isn't tuned at all.
NEREID_C_API nereid_status nereid_kernel_with_autotune(const nereid_kernel *kernel,
                                                       const nereid_autotune *autotune,
                                                       nereid_kernel **tuned);

typedef struct nereid_tuning {
  uint64_t size;
  const nereid_config *config; ///< The chosen one. It lasts as long as the kernel's handle.
  double microseconds;         ///< 0 if it wasn't timed.
  int32_t config_index;
  int32_t threads;
  int32_t from_cache;
  int32_t is_untuned; ///< Tuning wasn't safe, and the log says why.
} nereid_tuning;

/// Tunes for that launch without making it. `tuning` may be NULL.
NEREID_C_API nereid_status nereid_kernel_tune(const nereid_kernel *kernel,
                                              const nereid_stream *stream, int64_t x, int64_t y,
                                              int64_t z, const nereid_value *arguments,
                                              uint64_t count, const nereid_launch_options *options,
                                              nereid_tuning *tuning);
/// The choice that the latest tuned launch used. Before there is one, `config` is NULL.
NEREID_C_API nereid_status nereid_kernel_last_tuning(const nereid_kernel *kernel,
                                                     nereid_tuning *tuning);

//===----------------------------------------------------------------------===//
// Packs: Pack.h
//===----------------------------------------------------------------------===//

typedef struct nereid_pack_writer nereid_pack_writer;

NEREID_C_API nereid_status nereid_pack_writer_create(nereid_pack_writer **writer);
NEREID_C_API void nereid_pack_writer_destroy(nereid_pack_writer *writer);
/// The same stream. What runs there is also collected.
NEREID_C_API nereid_status nereid_pack_writer_recording(const nereid_pack_writer *writer,
                                                        const nereid_stream *stream,
                                                        nereid_stream **recording);
/// A stream that compiles for a target such as "sm_90". Nothing runs there.
NEREID_C_API nereid_status nereid_pack_writer_stream_for(const nereid_pack_writer *writer,
                                                         const char *target,
                                                         nereid_stream **stream);
NEREID_C_API nereid_status nereid_pack_writer_add(const nereid_pack_writer *writer,
                                                  const char *path);
NEREID_C_API nereid_status nereid_pack_writer_save(const nereid_pack_writer *writer,
                                                   const char *path);

/// Uses operators for one width. Its stream lasts for the call, and nothing runs there.
typedef nereid_status (*nereid_prepare_function)(void *context, const nereid_stream *stream,
                                                 int64_t width);

/// Compiles what those operators need for rows of `least` to `most` elements.
NEREID_C_API nereid_status nereid_prepare(const nereid_stream *stream, int64_t least, int64_t most,
                                          nereid_prepare_function call, void *context);

//===----------------------------------------------------------------------===//
// Softmax and embedding: Ops.h
//===----------------------------------------------------------------------===//

typedef struct nereid_softmax_options {
  uint64_t size;
  nereid_value dim;   ///< By default -1.
  nereid_value scale; ///< By default 1.
  int64_t log;
} nereid_softmax_options;

NEREID_C_API nereid_status nereid_softmax(const nereid_stream *stream, const nereid_tensor *input,
                                          const nereid_tensor *output,
                                          const nereid_softmax_options *options);
NEREID_C_API nereid_status nereid_softmax_backward(const nereid_stream *stream,
                                                   const nereid_tensor *output,
                                                   const nereid_tensor *output_grad,
                                                   const nereid_tensor *input_grad,
                                                   const nereid_softmax_options *options);

typedef struct nereid_embedding_options {
  uint64_t size;
  nereid_value padding_idx;
  nereid_value max_norm;
  double norm_type; ///< By default 2.
  int64_t first_row;
  nereid_value total_rows;
  int32_t scale_grad_by_freq;
  int32_t bits;
} nereid_embedding_options;

NEREID_C_API nereid_status nereid_embedding(const nereid_stream *stream, const nereid_tensor *table,
                                            const nereid_tensor *ids, const nereid_tensor *output,
                                            const nereid_embedding_options *options);
NEREID_C_API nereid_status nereid_embedding_backward(const nereid_stream *stream,
                                                     const nereid_tensor *grad,
                                                     const nereid_tensor *ids,
                                                     const nereid_tensor *table_grad,
                                                     const nereid_embedding_options *options);

//===----------------------------------------------------------------------===//
// Pooled embeddings: Bags.h
//===----------------------------------------------------------------------===//

/// Tables that lie back to back in one vector. It must outlive the work that uses it.
typedef struct nereid_tables nereid_tables;

/// `shapes` has the rows and then the width of each of `count` tables. It waits for the stream.
NEREID_C_API nereid_status nereid_tables_create(const nereid_stream *stream, const int64_t *shapes,
                                                uint64_t count, nereid_tables **tables);
NEREID_C_API void nereid_tables_destroy(nereid_tables *tables);

enum { NEREID_POOLING_MEAN = 0, NEREID_POOLING_SUM = 1, NEREID_POOLING_MAX = 2 };

/// Only `ids` must be there.
typedef struct nereid_bags {
  uint64_t size;
  const nereid_tensor *ids, *offsets, *weights, *choices;
  const nereid_tables *tables;
  int32_t mode;
  int32_t include_last_offset;
} nereid_bags;

typedef struct nereid_step {
  uint64_t size;
  nereid_value rate;          ///< A number or a tensor. It must be there.
  const nereid_tensor *state; ///< Adagrad's. Without it the step is SGD's.
  nereid_value epsilon;       ///< By default 1e-10.
  nereid_value seed;          ///< An integer or a tensor, to round stochastically.
} nereid_step;

NEREID_C_API nereid_status nereid_embedding_bag(const nereid_stream *stream,
                                                const nereid_tensor *table, const nereid_bags *bags,
                                                const nereid_tensor *output,
                                                const nereid_embedding_options *options);
NEREID_C_API nereid_status nereid_embedding_bag_backward(const nereid_stream *stream,
                                                         const nereid_tensor *grad,
                                                         const nereid_bags *bags,
                                                         const nereid_tensor *table_grad,
                                                         const nereid_embedding_options *options);
NEREID_C_API nereid_status nereid_embedding_bag_weights_backward(
    const nereid_stream *stream, const nereid_tensor *table, const nereid_tensor *grad,
    const nereid_bags *bags, const nereid_tensor *weights_grad,
    const nereid_embedding_options *options);
NEREID_C_API nereid_status nereid_embedding_bag_step(
    const nereid_stream *stream, const nereid_tensor *table, const nereid_tensor *grad,
    const nereid_bags *bags, const nereid_step *step, const nereid_embedding_options *options);

//===----------------------------------------------------------------------===//
// Losses and sampling: Losses.h, Sampling.h
//===----------------------------------------------------------------------===//

enum { NEREID_REDUCTION_MEAN = 0, NEREID_REDUCTION_SUM = 1, NEREID_REDUCTION_NONE = 2 };

typedef struct nereid_loss_options {
  uint64_t size;
  const nereid_tensor *class_weights;
  nereid_value ignore_index; ///< By default -100.
  double label_smoothing;
  int64_t reduction;
} nereid_loss_options;

/// For n rows, `saved` is `[n + 1, 4]`: f32, or f64 for f64 data.
NEREID_C_API nereid_status nereid_cross_entropy(
    const nereid_stream *stream, const nereid_tensor *logits, const nereid_tensor *targets,
    const nereid_tensor *loss, const nereid_tensor *saved, const nereid_loss_options *options);
NEREID_C_API nereid_status nereid_cross_entropy_backward(
    const nereid_stream *stream, const nereid_tensor *logits, const nereid_tensor *targets,
    const nereid_tensor *saved, const nereid_tensor *loss_grad, const nereid_tensor *logits_grad,
    const nereid_loss_options *options);

/// The loss of `hidden @ weight.T`.
NEREID_C_API nereid_status nereid_linear_cross_entropy(
    const nereid_stream *stream, const nereid_tensor *hidden, const nereid_tensor *weight,
    const nereid_tensor *targets, const nereid_tensor *loss, const nereid_tensor *saved,
    const nereid_loss_options *options);
/// Either gradient may be NULL.
NEREID_C_API nereid_status nereid_linear_cross_entropy_backward(
    const nereid_stream *stream, const nereid_tensor *hidden, const nereid_tensor *weight,
    const nereid_tensor *targets, const nereid_tensor *saved, const nereid_tensor *loss_grad,
    const nereid_tensor *hidden_grad, const nereid_tensor *weight_grad,
    const nereid_loss_options *options);

/// Each value is a number or a tensor.
typedef struct nereid_sample_options {
  uint64_t size;
  nereid_value temperature; ///< By default 1. 0 takes the first greatest.
  nereid_value top_k, top_p, min_p;
  int64_t no_advance; ///< Leaves the offsets in `random` as they are.
} nereid_sample_options;

/// `random` is i64: a seed and an offset, for all rows or for each.
NEREID_C_API nereid_status nereid_sample(const nereid_stream *stream, const nereid_tensor *logits,
                                         const nereid_tensor *random, const nereid_tensor *tokens,
                                         const nereid_sample_options *options);

// NOLINTEND(modernize-use-using,modernize-use-nullptr)
#ifdef __cplusplus
}
#endif

#endif // NEREID_C_API_H
