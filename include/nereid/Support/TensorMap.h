// What the copy engine, TMA, must be told before a launch.
//
// A map describes no tensor, but a window that a kernel can put anywhere. Its first two axes are a
// tile's columns and rows. The other two step by 2^4 and 2^34 bytes from an anchor, so their
// coordinates spell any address. To read only 40 of a tile's 64 rows, a kernel moves that address
// 24 rows back and starts at row 24: the rest is past the extent, and so zero. A launch therefore
// need know neither the pointer nor the mask, but only the distance between rows.

#ifndef NEREID_SUPPORT_TENSORMAP_H
#define NEREID_SUPPORT_TENSORMAP_H

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace nereid {

/// An integer that follows from a launch's parameters, in postfix order.
struct Formula {
  enum class Kind : std::uint8_t {
    Number,    ///< `operand` itself.
    Parameter, ///< The slot of that number.
    Narrow,    ///< So many low bits, with their sign.
    ShiftRight,
    Add,
    Multiply,
  };
  struct Step {
    Kind kind = Kind::Number;
    std::int64_t operand = 0;

    bool operator==(const Step &) const = default;
  };

  static Formula number(std::int64_t value) { return {{{Kind::Number, value}}}; }
  /// This, and then a step that takes one value or two.
  Formula then(Kind kind, std::int64_t operand) const;
  Formula then(Kind kind, const Formula &other) const;

  std::int64_t evaluate(std::span<const std::uint64_t> slots) const;

  bool operator==(const Formula &) const = default;

  std::vector<Step> steps;
};

/// Columns come first in each pair.
struct TensorMap {
  static constexpr int kLowShift = 4, kHighShift = 34; ///< Of the axes that spell an address,
  static constexpr int kAddressExtent = 1 << 30;       ///< and the extent of each.
  /// The anchor is a variable of the kernel's module. Address 0 won't do: for some elements outside
  /// the extents, the engine touches the map's base.
  static constexpr const char *kAnchor = "nereid_anchor";
  static constexpr int kAnchorBytes = 256;
  static constexpr int kLongestBox = 256;

  int elementBytes = 0;
  int swizzleBytes = 0;     ///< The width of a box, or 0 if its rows aren't swizzled.
  std::array<int, 2> box{}; ///< The elements that one instruction copies.
  std::array<int, 2> extent{};
  std::int64_t stride = 0; ///< The bytes from one row to the next.

  /// Whether the engine can take this stride.
  bool isEncodable() const { return stride >= 0 && stride >> 40 == 0 && stride % 16 == 0; }

  bool operator==(const TensorMap &) const = default;
};

/// How a launch makes a map.
struct MapRecipe {
  TensorMap whole; ///< Its extents are the tile's sizes.
  Formula stride;
  /// Where a mask may cut both ends of an axis, the length between the cuts. It limits the extent.
  std::array<Formula, 2> lengths;

  TensorMap make(std::span<const std::uint64_t> slots) const;

  bool operator==(const MapRecipe &) const = default;
};

} // namespace nereid

#endif // NEREID_SUPPORT_TENSORMAP_H
