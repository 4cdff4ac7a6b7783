// Writes a pack, and uses it. The second half needs no compiler, and may run in another process.

#include "support.h"

#include <stdio.h>
#include <stdlib.h>

enum { LEAST_WIDTH = 5, MOST_WIDTH = 8 };

static nereid_status prepare_softmax(void *context, const nereid_stream *dry, int64_t width) {
  const int64_t shape[] = {4, width};
  nereid_tensor x = {.ndim = 2, .dtype = f32, .shape = shape};
  nereid_buffer *buffer;
  OK(nereid_stream_device(dry, &x.device));
  OK(nereid_buffer_create(dry, 4 * width * sizeof(float), &x.data, &buffer));
  nereid_status status = nereid_softmax(dry, &x, &x, context);
  nereid_buffer_destroy(buffer);
  return status;
}

static void add_halves(const nereid_kernel *add, const nereid_stream *queue) {
  int calls = 0;
  nereid_launch_options options = {
      .size = sizeof options, .grid = divide_by_block, .context = &calls};
  nereid_tensor *x = vector(f32, 5, (float[]){1, 2, 3, 4, 5});
  nereid_value arguments[] = {nereid_tensor_value(x), nereid_int_value(5), nereid_float_value(0.5)};
  OK(nereid_kernel_launch(add, queue, 5, 1, 1, arguments, COUNT(arguments), &options));
  HOLDS(x, 1.5, 2.5, 3.5, 4.5, 5.5);
}

static nereid_kernel *with_two_blocks(nereid_kernel *add) {
  nereid_value blocks[] = {nereid_named("BLOCK", nereid_int_value(2)),
                           nereid_named("BLOCK", nereid_int_value(8))};
  nereid_config configs[] = {{&blocks[0], 1, 0, 0}, {&blocks[1], 1, 0, 0}};
  nereid_autotune autotune = {.size = sizeof autotune, .configs = configs, .config_count = 2};
  nereid_kernel *tuned;
  OK(nereid_kernel_with_autotune(add, &autotune, &tuned));
  nereid_kernel_destroy(add);
  return tuned;
}

/// What runs on this device, with its tuning.
static void record_pack(const char *path) {
  nereid_pack_writer *writer;
  nereid_stream *recording, *failed;
  OK(nereid_pack_writer_create(&writer));
  OK(nereid_pack_writer_recording(writer, stream, &recording));
  nereid_kernel *add = with_two_blocks(kernel_named("add"));
  add_halves(add, recording);
  nereid_kernel_destroy(add);
  OK(nereid_prepare(recording, LEAST_WIDTH, MOST_WIDTH, prepare_softmax, NULL));
  OK(nereid_pack_writer_save(writer, path));

  nereid_softmax_options wrong = {.size = 3};
  FAILS(VALUE, "has the size 3", nereid_prepare(recording, 1, 1, prepare_softmax, &wrong));
  NEEDS(stream, nereid_prepare(NULL, 1, 1, prepare_softmax, NULL));
  NEEDS(call, nereid_prepare(recording, 1, 1, NULL, NULL));
  NEEDS(writer, nereid_pack_writer_create(NULL));
  NEEDS(writer, nereid_pack_writer_recording(NULL, stream, &failed));
  NEEDS(stream, nereid_pack_writer_recording(writer, NULL, &failed));
  NEEDS(writer, nereid_pack_writer_save(NULL, path));
  NEEDS(path, nereid_pack_writer_save(writer, NULL));
  FAILS(FILE, "", nereid_pack_writer_save(writer, "/dev/null/no.pack"));
  nereid_pack_writer_destroy(writer);
  nereid_stream_destroy(recording);
}

void write_pack(const char *path) {
  record_pack(path);

  // A second writer takes that in, and adds a kernel that it only compiles.
  nereid_pack_writer *writer;
  nereid_stream *hopper, *failed;
  OK(nereid_pack_writer_create(&writer));
  OK(nereid_pack_writer_add(writer, path));
  OK(nereid_pack_writer_stream_for(writer, "sm_90", &hopper));
  nereid_kernel *insist = kernel_named("insist"), *place = kernel_named("place");
  nereid_value any_scalar = {.kind = NEREID_VALUE_ANY_SCALAR, .dtype = i32};
  nereid_value any_pointer = {.kind = NEREID_VALUE_ANY_POINTER, .dtype = i64};
  OK(nereid_kernel_launch(insist, hopper, 1, 1, 1, &any_scalar, 1, NULL));
  OK(nereid_kernel_launch(place, hopper, 1, 1, 1, &any_pointer, 1, NULL));
  OK(nereid_pack_writer_save(writer, path));

  FAILS(VALUE, "sm_1", nereid_pack_writer_stream_for(writer, "sm_1", &failed));
  FAILS(FILE, "no.pack", nereid_pack_writer_add(writer, "/dev/null/no.pack"));
  NEEDS(writer, nereid_pack_writer_stream_for(NULL, "sm_90", &failed));
  NEEDS(target, nereid_pack_writer_stream_for(writer, NULL, &failed));
  NEEDS(writer, nereid_pack_writer_add(NULL, path));
  NEEDS(path, nereid_pack_writer_add(writer, NULL));
  nereid_kernel_destroy(insist);
  nereid_kernel_destroy(place);
  nereid_stream_destroy(hopper);
  nereid_pack_writer_destroy(writer);
}

static void use_module(nereid_module *module) {
  nereid_kernel *add, *place;
  OK(nereid_module_kernel(module, "add", &add));
  OK(nereid_module_kernel(module, "place", &place));
  nereid_module_destroy(module);
  add = with_two_blocks(add);
  add_halves(add, stream);
  nereid_kernel_destroy(add);
  nereid_kernel_destroy(place);

  for (int64_t width = LEAST_WIDTH; width <= MOST_WIDTH; ++width) {
    nereid_tensor *x = matrix(f32, 3, width, NULL);
    double shares[3 * MOST_WIDTH];
    for (size_t i = 0; i < COUNT(shares); ++i)
      shares[i] = 1.0 / (double)width;
    OK(nereid_softmax(stream, x, x, NULL));
    check_numbers(x, shares, 3 * width, __FILE__, __LINE__);
  }
}

void use_pack(const char *path) {
  nereid_module *module, *failed;
  OK(nereid_module_from_pack(path, &module));
  use_module(module);

  enum { ROOM = 1 << 26 };
  char *bytes = malloc(ROOM);
  FILE *file = fopen(path, "rb");
  CHECK(bytes && file);
  size_t size = fread(bytes, 1, ROOM, file);
  CHECK(size > 0 && size < ROOM && fclose(file) == 0);
  OK(nereid_module_from_pack_bytes(bytes, size, &module));
  FAILS(FILE, "", nereid_module_from_pack_bytes(bytes, size / 2, &failed));
  free(bytes);
  use_module(module);

  FAILS(FILE, "no.pack", nereid_module_from_pack("/dev/null/no.pack", &failed));
  NEEDS(path, nereid_module_from_pack(NULL, &failed));
  NEEDS(data, nereid_module_from_pack_bytes(NULL, 8, &failed));
}
