#include "Streams.h"

#include "nereid/Graph.h"

using namespace nereid;
using namespace nereid::capi;

struct nereid_graph {
  Owners owners;
  Graph graph;
};

nereid_status nereid_graph_capture(const nereid_stream *stream, nereid_work_function work,
                                   void *context, nereid_graph **graph) {
  return create(graph, "graph", [&] {
    nonNull(work, "work");
    Graph made = Graph::capture(streamOf(stream), [&] { callBack(work, context, stream); });
    return nereid_graph{stream->owners, std::move(made)};
  });
}

void nereid_graph_destroy(nereid_graph *graph) { delete graph; }

nereid_status nereid_graph_launch(const nereid_graph *graph, const nereid_stream *stream) {
  return guard([&] { nonNull(graph, "graph")->graph.launch(streamOf(stream)); });
}
