#include "support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const nereid_dtype f32 = {NEREID_DTYPE_FLOAT, 32, 1}, i32 = {NEREID_DTYPE_INT, 32, 1},
                   i64 = {NEREID_DTYPE_INT, 64, 1};
nereid_device device;
nereid_stream *stream;

static struct {
  nereid_tensor tensor;
  int64_t shape[2];
  nereid_buffer *buffer;
} arrays[256];
static size_t array_count;
static int check_count;

void check(int holds, const char *condition, const char *file, int line) {
  ++check_count;
  if (holds)
    return;
  fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
  exit(1);
}

void check_status(nereid_status status, nereid_status expected, const char *text, const char *file,
                  int line) {
  int right = status == expected && strstr(nereid_last_error(), text);
  if (!right)
    fprintf(stderr, "expected status %d with \"%s\", got %d with \"%s\"\n", expected, text, status,
            status == NEREID_OK ? "" : nereid_last_error());
  check(right, "the status and its message", file, line);
}

static size_t elements_of(const nereid_tensor *tensor) {
  size_t count = 1;
  for (int axis = 0; axis < tensor->ndim; ++axis)
    count *= tensor->shape[axis];
  return count;
}

void check_numbers(const nereid_tensor *tensor, const double *expected, size_t count,
                   const char *file, int line) {
  union {
    float reals[1024];
    int64_t integers[1024];
  } host;
  check(count == elements_of(tensor) && count <= 1024, "the number of elements", file, line);
  check_status(
      settled(nereid_stream_copy(stream, &host, tensor->data, count * tensor->dtype.bits / 8)),
      NEREID_OK, "", file, line);
  int right = 1;
  for (size_t i = 0; i < count && right; ++i) {
    int is_real = tensor->dtype.code == NEREID_DTYPE_FLOAT;
    double found = is_real ? host.reals[i] : (double)host.integers[i];
    right = fabs(found - expected[i]) <= (is_real ? 1e-4 + 1e-3 * fabs(expected[i]) : 0);
    if (!right)
      fprintf(stderr, "element %zu is %g, not %g\n", i, found, expected[i]);
  }
  check(right, "the tensor's numbers", file, line);
}

void set_up(void) {
  // Without a cache on disk, the counters tell what this run alone did.
  nereid_cache_options cache = {.size = sizeof cache, .directory = ""};
  OK(nereid_cache_configure(&cache));
  OK(nereid_device_preferred(&device));
  OK(nereid_stream_create(device, NULL, &stream));
}

void tear_down(void) {
  OK(nereid_stream_synchronize(stream));
  nereid_stream_destroy(stream); // Before its buffers, as a garbage collector might.
  while (array_count > 0)
    nereid_buffer_destroy(arrays[--array_count].buffer);
  printf("%d checks passed on %s\n", check_count,
         device.device_type == NEREID_DEVICE_CUDA ? "a GPU" : "the CPU");
}

static nereid_tensor *make(nereid_dtype dtype, int32_t ndim, int64_t first, int64_t second,
                           const void *values) {
  CHECK(array_count < COUNT(arrays));
  size_t index = array_count++;
  nereid_tensor *tensor = &arrays[index].tensor;
  arrays[index].shape[0] = first;
  arrays[index].shape[1] = second;
  *tensor = (nereid_tensor){NULL, device, ndim, dtype, arrays[index].shape, NULL, 0};
  size_t bytes = elements_of(tensor) * dtype.bits / 8;
  OK(nereid_buffer_create(stream, bytes, &tensor->data, &arrays[index].buffer));
  OK(settled(values ? nereid_stream_copy(stream, tensor->data, values, bytes)
                    : nereid_stream_fill(stream, tensor->data, 0, bytes)));
  return tensor;
}

nereid_tensor *matrix(nereid_dtype dtype, int64_t rows, int64_t width, const void *values) {
  return make(dtype, 2, rows, width, values);
}

nereid_tensor *vector(nereid_dtype dtype, int64_t length, const void *values) {
  return make(dtype, 1, length, 0, values);
}

nereid_tensor *scalar(nereid_dtype dtype, const void *value) { return make(dtype, 0, 0, 0, value); }

nereid_status settled(nereid_status status) {
  return status != NEREID_OK ? status : nereid_stream_synchronize(stream);
}

nereid_counters read_counters(void) {
  nereid_counters counters = {.size = sizeof counters};
  OK(nereid_read_counters(&counters));
  return counters;
}

const char *const kernels_source =
    "import triton\n"
    "import triton.language as tl\n"
    "@triton.jit\n"
    "def add(x, n, amount=1.0, BLOCK: tl.constexpr = 4):\n"
    "    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)\n"
    "    tl.store(x + i, tl.load(x + i, i < n) + amount, i < n)\n"
    "@triton.jit\n"
    "def widen(x, out):\n"
    "    tl.store(out, tl.load(x).to(tl.float32))\n"
    "@triton.jit\n"
    "def constants(out, A: tl.constexpr = None, B: tl.constexpr = False,\n"
    "              C: tl.constexpr = 2**63, D: tl.constexpr = 'up', E: tl.constexpr = tl.int8,\n"
    "              F: tl.constexpr = (1, (2.5, 'x')), G: tl.constexpr = tl.exp):\n"
    "    tl.store(out, A is None)\n"
    "    tl.store(out + 1, B)\n"
    "    tl.store(out + 2, C >> 60)\n"
    "    tl.store(out + 3, D == 'down')\n"
    "    tl.store(out + 4, E.primitive_bitwidth)\n"
    "    tl.store(out + 5, F[0] + F[1][0])\n"
    "@triton.jit\n"
    "def place(out):\n"
    "    for axis in tl.static_range(3):\n"
    "        tl.store(out + axis, tl.num_programs(axis))\n"
    "@triton.jit\n"
    "def fused(x):\n"
    "    tl.store(x + 3, (tl.load(x) * tl.load(x + 1) + tl.load(x + 2)) * 2.0**26)\n"
    "@triton.jit\n"
    "def first_block(source, out, BLOCK: tl.constexpr):\n"
    "    block = source.load([0])\n"
    "    tl.store(out + tl.arange(0, BLOCK), tl.where(block == block, block, -1.0))\n"
    "@triton.jit(debug=True)\n"
    "def insist(n):\n"
    "    tl.device_assert(n > 5, 'n is too small')\n"
    "@triton.jit\n"
    "def mistaken(x):\n"
    "    tl.store(x, no_such_name)\n";

nereid_kernel *kernel_named(const char *name) {
  nereid_module *module;
  nereid_kernel *kernel;
  OK(nereid_module_from_source(kernels_source, NULL, &module));
  OK(nereid_module_kernel(module, name, &kernel));
  nereid_module_destroy(module);
  return kernel;
}

nereid_status divide_by_block(void *context, const nereid_config *config, int64_t *grid) {
  int64_t block;
  nereid_status status = nereid_config_integer(config, "BLOCK", &block);
  if (status == NEREID_OK)
    grid[0] = (grid[0] + block - 1) / block;
  ++*(int *)context;
  return status;
}
