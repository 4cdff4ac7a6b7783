// The memory that a tuning's trials write to, in place of the caller's.
//
// Each tensor that the kernel may write has a stand-in, and so has any tensor that overlaps one. A
// small one is a copy. A large one is sparse memory, which costs the same whatever its size and
// holds arbitrary values. Those do for a kernel that only computes with them, but not for one that
// takes addresses or branches from them:
//
//     store(cache + load(slots + i), load(cache + j) + 1)      `cache` may be sparse
//     store(queue + atomic_add(queue, 1), item)                `queue` must be a copy

#ifndef NEREID_RUNTIME_TUNING_REHEARSAL_H
#define NEREID_RUNTIME_TUNING_REHEARSAL_H

#include "Candidates.h"
#include "nereid/Buffer.h"

namespace nereid::runtime {

/// All of it is in stream order.
class Rehearsal {
public:
  /// Throws an `Error` of kind `Resources` that says why, if trials can't be kept off the caller's
  /// memory. `isShown` allows for `show`.
  Rehearsal(llvm::ArrayRef<Candidate> candidates, const Venue &venue, bool isShown);

  /// Gives the copies the caller's values, or zeros where `reset_to_zero` says so. Returns the
  /// shifts for `KernelCall::run`.
  std::vector<std::optional<std::uintptr_t>> prepare(const KernelCall &call) const;
  /// Calls `inspect` while the caller's tensors hold what the last trial changed in their copies.
  void show(llvm::function_ref<void()> inspect) const;

private:
  /// Tensors that overlap.
  struct Region {
    Extent extent;
    std::string name;      ///< That of a written one.
    std::size_t grain = 0; ///< The size of their smallest element.
    bool isWritten = false, isRead = false, steers = false, isZeroed = false;
    std::uintptr_t shift = 0;
    Buffer copy, before; ///< The second is the caller's values, kept for `show`.
    std::shared_ptr<void> sparse;

    void *original() const { return std::bit_cast<void *>(extent.begin); }
    void *standIn() const { return std::bit_cast<void *>(extent.begin + shift); }
  };

  static std::vector<Region> findRegions(llvm::ArrayRef<Candidate> candidates);
  void swap(const Region &region, bool back) const;

  Stream stream;
  std::vector<Region> regions;
};

} // namespace nereid::runtime

#endif // NEREID_RUNTIME_TUNING_REHEARSAL_H
