#include "Tuning/Rehearsal.h"

#include "nereid/Device/Interrupts.h"
#include "nereid/Launch/BuiltinKernels.h"

#include "llvm/ADT/Sequence.h"

namespace nereid::runtime {

/// However little of them a launch touches, tensors are copied up to the first of these sizes in
/// all, and up to the second if nothing else will do.
static constexpr double kCheapCopies = 16 << 20, kNeededCopies = 256 << 20;
/// A stand-in's address is the original's, modulo this.
static constexpr std::size_t kAlignment = 4096;

[[noreturn]] static void refuse(const std::string &cause) {
  throw Error(Error::Kind::Resources, cause);
}

/// Whether a trial should zero an argument. The gaps of a strided tensor may hold another.
static bool isZeroed(const KernelCall &call, std::size_t index) {
  Extent extent = call.arguments()[index].extent();
  return call.rule(index).isResetToZero &&
         llvm::none_of(llvm::seq(call.arguments().size()), [&](std::size_t other) {
           Extent near = call.arguments()[other].extent();
           return !call.rule(other).isResetToZero && near.isKnown() && near.begin < extent.end &&
                  extent.begin < near.end;
         });
}

std::vector<Rehearsal::Region> Rehearsal::findRegions(llvm::ArrayRef<Candidate> candidates) {
  std::vector<Region> tensors;
  for (const Candidate &candidate : candidates) {
    if (!candidate.workload)
      continue;
    const KernelCall &call = *candidate.call;
    const compiler::Traits &traits = candidate.workload->traits;
    if (traits.hasUncheckedAccess)
      refuse("it has inline assembly that may access any memory");
    if (traits.writesUntraced)
      refuse("it writes through a pointer that comes from no argument");
    for (auto [index, argument] : llvm::enumerate(call.arguments())) {
      auto isIn = [&](const std::vector<int> &list) {
        return std::ranges::binary_search(list, static_cast<int>(index));
      };
      Extent extent = argument.extent();
      bool isWritten = call.rule(index).isResetToZero || isIn(traits.written);
      if (isWritten)
        call.requireWritable(index);
      if (isWritten && !extent.isKnown())
        refuse("it writes to '" + call.nameOf(index) + "', whose extent is unknown");
      if (extent.isKnown() && extent.bytes() > 0)
        tensors.push_back({extent, call.nameOf(index), sizeOf(argument.dtype()), isWritten,
                           isIn(traits.read), isIn(traits.steering), isZeroed(call, index)});
    }
  }

  // Only overlapping extents merge. Adjacent ones may be two allocations, and a copy takes one.
  std::ranges::sort(tensors, {}, [](const Region &tensor) { return tensor.extent.begin; });
  std::vector<Region> regions;
  for (Region &tensor : tensors) {
    if (regions.empty() || tensor.extent.begin >= regions.back().extent.end) {
      regions.push_back(std::move(tensor));
      continue;
    }
    Region &region = regions.back();
    region.extent.end = std::max(region.extent.end, tensor.extent.end);
    region.grain = std::min(region.grain, tensor.grain);
    if (!std::exchange(region.isWritten, region.isWritten || tensor.isWritten))
      region.name = tensor.name;
    region.isRead |= tensor.isRead;
    region.steers |= tensor.steers;
    region.isZeroed |= tensor.isZeroed;
  }
  std::erase_if(regions, [](const Region &region) { return !region.isWritten; });
  return regions;
}

Rehearsal::Rehearsal(llvm::ArrayRef<Candidate> candidates, const Venue &venue, bool isShown)
    : stream(venue.stream), regions(findRegions(candidates)) {
  double touched = 0, copied = 0;
  for (const Candidate &candidate : candidates)
    if (candidate.workload)
      touched = std::max(touched, static_cast<double>(candidate.workload->traits.touchedBytes) *
                                      static_cast<double>(candidate.call->programs()));
  // An arbitrary value could also be stored, and steer when it is read again.
  bool anySteers = llvm::any_of(regions, [](const Region &region) { return region.steers; });

  std::ranges::sort(regions, {}, [](const Region &region) { return region.extent.bytes(); });
  for (Region &region : regions) {
    std::size_t bytes = region.extent.bytes();
    double excess = copied + static_cast<double>(bytes) - 2 * touched;
    const char *need = isShown ? "a hook looks at each trial's results"
                       : anySteers && region.isRead
                           ? "it takes addresses or branches from memory that it writes"
                           : nullptr;
    if (!need && excess > kCheapCopies)
      region.sparse = venue.backend->allocateSparse(stream.handle(), bytes + kAlignment);
    if (!region.sparse) {
      if (excess > kNeededCopies)
        refuse(std::string(need ? need : "the device has no sparse memory to spare") + ", and '" +
               region.name + "' is too large to copy for the little that it touches");
      copied += static_cast<double>(bytes);
      region.copy = Buffer(stream, bytes + kAlignment);
      region.before = Buffer(stream, isShown ? bytes : 0);
    }
    void *memory = region.sparse ? region.sparse.get() : region.copy.data();
    region.shift = reinterpret_cast<std::uintptr_t>(memory) - region.extent.begin;
    region.shift += -region.shift % kAlignment;
  }
}

std::vector<std::optional<std::uintptr_t>> Rehearsal::prepare(const KernelCall &call) const {
  for (const Region &region : regions) {
    if (region.before.data()) {
      stream.copy(region.before.data(), region.original(), region.extent.bytes());
      stream.copy(region.standIn(), region.before.data(), region.extent.bytes());
    } else if (region.copy.data() && region.isRead) {
      stream.copy(region.standIn(), region.original(), region.extent.bytes());
    }
  }

  std::vector<std::optional<std::uintptr_t>> shifts;
  for (auto [index, argument] : llvm::enumerate(call.arguments())) {
    Extent extent = argument.extent();
    auto region = llvm::find_if(regions, [&](const Region &some) {
      return some.extent.begin <= extent.begin && extent.end <= some.extent.end;
    });
    if (extent.bytes() == 0) {
      shifts.emplace_back(0); // It stays, and any access to it is out of bounds.
    } else if (region == regions.end()) {
      shifts.emplace_back();
    } else {
      shifts.emplace_back(region->shift);
      if (region->copy.data() && isZeroed(call, index))
        stream.fill(std::bit_cast<void *>(extent.begin + region->shift), 0, extent.bytes());
    }
  }
  return shifts;
}

void Rehearsal::swap(const Region &region, bool back) const {
  constexpr std::size_t kBlock = 1024;
  static const Kernel kernel = builtinKernel("rehearsal.py", "swap");
  auto dtype = static_cast<DType>(static_cast<int>(DType::U8) + std::countr_zero(region.grain));
  auto view = [&](void *data) {
    auto address = reinterpret_cast<std::uintptr_t>(data);
    return Pointer{data, dtype, {address, address + region.extent.bytes()}};
  };
  std::size_t count = region.extent.bytes() / region.grain;
  kernel.launch(stream, {llvm::divideCeil(count, kBlock)}, view(region.original()),
                view(region.before.data()), view(region.standIn()), count, back, region.isZeroed,
                kBlock);
}

void Rehearsal::show(llvm::function_ref<void()> inspect) const {
  // If either way were cut short, a part of the trial would stay.
  auto move = [&](bool back) {
    device::Undisturbed undisturbed;
    for (const Region &region : regions)
      if (region.before.data())
        swap(region, back);
  };
  move(/*back=*/false);
  try {
    inspect();
  } catch (...) {
    move(/*back=*/true);
    throw;
  }
  move(/*back=*/true);
}

} // namespace nereid::runtime
