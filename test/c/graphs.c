// Graphs, and what becomes of a callback's status.

#include "support.h"

struct work {
  nereid_kernel *add;
  nereid_tensor *x;
};

static nereid_status add_one(void *context, const nereid_stream *capturing) {
  const struct work *work = context;
  nereid_value arguments[] = {nereid_tensor_value(work->x), nereid_int_value(2)};
  return nereid_kernel_launch(work->add, capturing, 1, 1, 1, arguments, COUNT(arguments), NULL);
}

static nereid_status give_up(void *context, const nereid_stream *capturing) {
  (void)capturing;
  return *(nereid_status *)context;
}

void test_graphs(void) {
  struct work work = {kernel_named("add"), vector(f32, 2, (float[]){1, 2})}, broken = {NULL, NULL};
  nereid_graph *graph;
  nereid_status own = 1234;
  NEEDS(kernel, nereid_graph_capture(stream, add_one, &broken, &graph));
  CHECK(nereid_graph_capture(stream, give_up, &own, &graph) == own && graph == NULL);
  own = NEREID_ERROR_INTERNAL;
  FAILS(INTERNAL, "a callback returned 9", nereid_graph_capture(stream, give_up, &own, &graph));
  NEEDS(stream, nereid_graph_capture(NULL, add_one, &work, &graph));
  NEEDS(work, nereid_graph_capture(stream, NULL, &work, &graph));
  NEEDS(graph, nereid_graph_capture(stream, add_one, &work, NULL));

  nereid_stream *default_stream;
  OK(nereid_stream_wrap(device, NULL, NULL, &default_stream));
  FAILS(VALUE, "default stream", nereid_graph_capture(default_stream, add_one, &work, &graph));
  nereid_stream_destroy(default_stream);

  OK(nereid_graph_capture(stream, add_one, &work, &graph));
  nereid_kernel_destroy(work.add);
  HOLDS(work.x, 1, 2);
  OK(nereid_graph_launch(graph, stream));
  OK(nereid_graph_launch(graph, stream));
  HOLDS(work.x, 3, 4);
  NEEDS(graph, nereid_graph_launch(NULL, stream));
  NEEDS(stream, nereid_graph_launch(graph, NULL));
  nereid_graph_destroy(graph);
}
