// Modules, launches and tunings.

#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void test_modules(void) {
  char path[] = "/tmp/nereid-c-XXXXXX";
  FILE *file = fdopen(mkstemp(path), "w");
  CHECK(file && fputs(kernels_source, file) >= 0 && fclose(file) == 0);
  nereid_module *module, *failed;
  OK(nereid_module_from_file(path, &module));
  CHECK(unlink(path) == 0);
  FAILS(FILE, path, nereid_module_from_file(path, &failed));
  FAILS(SOURCE, "bad.mlir:1", nereid_module_from_source("?", "bad.mlir", &failed));
  NEEDS(path, nereid_module_from_file(NULL, &failed));
  NEEDS(text, nereid_module_from_source(NULL, NULL, &failed));
  NEEDS(module, nereid_module_from_source("", NULL, NULL));

  const char *const *names;
  uint64_t count;
  OK(nereid_module_kernel_names(module, &names, &count));
  CHECK(count == 8 && strcmp(names[0], "add") == 0);
  NEEDS(module, nereid_module_kernel_names(NULL, &names, &count));
  NEEDS(names, nereid_module_kernel_names(module, NULL, &count));
  NEEDS(count, nereid_module_kernel_names(module, &names, NULL));

  nereid_kernel *add;
  FAILS(VALUE, "subtract", nereid_module_kernel(module, "subtract", &add));
  NEEDS(module, nereid_module_kernel(NULL, "add", &add));
  NEEDS(name, nereid_module_kernel(module, NULL, &add));
  NEEDS(kernel, nereid_module_kernel(module, "add", NULL));
  OK(nereid_module_kernel(module, "add", &add));
  nereid_module_destroy(module);

  nereid_kernel_info info = {.size = sizeof info};
  OK(nereid_kernel_describe(add, &info));
  CHECK(strcmp(info.name, "add") == 0 && info.parameter_count == 4 && info.config_count == 0);
  const nereid_parameter *n = &info.parameters[1], *block = &info.parameters[3];
  CHECK(strcmp(n->name, "n") == 0 && !n->is_constexpr && !n->has_default);
  CHECK(block->is_constexpr && block->has_default && block->default_value.integer == 4);
  NEEDS(kernel, nereid_kernel_describe(NULL, &info));
  NEEDS(info, nereid_kernel_describe(add, NULL));
  nereid_kernel_destroy(add);
}

static void test_arguments(void) {
  nereid_kernel *add = kernel_named("add");
  nereid_tensor *x = vector(f32, 6, NULL);
  nereid_value tensor = nereid_tensor_value(x), six = nereid_int_value(6);
  nereid_value ordered[] = {tensor, six, {.kind = NEREID_VALUE_OMITTED}, nereid_int_value(2), six};
  nereid_value mixed[] = {tensor, nereid_named("amount", nereid_float_value(0.5)),
                          nereid_named("n", six)};

  OK(nereid_kernel_warmup(add, stream, 2, 1, 1, ordered, 4, NULL));
  HOLDS(x, 0, 0, 0, 0, 0, 0);
  nereid_counters warm = read_counters();
  OK(nereid_kernel_launch(add, stream, 2, 1, 1, ordered, 4, NULL));
  HOLDS(x, 1, 1, 1, 1, 0, 0);
  CHECK(read_counters().compiles == warm.compiles);
  OK(nereid_kernel_launch(add, stream, 2, 1, 1, mixed, 3, NULL));
  OK(nereid_kernel_launch(add, stream, 0, 1, 1, mixed, 3, NULL));
  HOLDS(x, 1.5, 1.5, 1.5, 1.5, 0.5, 0.5);

  FAILS(TYPE, "no parameter at position 4",
        nereid_kernel_launch(add, stream, 1, 1, 1, ordered, 5, NULL));
  FAILS(TYPE, "'n'", nereid_kernel_launch(add, stream, 1, 1, 1, mixed, 2, NULL));
  mixed[2].name = "m";
  FAILS(TYPE, "add(x, n, amount, BLOCK) has no parameter 'm'",
        nereid_kernel_launch(add, stream, 1, 1, 1, mixed, 3, NULL));
  mixed[2].name = "x";
  FAILS(TYPE, "'x' twice", nereid_kernel_launch(add, stream, 1, 1, 1, mixed, 3, NULL));
  FAILS(VALUE, "grid", nereid_kernel_launch(add, stream, 1, -1, 1, ordered, 2, NULL));
  NEEDS(kernel, nereid_kernel_launch(NULL, stream, 1, 1, 1, ordered, 2, NULL));
  NEEDS(stream, nereid_kernel_launch(add, NULL, 1, 1, 1, ordered, 2, NULL));
  NEEDS(arguments, nereid_kernel_launch(add, stream, 1, 1, 1, NULL, 2, NULL));
  NEEDS(kernel, nereid_kernel_warmup(NULL, stream, 1, 1, 1, ordered, 2, NULL));
  NEEDS(stream, nereid_kernel_warmup(add, NULL, 1, 1, 1, ordered, 2, NULL));
  nereid_kernel_destroy(add);
}

