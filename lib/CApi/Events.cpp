#include "Streams.h"

#include "nereid/Event.h"

using namespace nereid;
using namespace nereid::capi;

struct nereid_event {
  Event event;
};

static const Event &eventOf(const nereid_event *event, const char *name = "event") {
  return nonNull(event, name)->event;
}

nereid_status nereid_event_create(nereid_device device, nereid_event **event) {
  return create(event, "event", [&] { return Event(deviceOf(device)); });
}

void nereid_event_destroy(nereid_event *event) { delete event; }

nereid_status nereid_event_record(const nereid_event *event, const nereid_stream *stream) {
  return guard([&] { eventOf(event).record(streamOf(stream)); });
}

nereid_status nereid_event_precede(const nereid_event *event, const nereid_stream *stream) {
  return guard([&] { eventOf(event).precede(streamOf(stream)); });
}

nereid_status nereid_event_is_done(const nereid_event *event, int32_t *done) {
  return guard([&] { *nonNull(done, "done") = eventOf(event).isDone(); });
}

nereid_status nereid_event_synchronize(const nereid_event *event) {
  return guard([&] { eventOf(event).synchronize(); });
}

nereid_status nereid_event_microseconds_since(const nereid_event *event,
                                              const nereid_event *earlier, double *microseconds) {
  return guard([&] {
    nonNull(microseconds, "microseconds");
    *microseconds = eventOf(event).microsecondsSince(eventOf(earlier, "earlier"));
  });
}
