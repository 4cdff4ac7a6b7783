// Where a GPU's kernels report faults, and to which stream each belongs.
//
//     work that is                  reports in the ledger of       which is read by
//     launched in a stream          that stream                    that stream
//     captured by a `Graph`         that graph                     the stream that runs it
//     captured by PyTorch or CUDA   all captures from that stream  it and the default stream

#ifndef NEREID_DEVICE_FAULTS_H
#define NEREID_DEVICE_FAULTS_H

#include "nereid/Error.h"
#include "nereid/Support/Artifact.h"

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <unordered_map>

namespace nereid::device {

/// The records are in host memory, so looking at them needs no call to the driver. It makes none
/// under its lock either, so a stream's host function may use it.
class FaultBoard {
public:
  static constexpr std::size_t kRecordBytes = 32;
  using Describe = Error (*)(const void *record);
  using Allocate = std::function<std::byte *(std::size_t bytes)>;
  using Sites = std::shared_ptr<const std::vector<FaultSite>>;
  /// Whether all work that may write to a ledger has ended. It never throws.
  using IsIdle = std::function<bool()>;
  /// Stands for a stream. The default stream's is null.
  using Key = const void *;

  /// One record for the operators, and one for each kernel that can fail.
  struct Ledger;
  /// The ledgers that one stream reads.
  struct Account;

  explicit FaultBoard(Allocate allocate) : allocate(std::move(allocate)) {}

  // These allocate and take an exclusive lock only when they first see their arguments.
  Ledger &ledgerOf(Key stream);
  Ledger &ledgerOfForeignCaptures(Key stream);
  std::shared_ptr<Account> accountOf(Key stream);
  FaultRecord *kernelRecord(Ledger &ledger, const Sites &sites);
  /// It has `kRecordBytes`. Once its first 32 bits aren't zero, `describe` makes the error.
  static void *operatorRecord(Ledger &ledger, Describe describe);

  /// A graph's, which no stream reads yet.
  std::shared_ptr<Ledger> makeLedger();
  /// Leaves what the graph has reported to its last reader, and what it will report to `reader`.
  /// None of its launches may be running.
  void assign(const std::shared_ptr<Ledger> &ledger, const std::shared_ptr<Account> &reader);
  /// Reuses a graph's ledger once it is idle. Its reader still gets what it has reported.
  void retire(std::shared_ptr<Ledger> ledger, IsIdle isIdle);
  /// Drops a stream's faults. Returns its own ledger, if any, which is to be retired.
  std::shared_ptr<Ledger> forget(Key stream);
  /// Drops them too, and keeps that ledger for a new stream with the same key.
  void reopen(Key stream);

  bool anyReported(Key stream) const;
  /// Clears one reported fault and returns its error.
  std::optional<Error> take(Key stream);
  /// The same, of any stream.
  std::optional<Error> takeAny();

  /// A clear record with an alarm of its own. It comes back once no kernel uses it.
  FaultRecord *borrow();
  void giveBack(void *record);

private:
  void *makeRecord();
  const std::shared_ptr<Account> &open(Key stream);
  /// The ledger in that place of the stream's account. If there is none yet, `choose` is offered a
  /// new one under the exclusive lock, and returns the one to keep.
  template <typename Choose>
  Ledger &ledgerIn(Key stream, std::shared_ptr<Ledger> Account::*place, Choose choose);
  void reuseIdle();

  Allocate allocate;
  std::atomic<bool> hasAccounts = false;
  mutable std::shared_mutex mutex;
  std::unordered_map<Key, std::shared_ptr<Account>> accounts;
  /// Nothing tells when others' graphs are gone, so these stay, one for each handle.
  std::unordered_map<Key, std::shared_ptr<Ledger>> foreign;

  std::mutex spareMutex; ///< For what follows. No other lock is taken under it.
  std::vector<void *> spare;
  std::vector<std::pair<std::shared_ptr<Ledger>, IsIdle>> retired;
};

/// Between these two calls, which nest, `Backend::raiseFaults` throws nothing on this thread.
void holdFaults();
void releaseFaults();
bool areFaultsHeld();

/// The error for a failed assertion or bounds check.
Error describeFault(const FaultRecord &record, const std::vector<FaultSite> &sites);

} // namespace nereid::device

#endif // NEREID_DEVICE_FAULTS_H