static nereid_status launch_once(const char *name, int64_t x, int64_t y, int64_t z,
                                 nereid_value argument, nereid_launch_options options) {
  nereid_kernel *kernel = kernel_named(name);
  options.size = sizeof options;
  nereid_status status = nereid_kernel_launch(kernel, stream, x, y, z, &argument, 1, &options);
  nereid_kernel_destroy(kernel);
  return settled(status);
}

static void test_options_and_faults(void) {
  nereid_tensor *sizes = vector(i64, 3, NULL);
  nereid_value out = nereid_tensor_value(sizes);
  const nereid_launch_options none = {0};
  OK(launch_once("place", 2, 3, 4, out, none));
  HOLDS(sizes, 2, 3, 4);
  FAILS(RESOURCES, "threads=3",
        launch_once("place", 1, 1, 1, out, (nereid_launch_options){.threads = 3}));
  if (device.device_type == NEREID_DEVICE_CUDA)
    FAILS(RESOURCES, "",
          launch_once("place", 1 << 24, 1, 1, out, (nereid_launch_options){.cooperative = 1}));

  // The product's last bit, 2^-26, survives only in a fused multiply-add.
  const float a = 1 + 0x1p-13f, c = -(1 + 0x1p-12f);
  nereid_tensor *x = vector(f32, 4, (float[]){a, a, c, 5});
  OK(launch_once("fused", 1, 1, 1, nereid_tensor_value(x),
                 (nereid_launch_options){.no_fp_fusion = 1}));
  HOLDS(x, a, a, c, 0);

  OK(launch_once("insist", 1, 1, 1, nereid_int_value(6), none));
  FAILS(ASSERTION, "n is too small", launch_once("insist", 1, 1, 1, nereid_int_value(2), none));
  FAILS(SOURCE, "<source>:36:", launch_once("mistaken", 1, 1, 1, out, none));
}

