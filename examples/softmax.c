// The softmax operator through the C API. This file is valid as C99 and as C++.

#include <nereid/c_api.h>

#include <stdio.h>
#include <stdlib.h>

static void check(nereid_status status) {
  if (status != NEREID_OK) {
    fprintf(stderr, "%s\n", nereid_last_error());
    exit(1);
  }
}

int main(void) {
  float values[2][4] = {{1, 1, 1, 1}, {0, 0, 0, 100}};
  const int64_t shape[] = {2, 4};
  nereid_device device;
  nereid_stream *stream;
  nereid_buffer *buffer;
  void *data;
  check(nereid_device_preferred(&device));
  check(nereid_stream_create(device, NULL, &stream));
  check(nereid_buffer_create(stream, sizeof values, &data, &buffer));

  const nereid_tensor x = {data, device, 2, {NEREID_DTYPE_FLOAT, 32, 1}, shape, NULL, 0};
  check(nereid_stream_copy(stream, data, values, sizeof values));
  check(nereid_softmax(stream, &x, &x, NULL));
  check(nereid_stream_copy(stream, values, data, sizeof values));
  check(nereid_stream_synchronize(stream));
  nereid_buffer_destroy(buffer);
  nereid_stream_destroy(stream);

  printf("Nereid %s: %g and %g\n", nereid_version(), values[0][3], values[1][3]);
  return values[0][3] > 0.249f && values[0][3] < 0.251f && values[1][3] > 0.999f ? 0 : 1;
}
