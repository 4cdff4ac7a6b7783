#include "Movement.h"
#include "Tiles.h"
#include "nereid/Dialect/ThreadOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace nereid::ir {

static unsigned widthOf(Value value) { return getElementTypeOrSelf(value).getIntOrFloatBitWidth(); }

Value toWords(ThreadBuilder &b, const Values &vectors) {
  Values planes;
  for (Value vector : vectors) {
    Value bits = b.asInteger(vector);
    planes.push_back(b.resize(bits, 32));
    if (widthOf(vector) == 64)
      planes.push_back(b.resize(b.shift(bits, -32), 32));
  }
  return b.concatenate(planes);
}

Values fromWords(ThreadBuilder &b, Value words, const Values &like) {
  int64_t planes = llvm::count_if(like, [](Value v) { return widthOf(v) == 64; });
  int64_t length = lengthOf(words) / (planes + int64_t(like.size())), plane = 0;
  return llvm::map_to_vector<2>(like, [&](Value model) {
    auto next = [&] { return b.resize(b.slice(words, length * plane++, length), widthOf(model)); };
    Value bits = next();
    if (widthOf(model) == 64)
      bits = b.bitOr(bits, b.shift(next(), 32));
    return b.reinterpret(bits, getElementTypeOrSelf(model));
  });
}

Type storedType(Type type) {
  return elementBytes(type) == 1 ? like(type, IntegerType::get(type.getContext(), 8)) : type;
}

Value toStored(ThreadBuilder &b, Value values) {
  return widthOf(values) <= 8 ? b.resize(b.asInteger(values), 8) : values;
}

Value fromStored(ThreadBuilder &b, Value stored, Type element) {
  return element.isInteger(1) ? b.compare(CmpIPredicate::ne, stored, 0)
                              : b.reinterpret(stored, element);
}

Value addressesOf(ThreadBuilder &b, Value base, Value indices, int size) {
  return b.add(b.resize(b.mul(indices, size), 64), base);
}

std::pair<Space, Value> inPeers(Team &team, Value addresses, Value ranks) {
  if (!team.mapping.isCluster())
    return {Space::Shared, addresses};
  return {Space::Cluster,
          ThreadPeerOp::create(team, addresses, team.spread(ranks, lengthOf(addresses)))};
}

Value load(ThreadBuilder &b, Space space, Value addresses, Value mask, Value other) {
  return ThreadLoadOp::create(b, space, addresses, b.spread(mask, lengthOf(addresses)), other);
}

void store(ThreadBuilder &b, Space space, Value addresses, Value values, Value mask) {
  ThreadStoreOp::create(b, space, addresses, values, b.spread(mask, lengthOf(addresses)));
}

