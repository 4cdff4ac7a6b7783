#include "nereid/Device/Faults.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <utility>

namespace nereid::device {

static_assert(sizeof(FaultRecord) < FaultBoard::kRecordBytes);

static std::atomic_ref<std::uint32_t> flagOf(void *record) {
  return std::atomic_ref(*static_cast<std::uint32_t *>(record));
}

struct FaultBoard::Ledger {
  explicit Ledger(FaultBoard &board)
      : board(board), alarm(board.makeRecord()), operators(board.makeRecord()) {}
  Ledger(const Ledger &) = delete;
  Ledger &operator=(const Ledger &) = delete;
  ~Ledger() {
    board.giveBack(alarm);
    board.giveBack(operators);
    for (const auto &[sites, record] : kernels)
      board.giveBack(record);
  }

  bool anyReported() const { return flagOf(alarm) || flagOf(operators); }

  std::optional<Error> take() {
    if (flagOf(operators)) {
      Error error = describe.load()(operators);
      flagOf(operators) = 0;
      return error;
    }
    // A kernel that reports during the search sets the alarm again.
    if (!flagOf(alarm).exchange(0))
      return std::nullopt;
    auto isReported = [](const auto &kernel) { return flagOf(kernel.second) != 0; };
    auto found = std::ranges::find_if(kernels, isReported);
    if (found == kernels.end())
      return std::nullopt;
    Error error = describeFault(*found->second, *found->first);
    flagOf(found->second) = 0;
    if (std::ranges::any_of(kernels, isReported))
      flagOf(alarm) = 1;
    return error;
  }

  FaultBoard &board;
  void *alarm; ///< All its kernels set it, so that they cost a launch one read.
  void *operators;
  std::atomic<Describe> describe = nullptr;
  std::unordered_map<Sites, FaultRecord *> kernels;
  std::weak_ptr<Account> reader; ///< Of a graph's ledger.
};

struct FaultBoard::Account {
  void collect(Ledger &ledger) {
    while (std::optional<Error> error = ledger.take())
      collected.push_back(*error);
  }

