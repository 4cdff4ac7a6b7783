#ifndef NEREID_GRAPH_H
#define NEREID_GRAPH_H

#include "nereid/Stream.h"

#include <memory>

namespace nereid {

/// Work that is recorded once and launched as a whole: a CUDA graph, or a list on the CPU. It keeps
/// the addresses and numbers that it was given. Copies share it. If it holds the memory of a
/// `Buffer`, dropping the last copy waits for its launches, and the `Allocator` must outlive it.
///
///     Graph step = Graph::capture(stream, [&] { decode(stream); });
///     step.launch(stream);
class NEREID_API Graph {
public:
  /// Records the launches, operators, copies and fills that `work` puts in `stream`, and runs none.
  /// That can't be a device's default stream: make an `OwnedStream`.
  static Graph capture(const Stream &stream, const std::function<void()> &work);

  /// In any stream of its device, to which the faults of this launch then belong.
  void launch(const Stream &stream) const;

private:
  struct State;
  explicit Graph(std::shared_ptr<State> state) : state(std::move(state)) {}

  std::shared_ptr<State> state;
};

} // namespace nereid

#endif // NEREID_GRAPH_H