static void test_tuning(void) {
  nereid_value blocks[] = {nereid_named("BLOCK", nereid_int_value(2)),
                           nereid_named("BLOCK", nereid_int_value(8))};
  nereid_config configs[] = {{&blocks[0], 1, 0, 0}, {&blocks[1], 1, 1, 2}};
  const char *key[] = {"n"}, *zeroed[] = {"x"};
  nereid_autotune autotune = {sizeof autotune, configs, 2, key, 1, zeroed, 1};
  nereid_kernel *add = kernel_named("add"), *tuned, *other;
  OK(nereid_kernel_with_autotune(add, &autotune, &tuned));

  nereid_kernel_info info = {.size = sizeof info};
  int64_t block;
  OK(nereid_kernel_describe(tuned, &info));
  OK(nereid_config_integer(&info.configs[1], "BLOCK", &block));
  CHECK(info.config_count == 2 && block == 8);
  CHECK(info.configs[1].num_warps == 1 && info.configs[1].num_stages == 2);

  int calls = 0;
  nereid_launch_options options = {
      .size = sizeof options, .grid = divide_by_block, .context = &calls};
  nereid_tensor *x = vector(f32, 9, NULL);
  nereid_value arguments[] = {nereid_tensor_value(x), nereid_int_value(9)};
  nereid_tuning chosen = {.size = sizeof chosen}, last = chosen;
  OK(nereid_kernel_last_tuning(tuned, &last));
  CHECK(last.config == NULL);
  OK(nereid_kernel_tune(tuned, stream, 9, 1, 1, arguments, 2, &options, &chosen));
  CHECK(chosen.config == &info.configs[chosen.config_index] && calls >= 2);
  CHECK(chosen.threads > 0 && chosen.microseconds > 0 && !chosen.from_cache && !chosen.is_untuned);
  OK(nereid_kernel_launch(tuned, stream, 9, 1, 1, arguments, 2, &options));
  HOLDS(x, 1, 1, 1, 1, 1, 1, 1, 1, 1);
  OK(nereid_kernel_last_tuning(tuned, &last));
  CHECK(last.config == chosen.config && last.threads == chosen.threads);

  uint64_t tunings = read_counters().tunings;
  OK(nereid_kernel_tune(tuned, stream, 9, 1, 1, arguments, 2, &options, NULL));
  CHECK(read_counters().tunings == tunings);
  options.fresh = 1;
  OK(nereid_kernel_tune(tuned, stream, 9, 1, 1, arguments, 2, &options, NULL));
  CHECK(read_counters().tunings == tunings + 1);

  // Memory of unknown extent can have no stand-in.
  arguments[0] = (nereid_value){.kind = NEREID_VALUE_POINTER, .dtype = f32, .data = x->data};
  arguments[1] = nereid_int_value(8);
  OK(nereid_kernel_tune(tuned, stream, 8, 1, 1, arguments, 2, &options, &chosen));
  CHECK(chosen.is_untuned && chosen.config_index == 0);

  // Without configs the grid's function finds no BLOCK, and its failure is the launch's.
  OK(nereid_kernel_with_autotune(tuned, NULL, &other));
  FAILS(TYPE, "'BLOCK' is no integer",
        nereid_kernel_launch(other, stream, 8, 1, 1, arguments, 2, &options));
  nereid_kernel_destroy(other);

  NEEDS(kernel, nereid_kernel_tune(NULL, stream, 1, 1, 1, arguments, 2, NULL, NULL));
  NEEDS(stream, nereid_kernel_tune(tuned, NULL, 1, 1, 1, arguments, 2, NULL, NULL));
  NEEDS(kernel, nereid_kernel_last_tuning(NULL, &last));
  NEEDS(tuning, nereid_kernel_last_tuning(tuned, NULL));
  NEEDS(config, nereid_config_integer(NULL, "BLOCK", &block));
  NEEDS(name, nereid_config_integer(configs, NULL, &block));
  NEEDS(integer, nereid_config_integer(configs, "BLOCK", NULL));
  NEEDS(kernel, nereid_kernel_with_autotune(NULL, &autotune, &other));
  NEEDS(tuned, nereid_kernel_with_autotune(add, &autotune, NULL));
  zeroed[0] = "nowhere";
  FAILS(TYPE, "nowhere", nereid_kernel_with_autotune(add, &autotune, &other));
  configs[0].constant_count = 2;
  FAILS(TYPE, "'BLOCK' is given twice", nereid_kernel_with_autotune(add, &autotune, &other));
  blocks[0].name = NULL;
  FAILS(VALUE, "without a name", nereid_kernel_with_autotune(add, &autotune, &other));
  autotune.configs = NULL;
  NEEDS(configs, nereid_kernel_with_autotune(add, &autotune, &other));
  key[0] = NULL;
  NEEDS(key, nereid_kernel_with_autotune(add, &autotune, &other));
  nereid_kernel_destroy(add);
  nereid_kernel_destroy(tuned);
}

void test_kernels(void) {
  test_modules();
  test_arguments();
  test_options_and_faults();
  test_tuning();
}
