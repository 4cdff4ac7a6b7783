// Tensors, descriptors and every other kind of value, on their way into a kernel and out of it.

#include "support.h"

#include <string.h>

static nereid_kernel *widen;
static nereid_tensor *widened;

static nereid_status widen_value(nereid_value x) {
  nereid_value arguments[] = {x, nereid_tensor_value(widened)};
  return nereid_kernel_launch(widen, stream, 1, 1, 1, arguments, COUNT(arguments), NULL);
}

static nereid_status widen_tensor(nereid_tensor x) { return widen_value(nereid_tensor_value(&x)); }

static void test_dtypes(void) {
  static const struct {
    uint8_t code, bits;
    uint64_t pattern;
    double number;
  } rows[] = {
      {NEREID_DTYPE_BOOL, 8, 1, 1},
      {NEREID_DTYPE_INT, 8, 0xfe, -2},
      {NEREID_DTYPE_INT, 16, 0xfe00, -512},
      {NEREID_DTYPE_INT, 32, 0xfffe0000, -0x1p17},
      {NEREID_DTYPE_INT, 64, 0xfffffffe00000000, -0x1p33},
      {NEREID_DTYPE_UINT, 8, 0x80, 0x1p7},
      {NEREID_DTYPE_UINT, 16, 0x8000, 0x1p15},
      {NEREID_DTYPE_UINT, 32, 0x80000000, 0x1p31},
      {NEREID_DTYPE_UINT, 64, 0x8000000000000000, 0x1p63},
      {NEREID_DTYPE_FLOAT8_E4M3FN, 8, 0x44, 3},
      {NEREID_DTYPE_FLOAT8_E5M2, 8, 0x44, 4},
      {NEREID_DTYPE_FLOAT, 16, 0x4400, 4},
      {NEREID_DTYPE_BFLOAT, 16, 0x4400, 512},
      {NEREID_DTYPE_FLOAT, 32, 0x40a00000, 5},
      {NEREID_DTYPE_FLOAT, 64, 0x4018000000000000, 6},
  };
  for (size_t row = 0; row < COUNT(rows); ++row) {
    OK(widen_tensor(
        *scalar((nereid_dtype){rows[row].code, rows[row].bits, 1}, &rows[row].pattern)));
    HOLDS(widened, rows[row].number);
  }
}

static void test_tensors(void) {
  const nereid_tensor good = *vector(f32, 2, (float[]){7, 8});
  nereid_tensor x = good;
  x.shape = (int64_t[]){1};
  x.byte_offset = 4;
  OK(widen_tensor(x));
  HOLDS(widened, 8);
  OK(widen_value((nereid_value){.kind = NEREID_VALUE_POINTER, .dtype = f32, .data = good.data}));
  HOLDS(widened, 7);

  // Pinned memory counts as the CPU's, and managed memory as its GPU's.
  x.device.device_type = device.device_type == NEREID_DEVICE_CPU ? NEREID_DEVICE_CUDA_HOST
                                                                 : NEREID_DEVICE_CUDA_MANAGED;
  OK(widen_tensor(x));
  HOLDS(widened, 8);

  nereid_tensor transposed = *matrix(f32, 2, 2, (float[]){0, 100, 0, 0}),
                *out = matrix(f32, 2, 2, NULL);
  transposed.strides = (int64_t[]){1, 2};
  OK(nereid_softmax(stream, &transposed, out, NULL));
  HOLDS(out, 0.5, 0.5, 1, 0);

  x = good;
  x.dtype.lanes = 4;
  FAILS(TYPE, "lanes = 4", widen_tensor(x));
  x.dtype = (nereid_dtype){5, 64, 1};
  FAILS(TYPE, "'x': its dtype isn't supported", widen_tensor(x));
  x.dtype = (nereid_dtype){NEREID_DTYPE_INT, 4, 1};
  FAILS(TYPE, "bits = 4", widen_tensor(x));
  x = good;
  x.device.device_type = 10;
  FAILS(VALUE, "'x': it is on neither", widen_tensor(x));
  x.device = (nereid_device){NEREID_DEVICE_CUDA, 77};
  FAILS(VALUE, "cuda:77", widen_tensor(x));
  x = good;
  x.ndim = -1;
  FAILS(VALUE, "no shape of -1", widen_tensor(x));
  x.ndim = 17;
  x.shape = (int64_t[17]){0};
  FAILS(VALUE, "at most 16", widen_tensor(x));
  x.ndim = 1;
  x.shape = NULL;
  FAILS(VALUE, "no shape of 1", widen_tensor(x));
  x.shape = (int64_t[]){-2};
  FAILS(VALUE, "negative size", widen_tensor(x));
  x = good;
  x.data = NULL;
  FAILS(VALUE, "no memory", widen_tensor(x));
  x.byte_offset = 1 << 20;
  FAILS(VALUE, "no memory", widen_tensor(x));
}

