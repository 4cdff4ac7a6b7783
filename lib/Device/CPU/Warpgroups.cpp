// The life of a warpgroup's product. Each warp makes its own 16 rows at once, and keeps them back.

#include "Units.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace nereid::device::cpu {

/// Each word of a ticket is this, plus its product's number and its own place, as code may reorder
/// it.
static constexpr std::uint32_t kTicket = 0x7fa80000, kTicketNumbers = 1 << 7,
                               kTicketPlaces = 1 << 12;

void Units::redeem(std::size_t thread, std::span<std::byte> bytes, bool mustBeFinished) {
  std::vector<std::uint32_t> words(bytes.size() / 4);
  std::memcpy(words.data(), bytes.data(), bytes.size());
  std::uint32_t number = (words[0] - kTicket) / kTicketPlaces;
  auto kept = states[thread].sums.find(number);
  auto isOfIt = [&](std::uint32_t word) {
    return word - kTicket - number * kTicketPlaces < kept->second.size();
  };
  if (kept == states[thread].sums.end() || words[0] == words[1] ||
      !std::ranges::all_of(words, isOfIt))
    return;
  const Warp &warp = warps[thread / kWarpSize];
  if (mustBeFinished && (warp.started - 1 - number) % kTicketNumbers < warp.held.size())
    watch.note("a wait is missing: a sum is used while its product is under way");
  for (std::uint32_t &word : words)
    word = kept->second[word % kTicketPlaces];
  std::memcpy(bytes.data(), words.data(), bytes.size());
  states[thread].sums.erase(kept);
}

void Units::startProduct(std::size_t warp, const Mailboxes &lanes, const HostProduct &product,
                         std::uint64_t left, std::uint64_t right) {
  std::size_t first = warp * kWarpSize;
  auto sumOf = [&](std::size_t lane) {
    return std::span(lanes[lane] + product.leftBytes, std::size_t{4} * product.sums);
  };
  for (std::size_t lane = 0; lane < lanes.size(); ++lane)
    redeem(first + lane, sumOf(lane), /*mustBeFinished=*/false);

  std::uint64_t shared = sharedOf(first);
  std::vector<std::uint64_t> &held = warps[warp].held.emplace_back();
  multiplyInWarpgroup(lanes, warp % 4, product, left - shared, right - shared,
                      [&](std::uint64_t at) { return watch.hold(held.emplace_back(shared + at)); });

  std::uint32_t number = warps[warp].started++ % kTicketNumbers;
  std::vector<std::uint32_t> ticket(product.sums);
  std::iota(ticket.begin(), ticket.end(), kTicket + number * kTicketPlaces);
  for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
    std::span<std::byte> sum = sumOf(lane);
    std::memcpy((states[first + lane].sums[number] = ticket).data(), sum.data(), sum.size());
    std::memcpy(sum.data(), ticket.data(), sum.size());
  }
}

void Units::finishProducts(std::size_t warp, std::uint64_t latest) {
  for (auto &held = warps[warp].held; held.size() > latest; held.pop_front())
    for (std::uint64_t address : held.front())
      watch.release(address);
}

} // namespace nereid::device::cpu
