#include "nereid/Graph.h"

#include "nereid/Device/Backend.h"

namespace nereid {

struct Graph::State {
  Device device;
  std::shared_ptr<device::Recording> recording; ///< Null after a dry run.
};

static std::shared_ptr<device::Recording> beginCapture(const Stream &stream) {
  device::CurrentDevice current(stream);
  if (device::isDefaultStream(stream.handle()))
    throw Error(Error::Kind::Value,
                "a graph can't be captured from a default stream: make an OwnedStream");
  if (!current.backend().isCapturing(stream.handle())) {
    std::shared_ptr<device::Recording> recording = current.backend().beginCapture(stream.handle());
    if (device::divert(stream.device(), stream.handle(), recording))
      return recording;
    recording->abandon();
  }
  throw Error(Error::Kind::Value, "a graph is already being captured from this stream");
}

Graph Graph::capture(const Stream &stream, const std::function<void()> &work) {
  if (!work)
    throw Error(Error::Kind::Value, "a capture needs a function that makes its work");
  auto state = std::make_shared<State>(State{stream.device()});
  if (detail::errandOf(stream).dryRun) {
    work();
    return Graph(state);
  }
  state->recording = beginCapture(stream);
  try {
    work();
  } catch (...) {
    device::endDiversions(*state->recording);
    state->recording->abandon();
    throw;
  }
  device::endDiversions(*state->recording);
  state->recording->finish();
  return Graph(state);
}

void Graph::launch(const Stream &stream) const {
  if (!state)
    throw Error(Error::Kind::Value, "this graph has been moved from");
  if (detail::errandOf(stream).dryRun)
    return;
  if (stream.device() != state->device)
    throw Error(Error::Kind::Value, "a graph that was captured on " + state->device.str() +
                                        " can't be launched on " + stream.device().str());
  device::CurrentDevice current(stream);
  if (current.backend().isCapturing(stream.handle()))
    throw Error(Error::Kind::Value,
                "a graph can't be launched in a stream that is being captured: repeat its work");
  current.backend().raiseFaults(stream.handle());
  if (state->recording)
    state->recording->launch(stream.handle());
}

} // namespace nereid
