#ifndef NEREID_RUNTIME_SNAPSHOT_H
#define NEREID_RUNTIME_SNAPSHOT_H

#include "nereid/Buffer.h"

namespace nereid::runtime {

/// A copy of what the tuner's trials may overwrite. Destroying it puts that back, so a tuning
/// leaves no trace however it ends. All of this is in stream order.
class Snapshot {
public:
  /// Throws an `Error` of kind `Resources` if there is no room for the copy.
  Snapshot(const Stream &stream, std::vector<Extent> extents);
  Snapshot(const Snapshot &) = delete;
  Snapshot &operator=(const Snapshot &) = delete;
  ~Snapshot();

  void restore() const;

private:
  struct Part {
    void *original;
    Buffer copy;
  };

  Stream stream;
  std::vector<Part> parts;
};

} // namespace nereid::runtime

#endif // NEREID_RUNTIME_SNAPSHOT_H
