// Writes kernel packs, which `Module::fromPack` loads where there is no compiler.
//
//     PackWriter writer;
//     Stream hopper = writer.streamFor("sm_90");
//     kernel.launch(hopper, {rows}, Argument::anyPointer(DType::F32), 4096);
//     writer.save("service.pack");

#ifndef NEREID_PACK_H
#define NEREID_PACK_H

#include "nereid/Stream.h"

#include <memory>

namespace nereid {

/// Collects the launches and operators that go through its streams, which it must outlive. Beside
/// each variant it compiles more general ones, for other sizes and alignments. Copies share their
/// state, and any thread may use them.
class NEREID_API PackWriter {
public:
  PackWriter();

  /// The same stream. What runs there is also collected, with its tuning and its cubin.
  Stream recording(const Stream &stream) const;
  /// A stream that compiles for a target such as "sm_90" or "x86-64-v3", and needs no GPU. Nothing
  /// runs there, and no memory is touched: its `Buffer`s are only addresses.
  Stream streamFor(std::string_view target) const;
  /// Adds a pack, or all that `NEREID_RECORD` has left in a folder.
  void add(const std::string &path) const;

  /// The file is replaced only once the new one is complete.
  void save(const std::string &path) const;

private:
  std::shared_ptr<detail::Collection> collection;
};

} // namespace nereid

#endif // NEREID_PACK_H