  std::shared_ptr<Ledger> own, captured; ///< Each is null, or one of `ledgers`.
  std::vector<std::shared_ptr<Ledger>> ledgers;
  std::deque<Error> collected; ///< From ledgers that have gone on to another reader.
};

void *FaultBoard::makeRecord() {
  constexpr std::size_t kPageBytes = 4096;
  std::unique_lock lock(spareMutex);
  if (spare.empty()) {
    lock.unlock();
    std::byte *page = allocate(kPageBytes);
    lock.lock();
    for (std::size_t at = 0; at < kPageBytes; at += kRecordBytes)
      spare.push_back(page + at);
  }
  void *record = spare.back();
  spare.pop_back();
  return std::memset(record, 0, kRecordBytes);
}

FaultRecord *FaultBoard::borrow() {
  auto *record = static_cast<FaultRecord *>(makeRecord());
  return new (record) FaultRecord{.alarm = new (record + 1) std::uint32_t(0)};
}

void FaultBoard::giveBack(void *record) {
  std::scoped_lock lock(spareMutex);
  spare.push_back(record);
}

/// Needs the exclusive lock.
const std::shared_ptr<FaultBoard::Account> &FaultBoard::open(Key stream) {
  if (!accounts.contains(stream))
    accounts.emplace(stream, std::make_shared<Account>());
  hasAccounts = true;
  return accounts[stream];
}

std::shared_ptr<FaultBoard::Account> FaultBoard::accountOf(Key stream) {
  {
    std::shared_lock lock(mutex);
    if (auto found = accounts.find(stream); found != accounts.end())
      return found->second;
  }
  std::scoped_lock lock(mutex);
  return open(stream);
}

template <typename Choose>
FaultBoard::Ledger &FaultBoard::ledgerIn(Key stream, std::shared_ptr<Ledger> Account::*place,
                                         Choose choose) {
  {
    std::shared_lock lock(mutex);
    if (auto found = accounts.find(stream); found != accounts.end())
      if (Ledger *ledger = (*found->second.*place).get())
        return *ledger;
  }
  std::shared_ptr<Ledger> made = makeLedger();
  std::scoped_lock lock(mutex);
  Account &account = *open(stream);
  if (!(account.*place))
    account.*place = account.ledgers.emplace_back(choose(made));
  return *(account.*place);
}

FaultBoard::Ledger &FaultBoard::ledgerOf(Key stream) {
  return ledgerIn(stream, &Account::own, std::identity());
}

FaultBoard::Ledger &FaultBoard::ledgerOfForeignCaptures(Key stream) {
  return ledgerIn(stream, &Account::captured, [&](const std::shared_ptr<Ledger> &made) {
    Account &fallback = *open(nullptr);
    auto [entry, isNew] = foreign.try_emplace(stream, made);
    if (isNew)
      fallback.ledgers.push_back(made);
    else // It holds the faults of an earlier stream with this handle.
      fallback.collect(*entry->second);
    return entry->second;
  });
}

FaultRecord *FaultBoard::kernelRecord(Ledger &ledger, const Sites &sites) {
  {
    std::shared_lock lock(mutex);
    if (auto found = ledger.kernels.find(sites); found != ledger.kernels.end())
      return found->second;
  }
  auto *made = new (makeRecord()) FaultRecord{.alarm = static_cast<std::uint32_t *>(ledger.alarm)};
  std::scoped_lock lock(mutex);
  auto [entry, isNew] = ledger.kernels.try_emplace(sites, made);
  if (!isNew)
    giveBack(made);
  return entry->second;
}

void *FaultBoard::operatorRecord(Ledger &ledger, Describe describe) {
  ledger.describe.store(describe, std::memory_order_release);
  return ledger.operators;
}

std::shared_ptr<FaultBoard::Ledger> FaultBoard::makeLedger() {
  reuseIdle();
  return std::make_shared<Ledger>(*this);
}

void FaultBoard::assign(const std::shared_ptr<Ledger> &ledger,
                        const std::shared_ptr<Account> &reader) {
  std::scoped_lock lock(mutex);
  if (std::shared_ptr<Account> last = ledger->reader.lock()) {
    last->collect(*ledger);
    std::erase(last->ledgers, ledger);
  } else {
    Account().collect(*ledger); // Its stream is gone.
  }
  ledger->reader = reader;
  if (reader)
    reader->ledgers.push_back(ledger);
}

void FaultBoard::retire(std::shared_ptr<Ledger> ledger, IsIdle isIdle) {
  {
    std::scoped_lock lock(spareMutex);
    retired.emplace_back(std::move(ledger), std::move(isIdle));
  }
  reuseIdle();
}

void FaultBoard::reuseIdle() {
  std::unique_lock lock(spareMutex);
  auto waiting = std::exchange(retired, {});
  lock.unlock();
  for (auto &[ledger, isIdle] : waiting) {
    if (isIdle()) {
      assign(ledger, nullptr);
    } else {
      std::scoped_lock again(spareMutex);
      retired.emplace_back(std::move(ledger), std::move(isIdle));
    }
  }
}

std::shared_ptr<FaultBoard::Ledger> FaultBoard::forget(Key stream) {
  std::scoped_lock lock(mutex);
  auto entry = accounts.extract(stream);
  return entry ? entry.mapped()->own : nullptr;
}

void FaultBoard::reopen(Key stream) {
  if (std::shared_ptr<Ledger> ledger = forget(stream)) {
    std::scoped_lock lock(mutex);
    Account().collect(*ledger);
    Account &account = *open(stream);
    account.own = account.ledgers.emplace_back(ledger);
  }
}

bool FaultBoard::anyReported(Key stream) const {
  if (!hasAccounts)
    return false;
  std::shared_lock lock(mutex);
  auto found = accounts.find(stream);
  return found != accounts.end() &&
         (!found->second->collected.empty() ||
          std::ranges::any_of(found->second->ledgers, &Ledger::anyReported));
}

std::optional<Error> FaultBoard::take(Key stream) {
  std::scoped_lock lock(mutex);
  Account &account = *open(stream);
  if (!account.collected.empty()) {
    Error error = account.collected.front();
    account.collected.pop_front();
    return error;
  }
  for (const std::shared_ptr<Ledger> &ledger : account.ledgers)
    if (std::optional<Error> error = ledger->take())
      return error;
  return std::nullopt;
}

std::optional<Error> FaultBoard::takeAny() {
  std::vector<Key> streams;
  {
    std::shared_lock lock(mutex);
    for (const auto &[stream, account] : accounts)
      streams.push_back(stream);
  }
  for (Key stream : streams)
    if (std::optional<Error> error = take(stream))
      return error;
  return std::nullopt;
}

static thread_local int holds = 0;

void holdFaults() { ++holds; }
void releaseFaults() { --holds; }
bool areFaultsHeld() { return holds > 0; }

Error describeFault(const FaultRecord &record, const std::vector<FaultSite> &sites) {
  if (record.site == 0 || record.site > sites.size())
    return {Error::Kind::Internal, "a kernel reported a fault at an unknown site"};
  const FaultSite &site = sites[record.site - 1];
  std::string program = " in program (" + std::to_string(record.program[0]) + ", " +
                        std::to_string(record.program[1]) + ", " +
                        std::to_string(record.program[2]) + ")";
  // The source's line may follow the cause.
  std::string message = site.message;
  message.insert(std::min(message.find('\n'), message.size()), program);
  return {site.isBoundsCheck ? Error::Kind::Index : Error::Kind::Assertion, message};
}

} // namespace nereid::device
