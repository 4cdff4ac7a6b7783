// Messages, structs that grow, and what holds for the whole process.

#include "support.h"

#include <pthread.h>
#include <string.h>

static void *fail_elsewhere(void *unused) {
  (void)unused;
  CHECK(strcmp(nereid_last_error(), "") == 0);
  NEEDS(count, nereid_device_cuda_count(NULL));
  return NULL;
}

static void test_messages(void) {
  pthread_t thread;
  int32_t gpus = -1;
  NEEDS(device, nereid_device_preferred(NULL));
  CHECK(pthread_create(&thread, NULL, fail_elsewhere, NULL) == 0);
  CHECK(pthread_join(thread, NULL) == 0);
  OK(nereid_device_cuda_count(&gpus));
  CHECK((gpus > 0) == (device.device_type == NEREID_DEVICE_CUDA));
  CHECK(strcmp(nereid_last_error(), "'device' is NULL") == 0);

  // A long message is cut between two characters, wherever those begin.
  static char name[9001];
  nereid_config empty = {NULL, 0, 0, 0};
  int64_t integer;
  for (size_t i = 0; i < 3000; ++i)
    strcpy(name + 3 * i, "\xe2\x82\xac");
  FAILS(TYPE, "'\xe2\x82\xac", nereid_config_integer(&empty, name, &integer));
  CHECK(strlen(nereid_last_error()) == 4093);
}

static void test_sizes(void) {
  struct {
    nereid_cache_options known;
    int64_t later;
  } newer = {{.size = sizeof newer, .directory = ""}, 0};
  OK(nereid_cache_configure(&newer.known));
  newer.later = 1;
  FAILS(VALUE, "sets a field at byte 32", nereid_cache_configure(&newer.known));
  newer.known.size = 0;
  FAILS(VALUE, "set `size`", nereid_cache_configure(&newer.known));
  newer.known.size = 12;
  FAILS(VALUE, "has the size 12", nereid_cache_configure(&newer.known));
  newer.known.size = 1 << 20;
  FAILS(VALUE, "set `size`", nereid_cache_configure(&newer.known));

  // An older program's struct ends early, and what follows it is neither read nor written.
  nereid_softmax_options older = {.size = offsetof(nereid_softmax_options, log), .log = 1};
  nereid_tensor *x = vector(f32, 2, NULL);
  OK(nereid_softmax(stream, x, x, &older));
  HOLDS(x, 0.5, 0.5);
  nereid_counters few = {.size = offsetof(nereid_counters, tunings), .tunings = 77};
  OK(nereid_read_counters(&few));
  CHECK(few.size == offsetof(nereid_counters, tunings) && few.compiles > 0 && few.tunings == 77);
  struct {
    nereid_counters known;
    int64_t later;
  } many = {{.size = sizeof many}, 77};
  OK(nereid_read_counters(&many.known));
  CHECK(many.known.compile_seconds > 0 && many.later == 0);
  NEEDS(counters, nereid_read_counters(NULL));
}

static void count_messages(void *context, int32_t level, const char *message) {
  if (level == NEREID_LOG_INFO && strstr(message, "place"))
    ++*(int *)context;
}

static void test_cache_and_log(void) {
  nereid_kernel *place = kernel_named("place");
  nereid_value out = nereid_tensor_value(vector(i64, 3, NULL));
  nereid_cache_options cache = {.size = sizeof cache, .directory = "", .miss_is_error = 1};
  OK(nereid_cache_configure(&cache));
  FAILS(FILE, "place", nereid_kernel_launch(place, stream, 1, 1, 1, &out, 1, NULL));
  cache.miss_is_error = 0;
  OK(nereid_cache_configure(&cache));

  int messages = 0;
  OK(nereid_set_log_sink(count_messages, &messages));
  OK(nereid_kernel_launch(place, stream, 1, 1, 1, &out, 1, NULL));
  CHECK(messages > 0);
  OK(nereid_set_log_sink(NULL, NULL));
  messages = 0;
  out = nereid_tensor_value(vector(f32, 3, NULL));
  OK(nereid_kernel_launch(place, stream, 1, 1, 1, &out, 1, NULL));
  CHECK(messages == 0);
  nereid_kernel_destroy(place);
}

static void test_settings(void) {
  FAILS(VALUE, "-1", nereid_set_thread_limit(-1));
  OK(nereid_set_thread_limit(1));
  OK(nereid_set_reproducible(1));
  nereid_tensor *x = vector(f32, 4, NULL);
  OK(nereid_softmax(stream, x, x, NULL));
  HOLDS(x, 0.25, 0.25, 0.25, 0.25);
  OK(nereid_set_reproducible(0));
  OK(nereid_set_thread_limit(0));
}

void test_process(void) {
  CHECK(strcmp(nereid_version(), NEREID_VERSION) == 0);
  test_messages();
  test_sizes();
  test_cache_and_log();
  test_settings();
}