Value fetch(Team &team, Value block, const Layout &layout, Value indices, bool isLocal) {
  // Each thread block lays out the elements that it holds, so an index is a rank and a slot.
  BitMap slotOfBit(layout.indexBits, kNoBit), rankOfBit(layout.indexBits, kNoBit);
  int slotBits = 0;
  for (int bit = 0; bit < layout.indexBits; ++bit) {
    if (int thread = layout.threadBitOf(bit); thread >= team.threadBlockBits)
      rankOfBit[bit] = thread - team.threadBlockBits;
    else
      slotOfBit[bit] = slotBits++;
  }
  isLocal |= slotBits == layout.indexBits;

  Value stored = toStored(team, block);
  int size = elementBytes(stored.getType());
  int windowBits = std::min(slotBits, int(llvm::Log2_32(team.scratchBudget() / size)));
  Value written = team.moveBits(team.indices(layout), slotOfBit);
  Value wanted = team.moveBits(indices, slotOfBit);
  unsigned copies = layout.copyMask() & ((1U << team.threadBlockBits) - 1);

  // A block too large for the scratch memory passes through it one window at a time.
  auto moveWindow = [&](Value window, Value before) {
    Value scratch = team.allocate(int64_t(size) << windowBits);
    auto addresses = [&](Value slots) {
      // Folding the row into the column spreads strided accesses over the banks.
      slots = team.bitAnd(slots, (1 << windowBits) - 1);
      slots = team.bitXor(slots, team.bitAnd(team.shift(slots, -5), 31));
      return addressesOf(team, scratch, slots, size);
    };
    auto isInWindow = [&](Value slots) {
      return !window ? team.boolean(true)
                     : team.compare(CmpIPredicate::eq,
                                    team.sub(team.shift(slots, -windowBits), window), 0);
    };
    store(team, Space::Shared, addresses(written), stored,
          team.bitAnd(isInWindow(written), team.isFirstAmong(copies)));
    team.barrier(!isLocal);
    if (isLocal)
      return load(team, Space::Shared, addresses(wanted), isInWindow(wanted), before);
    auto [space, remote] = inPeers(team, addresses(wanted), team.moveBits(indices, rankOfBit));
    Value after = load(team, space, remote, isInWindow(wanted), before);
    // A thread block must neither reuse its memory nor exit while others read it.
    team.barrier();
    return after;
  };

  Value result = team.zero(like(indices.getType(), getElementTypeOrSelf(stored)));
  if (windowBits == slotBits) {
    result = moveWindow(nullptr, result);
  } else {
    auto loop = scf::ForOp::create(team, team.i32(0), team.i32(1 << (slotBits - windowBits)),
                                   team.i32(1), result);
    OpBuilder::InsertionGuard guard(team);
    team.setInsertionPointToStart(loop.getBody());
    scf::YieldOp::create(team, moveWindow(loop.getInductionVar(), loop.getRegionIterArg(0)));
    result = loop.getResult(0);
  }
  return fromStored(team, result, getElementTypeOrSelf(block));
}

/// Converts within a thread block, through a swizzled tile. Fails if that would be too large even
/// for the smallest part of the block that stays in the same registers.
static Value convertThroughTile(Team &team, Value block, const Layout &from, const Layout &to) {
  Type element = getElementTypeOrSelf(block);
  int size = elementBytes(element);
  Traffic writes{from.threadBits, from.registerBits(), team.storesMatrices && !from.copyMask()},
      reads{to.threadBits, to.registerBits(), true};
  BitMap bits = llvm::to_vector<20>(llvm::seq(from.indexBits)), rounds;
  // Warps that keep their own elements need no barrier, and so lose nothing by small rounds.
  bool isInWarps = team.mapping.threads > kWarpSize && !from.copyMask() &&
                   llvm::equal(llvm::drop_begin(from.threadBits, team.laneBits),
                               llvm::drop_begin(to.threadBits, team.laneBits));
  int enough =
      isInWarps ? std::min(team.scratchBudget(), 64 * team.mapping.threads) : team.scratchBudget();
  for (int bit = from.indexBits - 1; bit >= 0 && int64_t(size) << bits.size() > enough; --bit) {
    if (from.threadBitOf(bit) == kNoBit && to.threadBitOf(bit) == kNoBit) {
      rounds.push_back(bit);
      for (BitMap *kept : {&bits, &writes.registerBits, &reads.registerBits})
        llvm::erase(*kept, bit);
    }
  }
  if (int64_t(size) << bits.size() > team.scratchBudget())
    return {};
  auto inRounds = [&](BitMap order) {
    order.append(rounds);
    return order;
  };

  Offsets offsets = chooseOffsets(bits, size, {writes, reads});
  block = team.reorder(block, placesOf(inRounds(writes.registerBits), from.registerBits()));
  int64_t each = lengthOf(block) >> rounds.size();
  SmallVector<Value> parts;
  Value scratch;
  for (int64_t first = 0; first < lengthOf(block); first += each) {
    if (scratch && isInWarps)
      team.meetWarp();
    else
      scratch = team.allocate(int64_t(size) << bits.size());
    Tile tile(team, scratch, offsets, element);
    tile.write(writes.threadBits, writes.registerBits, team.slice(block, first, each));
    isInWarps ? team.meetWarp() : team.barrier();
    parts.push_back(tile.read(reads.threadBits, reads.registerBits));
  }
  return team.reorder(team.concatenate(parts),
                      placesOf(to.registerBits(), inRounds(reads.registerBits)));
}

