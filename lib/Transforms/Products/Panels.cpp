#include "Panels.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace nereid::ir {

/// The swizzle repeats after 8 rows, and a smaller tile couldn't start where it does.
static constexpr size_t kSwizzledRowBits = 3;

bool Panels::isSwizzled() const { return rows.size() >= kSwizzledRowBits && width() > 16; }

int Panels::width() const {
  return std::min(size << columns.size(),
                  rows.size() >= kSwizzledRowBits ? 128 : size * TensorMap::kLongestBox);
}

Offsets Panels::offsets(int indexBits) const {
  llvm::SmallSetVector<int, 20> order;
  order.insert_range(ArrayRef(columns).take_front(llvm::Log2_32(width() / size)));
  order.insert_range(rows);
  order.insert_range(columns);
  order.insert_range(llvm::seq(indexBits));
  Offsets all(indexBits);
  for (auto [place, bit] : llvm::enumerate(order))
    all[bit] = size << place ^ (isSwizzled() ? size << place >> 3 & (width() - 16) : 0);
  return all;
}

bool Panels::describe(ArrayRef<int> given) const {
  Offsets own = offsets(int(given.size()));
  return llvm::all_of(llvm::concat<const int>(columns, rows),
                      [&](int bit) { return own[bit] == given[bit]; });
}

TensorMap Panels::map() const {
  int height = 1 << rows.size();
  return {size,
          isSwizzled() ? width() : 0,
          {width() / size, std::min(height, TensorMap::kLongestBox)},
          {1 << columns.size(), height}};
}

uint64_t Panels::descriptor(bool transposed) const {
  uint64_t group = 8 * uint64_t(width()), panel = uint64_t(width()) << rows.size();
  // Without a swizzle, the two distances change places.
  uint64_t leading = !transposed ? 16 : isSwizzled() ? panel : group;
  uint64_t stride = transposed && !isSwizzled() ? panel : group;
  uint64_t mode = isSwizzled() ? 8 - llvm::Log2_32(width()) : 0;
  return leading / 16 << 16 | stride / 16 << 32 | mode << 62;
}

} // namespace nereid::ir
