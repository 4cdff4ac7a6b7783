#include "Tiles.h"

#include "Movement.h"
#include "nereid/Dialect/ThreadOps.h"

using namespace mlir;

namespace nereid::ir {

int Tile::offsetOf(unsigned index) const {
  int offset = 0;
  for (auto [bit, own] : llvm::enumerate(offsets))
    offset ^= index >> bit & 1 ? own : 0;
  return offset;
}

Tile Tile::at(unsigned index) const {
  Tile part = *this;
  part.fixed ^= offsetOf(index);
  return part;
}

Tile Tile::at(Value number, ArrayRef<int> bits) const {
  Tile part = *this;
  auto left = llvm::map_to_vector(bits, [&](int bit) { return bit == kNoBit ? 0 : offsets[bit]; });
  // Each round moves one bit of each offset into place, but never two to the same place.
  while (llvm::any_of(left, [](int offset) { return offset != 0; })) {
    BitMap places(left.size(), kNoBit);
    int taken = 0;
    for (auto [place, offset] : llvm::zip(places, left)) {
      if (int highest = int(llvm::bit_floor(unsigned(offset))); highest & ~taken) {
        place = int(llvm::Log2_32(highest));
        taken |= highest;
        offset ^= highest;
      }
    }
    Value moved = team.moveBits(number, places);
    part.varying = part.varying ? team.bitXor(part.varying, moved) : moved;
    part.varyingBits |= taken;
  }
  return part;
}

// Where a constant has no bit in common with what varies, XOR is a sum, and costs no instruction.
Value Tile::addresses(ArrayRef<int> threadBits, ArrayRef<int> across) const {
  Tile mine = at(team.thread(), threadBits);
  SmallVector<int64_t> flipped, added;
  for (unsigned number = 0; number < 1U << across.size(); ++number) {
    int offset = fixed ^ offsetOf(scatterBits(number, across));
    flipped.push_back(offset & mine.varyingBits);
    added.push_back(offset & ~mine.varyingBits);
  }
  Value own = team.bitXor(team.integers(team.getI32Type(), flipped),
                          mine.varying ? mine.varying : team.i32(0));
  return team.add(team.add(team.resize(own, 64), address), team.integers(team.getI64Type(), added));
}

static BitMap orderOf(const Moves &moves) {
  BitMap order = moves.within;
  order.append(moves.across);
  return order;
}

Value Tile::read(const BitMap &threadBits, const BitMap &registerBits) const {
  int size = elementBytes(element);
  Moves moves = planMoves(offsets, size, {threadBits, registerBits, /*mayUseMatrices=*/true});
  Value places = addresses(moves.addresses, moves.across), values;
  auto type = VectorType::get(int64_t(1) << registerBits.size(), team.getIntegerType(8 * size));
  if (moves.kind == Moves::Kind::Vectors) {
    values = load(team, Space::Shared, places, team.boolean(true), team.zero(type));
  } else {
    auto words = VectorType::get(type.getNumElements() * size / 4, team.getI32Type());
    values = team.regroup(
        ThreadLoadMatricesOp::create(team, words, places, moves.kind != Moves::Kind::Matrices),
        type.getElementType());
  }
  return fromStored(team, team.reorder(values, placesOf(registerBits, orderOf(moves))), element);
}

void Tile::write(const BitMap &threadBits, const BitMap &registerBits, Value values) const {
  unsigned copies = Layout{0, threadBits}.copyMask();
  Moves moves = planMoves(offsets, elementBytes(element),
                          {threadBits, registerBits, team.storesMatrices && copies == 0});
  Value places = addresses(moves.addresses, moves.across);
  values = team.reorder(toStored(team, values), placesOf(orderOf(moves), registerBits));
  if (moves.kind == Moves::Kind::Vectors)
    store(team, Space::Shared, places, values, team.isFirstAmong(copies));
  else
    ThreadStoreMatricesOp::create(team, places, team.regroup(values, team.getI32Type()),
                                  moves.kind != Moves::Kind::Matrices);
}

} // namespace nereid::ir
