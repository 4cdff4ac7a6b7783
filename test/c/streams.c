// Streams, memory and events. Nothing here needs the compiler.

#include "support.h"

static void test_making(void) {
  nereid_stream *made = stream;
  nereid_device other = {4, 0}, found;
  FAILS(VALUE, "its type is 4", nereid_stream_create(other, NULL, &made));
  CHECK(made == NULL);
  other.device_type = NEREID_DEVICE_CUDA_HOST;
  FAILS(VALUE, "its type is 3", nereid_stream_wrap(other, NULL, NULL, &made));
  other = (nereid_device){NEREID_DEVICE_CUDA, -1};
  FAILS(VALUE, "its id -1", nereid_stream_wrap(other, NULL, NULL, &made));
  other.device_id = 1000;
  FAILS(DEVICE, "", nereid_stream_create(other, NULL, &made));
  NEEDS(stream, nereid_stream_create(device, NULL, NULL));
  NEEDS(stream, nereid_stream_wrap(device, NULL, NULL, NULL));

  void *native, *again;
  OK(nereid_stream_native(stream, &native));
  OK(nereid_stream_wrap(device, native, NULL, &made));
  OK(nereid_stream_native(made, &again));
  OK(nereid_stream_device(made, &found));
  CHECK(native && again == native && found.device_type == device.device_type);
  nereid_stream_destroy(made);
  OK(nereid_stream_synchronize(stream));

  NEEDS(stream, nereid_stream_native(NULL, &native));
  NEEDS(native, nereid_stream_native(stream, NULL));
  NEEDS(stream, nereid_stream_device(NULL, &found));
  NEEDS(device, nereid_stream_device(stream, NULL));
  NEEDS(stream, nereid_stream_synchronize(NULL));
}

static void test_memory(void) {
  nereid_tensor *x = vector(i64, 3, (int64_t[]){1, 2, 3});
  char *bytes = x->data;
  OK(nereid_stream_copy(stream, bytes, bytes + 16, 8));
  OK(nereid_stream_fill(stream, bytes + 8, 0xff, 8));
  HOLDS(x, 3, -1, 3);
  OK(nereid_stream_copy(stream, NULL, NULL, 0));
  NEEDS(stream, nereid_stream_copy(NULL, bytes, bytes, 0));
  NEEDS(to, nereid_stream_copy(stream, NULL, bytes, 8));
  NEEDS(from, nereid_stream_copy(stream, bytes, NULL, 8));
  NEEDS(stream, nereid_stream_fill(NULL, bytes, 0, 8));
  NEEDS(to, nereid_stream_fill(stream, NULL, 0, 8));

  void *data = bytes;
  nereid_buffer *buffer;
  FAILS(RESOURCES, "no room", nereid_buffer_create(stream, UINT64_MAX, &data, &buffer));
  CHECK(data == NULL && buffer == NULL);
  NEEDS(stream, nereid_buffer_create(NULL, 8, &data, &buffer));
  NEEDS(data, nereid_buffer_create(stream, 8, NULL, &buffer));
  NEEDS(buffer, nereid_buffer_create(stream, 8, &data, NULL));
}

/// One block of memory to lend.
struct pool {
  void *block, *native;
  uint64_t lent;
};

static void *lend(void *context, uint64_t bytes, void *native) {
  struct pool *pool = context;
  if (pool->lent > 0)
    return NULL;
  pool->lent = bytes;
  pool->native = native;
  return pool->block;
}

static void take_back(void *context, void *data, uint64_t bytes, void *native) {
  struct pool *pool = context;
  CHECK(data == pool->block && native == pool->native);
  pool->lent -= bytes;
}

static void test_allocator(void) {
  struct pool pool = {vector(f32, 16, NULL)->data, NULL, 0};
  nereid_stream_options options = {sizeof options, lend, NULL, &pool};
  nereid_stream *lending;
  NEEDS(deallocate, nereid_stream_create(device, &options, &lending));
  options.deallocate = take_back;
  OK(nereid_stream_create(device, &options, &lending));

  void *data, *native;
  nereid_buffer *first, *second;
  OK(nereid_stream_native(lending, &native));
  OK(nereid_buffer_create(lending, 64, &data, &first));
  CHECK(data == pool.block && pool.lent == 64 && pool.native == native);
  FAILS(RESOURCES, "no room for 8 bytes", nereid_buffer_create(lending, 8, &data, &second));
  nereid_stream_destroy(lending);
  nereid_buffer_destroy(first);
  CHECK(pool.lent == 0);
}

static void test_events(void) {
  nereid_event *start, *end;
  nereid_stream *other;
  nereid_tensor *x = vector(i64, 1, NULL);
  int32_t done = 0;
  double microseconds = -1;
  OK(nereid_stream_create(device, NULL, &other));
  OK(nereid_event_create(device, &start));
  OK(nereid_event_create(device, &end));
  FAILS(VALUE, "recorded", nereid_event_microseconds_since(end, start, &microseconds));
  OK(nereid_event_record(start, other));
  OK(nereid_stream_fill(other, x->data, 0xff, 8));
  OK(nereid_event_record(end, other));
  OK(nereid_event_precede(end, stream));
  HOLDS(x, -1);
  OK(nereid_event_synchronize(end));
  OK(nereid_event_is_done(end, &done));
  OK(nereid_event_microseconds_since(end, start, &microseconds));
  CHECK(done == 1 && microseconds >= 0);

  NEEDS(event, nereid_event_create(device, NULL));
  NEEDS(event, nereid_event_record(NULL, stream));
  NEEDS(stream, nereid_event_record(end, NULL));
  NEEDS(event, nereid_event_precede(NULL, stream));
  NEEDS(stream, nereid_event_precede(end, NULL));
  NEEDS(event, nereid_event_synchronize(NULL));
  NEEDS(event, nereid_event_is_done(NULL, &done));
  NEEDS(done, nereid_event_is_done(end, NULL));
  NEEDS(event, nereid_event_microseconds_since(NULL, start, &microseconds));
  NEEDS(earlier, nereid_event_microseconds_since(end, NULL, &microseconds));
  NEEDS(microseconds, nereid_event_microseconds_since(end, start, NULL));
  nereid_event_destroy(start);
  nereid_event_destroy(end);
  nereid_stream_destroy(other);
}

void test_streams(void) {
  test_making();
  test_memory();
  test_allocator();
  test_events();

  nereid_buffer_destroy(NULL);
  nereid_descriptor_destroy(NULL);
  nereid_event_destroy(NULL);
  nereid_graph_destroy(NULL);
  nereid_kernel_destroy(NULL);
  nereid_module_destroy(NULL);
  nereid_pack_writer_destroy(NULL);
  nereid_stream_destroy(NULL);
  nereid_tables_destroy(NULL);
}
