#ifndef NEREID_PYTHON_STREAMS_H
#define NEREID_PYTHON_STREAMS_H

#include "Bindings.h"
#include "nereid/Stream.h"
#include "nereid/Tensor.h"

#include <optional>
#include <vector>

namespace nereid::python {

/// A tensor, and the framework whose current stream may have work on it.
struct Owner {
  const void *framework = nullptr; ///< Only compared. Null if its streams are out of our reach.
  nb::object tensor;
};

/// Chooses the stream of one call from its tensors, and orders the call with the other streams that
/// may use them.
///
///     streams.add(...);  // for each tensor
///     Stream stream = streams.settle();
///     streams.acquire();
///     kernel.launch(stream, ...);
///     streams.release();
///
/// The first tensor on a GPU chooses, or else the first on the host. An empty one chooses only if
/// all are empty. Tensors of one framework, or in pageable memory, run no Python code here.
class Streams {
public:
  /// `data` is null for an empty tensor. `currentStream()` gives the handle of its framework's
  /// stream, and is called only if that is chosen.
  template <typename CurrentStream>
  void add(Device device, const void *data, const void *framework, nb::handle tensor,
           CurrentStream currentStream) {
    Claim claim = !data ? Claim::Empty : device.isCuda() ? Claim::Gpu : Claim::Host;
    if (claim > strongest && !isSettled)
      choose(claim, Stream(device, device.isCuda() ? currentStream() : nullptr),
             {framework, nb::borrow(tensor)});
    else if (data && framework != leader.framework)
      addGuest({framework, nb::borrow(tensor)});
    if (claim == Claim::Host)
      addHostMemory(data);
  }
  /// For memory that may be on the host, and chooses nothing.
  void addHostMemory(const void *data);

  /// The stream, if it is on a GPU and no further tensor can change it.
  const Stream *gpuStream() const;
  /// Ends the choice, though tensors may still be added. If there was none, it takes the current
  /// stream of the preferred device.
  const Stream &settle();

  /// Makes the stream's next work follow what the frameworks' streams have so far. The CPU can't
  /// queue, so for pinned memory this waits, without Python's lock.
  void acquire();
  /// The same, for tensors or work that have come since. It does nothing before an `acquire`.
  void reacquire() {
    if (wasAcquired)
      acquire();
  }
  /// Makes the next work of the streams that were acquired follow what this one has so far.
  void release();

private:
  enum class Claim { None, Empty, Host, Gpu };

  void choose(Claim claim, Stream stream, Owner owner);
  void addGuest(Owner owner);

  std::optional<Stream> chosen;
  Claim strongest = Claim::None;
  bool isSettled = false, wasAcquired = false, hasPinnedMemory = false;
  Owner leader;              ///< Whose stream is chosen.
  std::vector<Owner> guests; ///< One for each other framework.
  nb::object waysBack;       ///< What `release` must call, as a list.
};

} // namespace nereid::python

#endif // NEREID_PYTHON_STREAMS_H
