#include "Streams.h"

#include "nereid/Detail.h"
#include "nereid/Error.h"

#include <nanobind/stl/string.h>

#include <algorithm>

namespace nereid::python {
namespace {

constinit Imported defaultStream("nereid._frameworks", "default_stream");
constinit Imported currentStreams("nereid._frameworks", "current_streams");
constinit Imported followOwner("nereid._frameworks", "follow");

/// Reads a device's name and a handle.
Stream toStream(nb::handle place) {
  return Stream(Device::parse(nb::cast<std::string>(place[0])),
                reinterpret_cast<void *>(nb::cast<std::uintptr_t>(place[1])));
}

/// Pinned memory doesn't tell who copies to it, so this is for the streams of all frameworks.
void waitForGpu() {
  std::vector<Stream> streams;
  for (nb::handle place : currentStreams.get()())
    streams.push_back(toStream(place));
  if (std::ranges::any_of(streams, &Stream::isCapturing))
    throw Error(Error::Kind::Value,
                "a graph can't capture work on pinned tensors without a tensor on the GPU: it runs "
                "on the CPU, after waiting for the stream");
  Unlocked unlock;
  for (const Stream &stream : streams)
    stream.synchronize();
}

} // namespace

void Streams::choose(Claim claim, Stream stream, Owner owner) {
  chosen = stream;
  Owner former = std::exchange(leader, std::move(owner));
  if (std::exchange(strongest, claim) == Claim::Host)
    addGuest(std::move(former));
  std::erase_if(guests, [&](const Owner &guest) { return guest.framework == leader.framework; });
}

void Streams::addGuest(Owner owner) {
  if (owner.framework &&
      std::ranges::find(guests, owner.framework, &Owner::framework) == guests.end())
    guests.push_back(std::move(owner));
}

void Streams::addHostMemory(const void *data) {
  if (!hasPinnedMemory && !gpuStream())
    hasPinnedMemory = detail::isPinned(data);
}

const Stream *Streams::gpuStream() const {
  bool isFinal = isSettled || strongest == Claim::Gpu;
  return isFinal && chosen && chosen->device().isCuda() ? &*chosen : nullptr;
}

const Stream &Streams::settle() {
  isSettled = true;
  return chosen ? *chosen : chosen.emplace(toStream(defaultStream.get()()));
}

void Streams::acquire() {
  const Stream &stream = settle();
  wasAcquired = true;
  if (!stream.device().isCuda()) {
    if (hasPinnedMemory)
      waitForGpu();
    return;
  }
  if (guests.empty())
    return;
  nb::list ways;
  for (const Owner &guest : guests) {
    nb::object way = followOwner.get()(guest.tensor, stream.device().index(),
                                       reinterpret_cast<std::uintptr_t>(stream.handle()));
    if (!way.is_none())
      ways.append(way);
  }
  waysBack = std::move(ways);
}

void Streams::release() {
  if (nb::object ways = std::move(waysBack))
    for (nb::handle way : ways)
      way();
}

} // namespace nereid::python