Value convert(Team &team, Value block, const Layout &from, const Layout &to) {
  if (!team.mapping.isCluster())
    if (Value converted = convertThroughTile(team, block, from, to))
      return converted;
  bool isLocal = true;
  for (int thread = team.threadBlockBits; thread < team.bits; ++thread)
    isLocal &=
        from.threadBits[thread] == kNoBit || from.threadBits[thread] == to.threadBits[thread];
  return fetch(team, block, from, team.indices(to), isLocal);
}

Layout withoutBit(const Layout &layout, int bit) {
  auto rest = llvm::to_vector(llvm::seq(layout.indexBits));
  rest.erase(rest.begin() + bit);
  return layout.select(rest);
}

std::pair<Distributed, Distributed> splitAt(Team &team, const Distributed &blocks, int bit,
                                            bool ordered) {
  const Layout &layout = blocks.layout;
  Distributed low{{}, withoutBit(layout, bit)}, high = low;
  int thread = layout.threadBitOf(bit);
  if (thread == kNoBit) {
    int64_t step = layout.registerOf(1 << bit), half = low.layout.registers();
    for (Value value : blocks.values) {
      low.values.push_back(team.pick(value, half, [&](int64_t r) { return r + r / step * step; }));
      high.values.push_back(
          team.pick(value, half, [&](int64_t r) { return r + r / step * step + step; }));
    }
    return {low, high};
  }

  low.values = blocks.values;
  if (thread < team.laneBits) {
    high.values = fromWords(team, team.shuffle(toWords(team, low.values), 1 << thread), low.values);
  } else {
    Value partners = team.bitXor(team.indices(layout), 1 << bit);
    for (Value value : blocks.values)
      high.values.push_back(fetch(team, value, layout, partners, thread < team.threadBlockBits));
  }
  if (ordered) {
    Value isLow = team.isFirstAmong(1 << thread);
    for (auto [mine, theirs] : llvm::zip(low.values, high.values))
      std::tie(mine, theirs) =
          std::pair(team.select(isLow, mine, theirs), team.select(isLow, theirs, mine));
  }
  return {low, high};
}

Distributed trade(Team &team, const Distributed &blocks, int laneBit, int registerBit) {
  int thread = blocks.layout.threadBitOf(laneBit);
  auto [low, high] = splitAt(team, blocks, registerBit);
  Value isLow = team.isFirstAmong(1 << thread);
  Values sent;
  for (auto [first, second] : llvm::zip(low.values, high.values))
    sent.push_back(team.select(isLow, second, first));
  Values got = fromWords(team, team.shuffle(toWords(team, sent), 1 << thread), sent);
  for (auto [first, second, other] : llvm::zip(low.values, high.values, got))
    std::tie(first, second) =
        std::pair(team.select(isLow, first, other), team.select(isLow, other, second));
  Layout layout = blocks.layout;
  layout.threadBits[thread] = registerBit;
  return joinAt(team, low.values, high.values, layout, laneBit);
}

Distributed joinAt(Team &team, const Values &low, const Values &high, const Layout &layout,
                   int bit) {
  Distributed joined{{}, layout};
  int thread = layout.threadBitOf(bit);
  int64_t step = layout.registerOf(1 << bit), count = layout.registers();
  for (auto [first, second] : llvm::zip(low, high))
    joined.values.push_back(
        thread != kNoBit ? team.select(team.isFirstAmong(1 << thread), first, second)
                         : team.pick(first, second, count, [&](int64_t r) {
                             return r / (2 * step) * step + r % step + (r & step ? count / 2 : 0);
                           }));
  return joined;
}

} // namespace nereid::ir
