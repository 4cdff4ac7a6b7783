#include "nereid/Event.h"

#include "nereid/Device/Backend.h"

namespace nereid {

struct Event::State {
  explicit State(Device device) : device(device) {}

  static State &of(const Event &event) {
    if (!event.state)
      throw Error(Error::Kind::Value, "this event has been moved from");
    return *event.state;
  }

  /// What the host can ask about. It is null until the event is recorded.
  device::Marker *markerForHost() {
    std::scoped_lock lock(mutex);
    if (place != Place::Stream)
      throw Error(Error::Kind::Value, "an event that was recorded during a capture only orders the "
                                      "captured work: the host can't wait for it or time it");
    return marker.get();
  }

  const Device device;
  std::mutex mutex;
  std::unique_ptr<device::Marker> marker;
  /// Where it was last recorded.
  enum class Place : std::uint8_t { Stream, Graph, ForeignGraph } place = Place::Stream;
  std::weak_ptr<device::Recording> recording;
};

Event::Event(Device device) : state(std::make_shared<State>(device)) {}

void Event::record(const Stream &stream) const {
  State &own = State::of(*this);
  if (detail::errandOf(stream).dryRun)
    return;
  if (stream.device() != own.device)
    throw Error(Error::Kind::Value, "an event of " + own.device.str() + " can't be recorded on " +
                                        stream.device().str());
  device::CurrentDevice current(stream);
  auto recording = device::recordingOf(stream.device(), stream.handle());
  bool isCaptured = recording || current.backend().isCapturing(stream.handle());

  std::scoped_lock lock(own.mutex);
  if (own.marker) {
    own.marker->record(stream.handle());
  } else {
    std::unique_ptr<device::Marker> marker = current.backend().makeMarker();
    marker->record(stream.handle());
    own.marker = std::move(marker);
  }
  own.place = recording    ? State::Place::Graph
              : isCaptured ? State::Place::ForeignGraph
                           : State::Place::Stream;
  own.recording = recording;
}

void Event::precede(const Stream &stream) const {
  State &own = State::of(*this);
  if (detail::errandOf(stream).dryRun)
    return;
  if (stream.device().isCuda() != own.device.isCuda())
    throw Error(Error::Kind::Value, "an event of " + own.device.str() + " can't precede work on " +
                                        stream.device().str() + ": synchronize it instead");
  device::CurrentDevice current(stream);
  std::scoped_lock lock(own.mutex);
  if (!own.marker)
    return;
  auto ours = own.recording.lock(), theirs = device::recordingOf(stream.device(), stream.handle());
  if (own.place == State::Place::Graph && !(ours && device::isDivertedTo(*ours)))
    throw Error(Error::Kind::Value,
                "this event was recorded during a capture that has ended: record it again");
  if (theirs && theirs != ours)
    throw Error(Error::Kind::Value,
                "a stream that is being captured can wait only for events of that capture");
  // A stream that waits for captured work becomes a part of the capture.
  bool joins = ours && !theirs;
  if (joins && (device::isDefaultStream(stream.handle()) || stream.device() != own.device))
    throw Error(Error::Kind::Value, "an event of a capture can precede neither a default stream "
                                    "nor one of another device");
  own.marker->precede(stream.handle());
  if (joins)
    device::divert(stream.device(), stream.handle(), ours);
}

bool Event::isDone() const {
  device::Marker *marker = State::of(*this).markerForHost();
  if (!marker)
    return true;
  device::CurrentDevice current(state->device);
  return marker->isDone();
}

void Event::synchronize() const {
  if (device::Marker *marker = State::of(*this).markerForHost()) {
    device::CurrentDevice current(state->device);
    marker->wait();
  }
}

double Event::microsecondsSince(const Event &earlier) const {
  State &own = State::of(*this), &other = State::of(earlier);
  if (own.device != other.device)
    throw Error(Error::Kind::Value, "there is no time between an event of " + other.device.str() +
                                        " and one of " + own.device.str());
  device::Marker *end = own.markerForHost(), *start = other.markerForHost();
  if (!start || !end)
    throw Error(Error::Kind::Value, std::string(start ? "the later" : "the earlier") +
                                        " event has no time, as it hasn't been recorded");
  device::CurrentDevice current(own.device);
  start->wait();
  end->wait();
  return end->microsecondsSince(*start);
}

} // namespace nereid
