#include "Units.h"

#include "MatrixUnit.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace nereid::device::cpu {

static constexpr std::uint64_t kWordBytes = 4;

std::uint64_t Units::call(const HostThread *thread, HostCall which, std::uint64_t a,
                          std::uint64_t b, std::uint64_t c, std::uint64_t d) noexcept {
  auto &units = *static_cast<Units *>(thread->units);
  if (!units.isUsed) {
    units.isUsed = true;
    units.states.resize(units.threads.size());
    units.inFlight.assign(units.shared.size() / kWordBytes, false);
    auto count = static_cast<std::int64_t>(units.threads.size());
    units.ofCluster = {count, count};
  }
  return units.run(thread - units.threads.data(), which, a, b, c, d);
}

void Units::reset() {
  if (!isUsed)
    return;
  isUsed = false;
  mbarriers.clear();
  for (Thread &state : states)
    state.copies.clear();
}

bool Units::isReleased(std::size_t thread) const {
  return states[thread].awaited->phase % 2 != states[thread].parity;
}

void Units::Mbarrier::advance(std::int64_t arrived, std::int64_t expected) {
  missing -= arrived;
  bytes += expected;
  if (missing == 0 && bytes == 0) {
    missing = arrivals;
    ++phase;
  }
}

Units::Mbarrier &Units::mbarrierAt(std::uint64_t address) {
  auto [found, isNew] = mbarriers.try_emplace(address);
  if (isNew)
    note("an mbarrier is used before it is made");
  return found->second;
}

std::byte *Units::reach(std::uint64_t address, std::uint64_t bytes) {
  std::uint64_t offset = address - reinterpret_cast<std::uintptr_t>(shared.data());
  if (offset >= shared.size() || offset % bytes != 0) {
    note("an address in shared memory is out of bounds, or isn't aligned");
    return nowhere.data();
  }
  for (std::uint64_t at = offset; at < offset + bytes; at += kWordBytes)
    if (inFlight[at / kWordBytes])
      note("a wait is missing: shared memory is touched while a copy to it is under way");
  return &shared[offset];
}

void Units::markInFlight(const Copy &copy, bool isInFlight) {
  std::uint64_t offset = copy.target - reinterpret_cast<std::uintptr_t>(shared.data());
  for (std::uint64_t at = offset; at < offset + copy.bytes; at += kWordBytes)
    inFlight[at / kWordBytes] = isInFlight;
}

void Units::Copy::fetch() {
  if (unread > 0)
    std::memcpy(data.data(), std::bit_cast<const void *>(source), unread);
  unread = 0;
}

void Units::startCopy(Thread &thread, std::uint64_t target, std::uint64_t source,
                      std::uint64_t bytes, std::uint64_t read) {
  reach(target, bytes);
  if (read > bytes || (read > 0 && source % bytes != 0))
    note("the source of a copy isn't aligned");
  if (mistake)
    return;
  Copy &copy = thread.copies.emplace_back(Copy{target, bytes, thread.groups, source, read, {}});
  if (target / bytes % 2 == 0)
    copy.fetch();
  markInFlight(copy, true);
}

void Units::finishCopies(Thread &thread, std::uint64_t latest) {
  std::erase_if(thread.copies, [&](Copy copy) {
    if (copy.group + latest >= thread.groups)
      return false;
    copy.fetch();
    std::memcpy(std::bit_cast<void *>(copy.target), copy.data.data(), copy.bytes);
    markInFlight(copy, false);
    return true;
  });
}

std::uint64_t Units::run(std::size_t index, HostCall which, std::uint64_t a, std::uint64_t b,
                         std::uint64_t c, std::uint64_t d) {
  Thread &thread = states[index];
  switch (which) {
  case HostCall::Copy:
    startCopy(thread, a, b, c, d);
    break;
  case HostCall::Commit:
    ++thread.groups;
    break;
  case HostCall::Await:
    finishCopies(thread, a);
    break;
  case HostCall::Touch:
    // A masked access goes to the thread's frame.
    if (a != reinterpret_cast<std::uintptr_t>(threads[index].frame))
      reach(a, b);
    break;
  case HostCall::Mailbox:
    thread.mailbox.resize(std::max<std::size_t>(thread.mailbox.size(), a));
    return reinterpret_cast<std::uintptr_t>(thread.mailbox.data());
  case HostCall::LoadMatrices:
  case HostCall::Multiply:
    // Lanes run in order, so the last finds the operands of all.
    if (index % kWarpSize == kWarpSize - 1) {
      Mailboxes lanes;
      for (std::size_t lane = 0; lane < lanes.size(); ++lane)
        lanes[lane] = states[index + 1 - kWarpSize + lane].mailbox.data();
      if (which == HostCall::Multiply)
        multiplyFragments(lanes, static_cast<HostElement>(a), b, c);
      else
        loadMatrices(lanes, a, b, c != 0, [&](std::uint64_t row) { return reach(row, 16); });
    }
    break;
  case HostCall::MbarrierInit:
    mbarriers[a] = {static_cast<std::int64_t>(b), static_cast<std::int64_t>(b)};
    break;
  case HostCall::MbarrierArrive:
    mbarrierAt(a).advance(1, static_cast<std::int64_t>(b));
    break;
  case HostCall::Send:
    std::memcpy(reach(a, kWordBytes), &b, kWordBytes);
    mbarrierAt(c).advance(0, -static_cast<std::int64_t>(kWordBytes));
    break;
  case HostCall::MbarrierWait:
    std::tie(thread.awaited, thread.parity) = std::pair(&mbarrierAt(a), b);
    break;
  case HostCall::ClusterArrive:
    thread.parity = ofCluster.phase % 2;
    ofCluster.advance(1, 0);
    break;
  case HostCall::ClusterWait:
    thread.awaited = &ofCluster;
    break;
  }
  return 0;
}

} // namespace nereid::device::cpu
