#include "Units.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace nereid::device::cpu {

std::uint64_t Units::call(const HostThread *thread, HostCall which, std::uint64_t a,
                          std::uint64_t b, std::uint64_t c, std::uint64_t d) noexcept {
  auto &units = *static_cast<Units *>(thread->units);
  if (!units.isUsed) {
    units.isUsed = true;
    units.states.resize(units.threads.size());
    units.warps.assign(units.threads.size() / kWarpSize, {});
    units.watch.reset(units.threads.size());
    auto count = static_cast<std::int64_t>(units.threads.size());
    units.ofCluster = {count, count};
  }
  return units.run(thread - units.threads.data(), which, a, b, c, d);
}

void Units::reset() {
  if (!isUsed)
    return;
  isUsed = false;
  if (std::ranges::any_of(warps, [](const Warp &warp) { return !warp.held.empty(); }) ||
      std::ranges::any_of(mbarriers, [](auto &some) { return !some.second.copies.empty(); }))
    watch.note("a wait is missing: a team ends while a product or a box is under way");
  if (std::ranges::any_of(meetings,
                          [](auto &some) { return some.second.missing != some.second.arrivals; }))
    watch.note("a team ends while a barrier still waits for some of it");
  mbarriers.clear();
  meetings.clear();
  for (Thread &state : states) {
    state.copies.clear();
    state.sums.clear();
  }
}

bool Units::isReleased(std::size_t thread) {
  Thread &state = states[thread];
  if (state.awaited->phase % 2 == state.parity)
    finishBoxes(*state.awaited);
  return state.awaited->phase % 2 != state.parity;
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
  Mbarrier &found = mbarriers[address];
  if (found.arrivals == 0)
    watch.note("an mbarrier is used before it is made");
  return found;
}

std::uint64_t Units::sharedOf(std::size_t thread) const {
  return reinterpret_cast<std::uintptr_t>(threads[thread].shared) +
         thread * threadBlocks / threads.size() * sharedBytes;
}

void Units::runInWarp(std::size_t warp, HostCall which, std::uint64_t a, std::uint64_t b,
                      std::uint64_t c) {
  Mailboxes lanes;
  for (std::size_t lane = 0; lane < lanes.size(); ++lane)
    lanes[lane] = states[warp * kWarpSize + lane].mailbox.data();
  if (which == HostCall::Multiply)
    multiplyFragments(lanes, static_cast<HostElement>(a), b, c);
  else if (which == HostCall::StartProduct)
    startProduct(warp, lanes, *std::bit_cast<const HostProduct *>(a), b, c);
  else if (which == HostCall::FinishProducts)
    finishProducts(warp, a);
  else if (which == HostCall::LoadMatrices)
    loadMatrices(lanes, a, b, c != 0, [&](std::uint64_t row) { return watch.read(row, 16); });
  else
    storeMatrices(lanes, a, b, c != 0,
                  [&](std::uint64_t row) { return watch.write(warp * kWarpSize, row, 16); });
}

std::uint64_t Units::run(std::size_t index, HostCall which, std::uint64_t a, std::uint64_t b,
                         std::uint64_t c, std::uint64_t d) {
  Thread &thread = states[index];
  switch (which) {
  case HostCall::Copy:
    if (d > c || (d > 0 && b % c != 0))
      watch.note("the source of a copy isn't aligned");
    startCopy(thread.copies, {a, c, thread.groups, b, d, {}});
    break;
  case HostCall::Commit:
    ++thread.groups;
    break;
  case HostCall::Await:
    finishCopies(index, a);
    break;
  case HostCall::CopyBox:
    startBox(index, a, *std::bit_cast<const TensorMap *>(b), mbarrierAt(c));
    if (std::uint64_t apart = sharedOf(index ^ threads.size() / 2) - sharedOf(index); d != 0)
      startBox(index, a + apart, *std::bit_cast<const TensorMap *>(b), mbarrierAt(c + apart));
    break;
  case HostCall::Touch:
    // A masked access goes to the thread's frame.
    if (a != reinterpret_cast<std::uintptr_t>(threads[index].frame))
      c != 0 ? watch.write(index, a, b) : watch.read(a, b);
    break;
  case HostCall::Publish:
    watch.publish(index);
    break;
  case HostCall::Mailbox:
    thread.mailbox.resize(std::max<std::size_t>(thread.mailbox.size(), a));
    return reinterpret_cast<std::uintptr_t>(thread.mailbox.data());
  case HostCall::LoadMatrices:
  case HostCall::StoreMatrices:
  case HostCall::Multiply:
  case HostCall::StartProduct:
  case HostCall::FinishProducts:
    // Lanes run in order, so the last finds the operands of all.
    if (index % kWarpSize == kWarpSize - 1)
      runInWarp(index / kWarpSize, which, a, b, c);
    break;
  case HostCall::Redeem:
    redeem(index, std::span(thread.mailbox).first(4 * a), /*mustBeFinished=*/true);
    break;
  case HostCall::MbarrierInit:
    if (mbarriers[a].arrivals != 0)
      watch.note("an mbarrier is made again before it has ended");
    mbarriers[a] = {static_cast<std::int64_t>(b), static_cast<std::int64_t>(b)};
    break;
  case HostCall::MbarrierEnd:
    if (!mbarrierAt(a).copies.empty())
      watch.note("a wait is missing: an mbarrier ends while a box is under way");
    mbarriers[a] = {};
    break;
  case HostCall::MbarrierArrive:
    mbarrierAt(a).advance(1, static_cast<std::int64_t>(b));
    break;
  case HostCall::Send:
    std::memcpy(watch.write(index, a, 4), &b, 4);
    mbarrierAt(c).advance(0, -4);
    break;
  case HostCall::MbarrierWait:
    std::tie(thread.awaited, thread.parity) = std::pair(&mbarrierAt(a), b);
    break;
  case HostCall::Meet: {
    auto count = static_cast<std::int64_t>(b);
    thread.awaited = &meetings.try_emplace({sharedOf(index), a}, count, count).first->second;
    thread.parity = thread.awaited->phase % 2;
    thread.awaited->advance(1, 0);
    break;
  }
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