static void test_bad_values(void) {
  FAILS(VALUE, "'x' has the unknown kind 14", widen_value((nereid_value){.kind = 14}));
  FAILS(VALUE, "'x' has the unknown kind -1", widen_value((nereid_value){.kind = -1}));
  NEEDS(x, widen_value((nereid_value){.kind = NEREID_VALUE_TENSOR}));
  NEEDS(x, widen_value((nereid_value){.kind = NEREID_VALUE_STRING}));
  NEEDS(x, widen_value((nereid_value){.kind = NEREID_VALUE_DESCRIPTOR}));
  FAILS(TYPE, "'x': its dtype", widen_value((nereid_value){.kind = NEREID_VALUE_DTYPE}));
  FAILS(TYPE, "'x': its dtype", widen_value((nereid_value){.kind = NEREID_VALUE_POINTER}));

  nereid_value tuple = {.kind = NEREID_VALUE_TUPLE, .integer = 1};
  NEEDS(x, widen_value(tuple));
  tuple.data = &tuple;
  FAILS(VALUE, "32 deep", widen_value(tuple));
  nereid_value tensor = nereid_tensor_value(widened);
  tuple.data = &tensor;
  FAILS(TYPE, "needs a constant", widen_value(tuple));
  tuple.integer = -1;
  FAILS(VALUE, "can't have -1 elements", widen_value(tuple));
}

static void test_constants(void) {
  nereid_kernel *constants = kernel_named("constants");
  nereid_tensor *out = vector(f32, 6, NULL);
  nereid_value inner = nereid_float_value(0.5);
  nereid_value pair[] = {nereid_int_value(4),
                         {.kind = NEREID_VALUE_TUPLE, .integer = 1, .data = &inner}};
  nereid_value arguments[] = {nereid_tensor_value(out),
                              {.kind = NEREID_VALUE_NONE},
                              {.kind = NEREID_VALUE_BOOL, .integer = 1},
                              {.kind = NEREID_VALUE_UINT, .integer = -1},
                              {.kind = NEREID_VALUE_STRING, .data = "down"},
                              {.kind = NEREID_VALUE_DTYPE, .dtype = i64},
                              {.kind = NEREID_VALUE_TUPLE, .integer = 2, .data = pair}};
  OK(nereid_kernel_launch(constants, stream, 1, 1, 1, arguments, COUNT(arguments), NULL));
  HOLDS(out, 1, 1, 15, 1, 64, 4.5);

  // The defaults come out in the same form, and go back in as they are.
  nereid_kernel_info info = {.size = sizeof info};
  OK(nereid_kernel_describe(constants, &info));
  for (size_t i = 1; i < COUNT(arguments); ++i) {
    CHECK(info.parameters[i].default_value.kind == arguments[i].kind);
    arguments[i] = info.parameters[i].default_value;
  }
  CHECK(strcmp(arguments[4].data, "up") == 0);
  CHECK(info.parameters[7].has_default &&
        info.parameters[7].default_value.kind == NEREID_VALUE_OMITTED);
  OK(nereid_kernel_launch(constants, stream, 1, 1, 1, arguments, COUNT(arguments), NULL));
  HOLDS(out, 1, 0, 8, 0, 8, 3.5);
  nereid_kernel_destroy(constants);
}

static void test_descriptors(void) {
  nereid_kernel *first_block = kernel_named("first_block");
  nereid_tensor *x = vector(f32, 3, (float[]){1, 2, 3}), *out = vector(f32, 4, NULL);
  nereid_value sizes[] = {nereid_int_value(4), {.kind = NEREID_VALUE_STRING, .data = "BLOCK"}};
  nereid_descriptor *descriptor;
  for (int padding = NEREID_PADDING_ZERO; padding <= NEREID_PADDING_NAN; ++padding) {
    OK(nereid_descriptor_create(x, &sizes[padding], padding, &descriptor));
    nereid_value arguments[] = {{.kind = NEREID_VALUE_DESCRIPTOR, .data = descriptor},
                                nereid_tensor_value(out),
                                nereid_int_value(4)};
    OK(nereid_kernel_launch(first_block, stream, 1, 1, 1, arguments, COUNT(arguments), NULL));
    nereid_descriptor_destroy(descriptor);
    HOLDS(out, 1, 2, 3, padding == NEREID_PADDING_NAN ? -1 : 0);
  }
  FAILS(VALUE, "'padding' is 2", nereid_descriptor_create(x, sizes, 2, &descriptor));
  FAILS(VALUE, "1 to 5 axes", nereid_descriptor_create(widened, sizes, 0, &descriptor));
  NEEDS(tensor, nereid_descriptor_create(NULL, sizes, 0, &descriptor));
  NEEDS(block_shape, nereid_descriptor_create(x, NULL, 0, &descriptor));
  NEEDS(descriptor, nereid_descriptor_create(x, sizes, 0, NULL));
  nereid_kernel_destroy(first_block);
}

void test_values(void) {
  widen = kernel_named("widen");
  widened = scalar(f32, NULL);
  test_dtypes();
  test_tensors();
  test_bad_values();
  test_constants();
  test_descriptors();
  nereid_kernel_destroy(widen);
}
