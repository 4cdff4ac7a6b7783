// What the tests of the C API share. The first check that fails ends the program.

#ifndef NEREID_TEST_C_SUPPORT_H
#define NEREID_TEST_C_SUPPORT_H

#include <nereid/c_api.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define CHECK(condition) check((condition) != 0, #condition, __FILE__, __LINE__)
#define OK(call) check_status((call), NEREID_OK, "", __FILE__, __LINE__)
/// The call fails with the status NEREID_ERROR_`kind`, and its message contains `text`.
#define FAILS(kind, text, call) check_status((call), NEREID_ERROR_##kind, text, __FILE__, __LINE__)
#define NEEDS(name, call) FAILS(VALUE, "'" #name "' is NULL", call)
/// A row-major tensor of f32 or i64 holds these numbers.
#define HOLDS(tensor, ...)                                                                         \
  check_numbers((tensor), (const double[]){__VA_ARGS__}, COUNT(((const double[]){__VA_ARGS__})),   \
                __FILE__, __LINE__)

void check(int holds, const char *condition, const char *file, int line);
void check_status(nereid_status status, nereid_status expected, const char *text, const char *file,
                  int line);
void check_numbers(const nereid_tensor *tensor, const double *expected, size_t count,
                   const char *file, int line);

extern const nereid_dtype f32, i32, i64;
/// The preferred device, and a stream of the tests' own on it.
extern nereid_device device;
extern nereid_stream *stream;

void set_up(void);
void tear_down(void);

/// Tensors on the device, which last until `tear_down`. Without `values` they are zeros.
nereid_tensor *matrix(nereid_dtype dtype, int64_t rows, int64_t width, const void *values);
nereid_tensor *vector(nereid_dtype dtype, int64_t length, const void *values);
nereid_tensor *scalar(nereid_dtype dtype, const void *value);

/// A GPU reports a fault later than the CPU. This waits for it.
nereid_status settled(nereid_status status);
nereid_counters read_counters(void);

/// The kernels of the tests, as source and one by one.
extern const char *const kernels_source;
nereid_kernel *kernel_named(const char *name);
/// Divides x by the config's BLOCK, and counts its calls in the `int` at `context`.
nereid_status divide_by_block(void *context, const nereid_config *config, int64_t *grid);

void test_process(void);
void test_streams(void);
void test_graphs(void);
void test_values(void);
void test_kernels(void);
void test_operators(void);
void write_pack(const char *path);
void use_pack(const char *path);

#endif // NEREID_TEST_C_SUPPORT_H
