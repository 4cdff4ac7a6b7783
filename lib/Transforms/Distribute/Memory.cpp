// Loads, stores and atomics.

#include "Cold.h"
#include "Distributor.h"
#include "Layout/Coalescing.h"
#include "nereid/Analysis/Trend.h"
#include "nereid/Dialect/ThreadOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace nereid::ir {

/// A thread's part of an access, cut into the pieces that single instructions move.
struct Distributor::Pieces {
  ThreadBuilder &b;
  BitMap order;    ///< The register bits, those within a piece first.
  int64_t width;   ///< Elements in a piece.
  Value addresses; ///< Of each piece.
  Value whole;     ///< Whether all of a piece is on.
  int size;
  /// If the mask may change within a piece: the elements that are on in pieces that aren't whole.
  Value leftovers;
  Value isRagged; ///< Whether there are any.

  Value toPieceOrder(Value registers) const {
    return b.pick(registers, lengthOf(registers), [&](int64_t i) { return scatterBits(i, order); });
  }
  Value toRegisterOrder(Value values) const {
    return b.pick(values, lengthOf(values), [&](int64_t reg) { return gatherBits(reg, order); });
  }
  Value forEachElement(Value perPiece) const {
    return b.pick(perPiece, lengthOf(perPiece) * width, [&](int64_t i) { return i / width; });
  }

  /// Makes the access: wide where whole pieces are on, and then, in the rare thread that holds the
  /// end of a row, element by element. `access` gets addresses, a mask and the result so far.
  Value make(Value initial, function_ref<Value(Value, Value, Value)> access) const {
    Value result = access(addresses, whole, initial);
    if (!leftovers)
      return result;
    // Narrow values cross the branch packed: unpacking them would wait for the load.
    bool packs = result && size < 4 && width * size >= 4;
    auto packed = [&](Value values) { return packs ? b.regroup(values, b.getI32Type()) : values; };
    Value carried = packed(result);
    auto branch = scf::IfOp::create(b, result ? TypeRange(ValueRange(carried)) : TypeRange(),
                                    isRagged, /*withElseRegion=*/bool(result));
    branch->setAttr(kColdAttr, b.getUnitAttr());
    b.setInsertionPointToStart(branch.thenBlock());
    auto steps = llvm::map_to_vector(llvm::seq(lengthOf(leftovers)),
                                     [&](int64_t i) { return i % width * size; });
    Value each = b.add(forEachElement(addresses), b.integers(b.getI64Type(), steps));
    Value completed = access(each, leftovers, result);
    if (result) {
      scf::YieldOp::create(b, packed(completed));
      b.setInsertionPointToStart(branch.elseBlock());
      scf::YieldOp::create(b, carried);
    }
    b.setInsertionPointAfter(branch);
    return result ? b.regroup(branch.getResult(0), getElementTypeOrSelf(result)) : Value();
  }
};

Value anyOf(ThreadBuilder &b, Value flags) {
  for (int64_t half = lengthOf(flags) / 2; half > 0; half /= 2)
    flags = b.bitOr(b.slice(flags, 0, half), b.slice(flags, half, half));
  return b.extract(flags, 0);
}

Distributor::Pieces Distributor::locate(Value pointers, const BitMap &inner) {
  Layout layout = layoutOf(pointers);
  int size = elementBytes(pointeeLike(pointers.getType()));
  BitMap registerBits = layout.registerBits();

  Pieces pieces{*this, {}, int64_t(1) << inner.size(), {}, {}, size, {}, {}};
  for (int bit : inner)
    pieces.order.push_back(int(llvm::find(registerBits, bit) - registerBits.begin()));
  for (int place : llvm::seq(int(registerBits.size())))
    if (!llvm::is_contained(inner, registerBits[place]))
      pieces.order.push_back(place);

  // Registers at a known distance share one computed address, which leaves the rest dead.
  int64_t count = layout.registers() / pieces.width;
  Strides proven = strides.provenOf(pointers);
  SmallVector<int64_t> leaders, distances;
  for (int64_t piece = 0; piece < count; ++piece) {
    int64_t reg = scatterBits(piece * pieces.width, pieces.order);
    uint64_t distance = 0;
    for (auto [place, bit] : llvm::enumerate(registerBits)) {
      if (std::optional<int64_t> stride = proven.ofBit[bit]; stride && (reg >> place & 1)) {
        reg ^= int64_t(1) << place;
        distance += *stride;
      }
    }
    leaders.push_back(reg);
    distances.push_back(int64_t(distance));
  }
  pieces.addresses =
      add(pick(registersOf(pointers), count, [&](int64_t piece) { return leaders[piece]; }),
          integers(getI64Type(), distances));
  return pieces;
}

Distributor::Pieces Distributor::cut(AccessOpInterface access, bool mayBeWide) {
  Layout layout = layoutOf(access.getPointer());
  BitMap inner = strides.of(access.getPointer()).vectorBits(access.getElementBytes(), [&](int bit) {
    return mayBeWide && bit < layout.indexBits && layout.threadBitOf(bit) == kNoBit;
  });
  Pieces pieces = locate(access.getPointer(), inner);
  int64_t count = lengthOf(pieces.addresses);

  Value owner = isFirstAmong(access.isByFirstCopy() ? layout.copyMask() : 0);
  if (!access.getMask()) {
    pieces.whole = spread(owner, count);
    return pieces;
  }
  Value mask = bitAnd(pieces.toPieceOrder(registersOf(access.getMask())), owner);
  auto maskAt = [&](int64_t element) {
    return pick(mask, count, [&](int64_t piece) { return piece * pieces.width + element; });
  };
  Strides masks = strides.of(access.getMask());
  pieces.whole = maskAt(0);
  if (llvm::all_of(inner, [&](int bit) { return masks.isConstantOver(bit); }))
    return pieces;
  // A mask that changes only once in a piece, like `columns < width`, shows at the piece's ends.
  Value some = pieces.whole;
  int64_t step = trendOf(access.getMask(), inner, strides) == Trend::Unknown ? 1 : pieces.width - 1;
  for (int64_t element = step; element < pieces.width; element += step) {
    pieces.whole = bitAnd(pieces.whole, maskAt(element));
    some = bitOr(some, maskAt(element));
  }
  pieces.isRagged = anyOf(*this, bitXor(some, pieces.whole));
  pieces.leftovers = bitAnd(mask, bitNot(pieces.forEachElement(pieces.whole)));
  return pieces;
}

void Distributor::lower(LoadOp op) {
  Pieces pieces = cut(op, /*mayBeWide=*/true);
  Type element = getElementTypeOrSelf(op.getType());
  Value other = op.getOther() ? registersOf(op.getOther())
                              : zero(VectorType::get(layoutOf(op).registers(), element));
  bool invariant = accesses.isInvariant(op) && !op.skipsCache();
  Value loaded = pieces.make(pieces.toPieceOrder(toStored(*this, other)),
                             [&](Value addresses, Value mask, Value before) -> Value {
                               return ThreadLoadOp::create(*this, Space::Global, addresses, mask,
                                                           before, op.getCache(), op.getEviction(),
                                                           op.getIsVolatile(), invariant);
                             });
  loaded = pieces.toRegisterOrder(loaded);
  if (op.getIsVolatile() && !isDivergent(op))
    loaded = shareFirstCopy(loaded, layoutOf(op));
  define(op, fromStored(*this, loaded, element));
}

void Distributor::lower(PrefetchOp op) {
  Layout layout = layoutOf(op.getPointer());
  BitMap inner = bitsInSector(op.getPointer(), strides);
  llvm::erase_if(inner, [&](int bit) { return layout.threadBitOf(bit) != kNoBit; });
  Pieces pieces = locate(op.getPointer(), inner);
  int64_t count = lengthOf(pieces.addresses);
  Value mask = spread(isFirstAmong(layout.copyMask()), count);
  if (op.getMask())
    mask = bitAnd(mask, pick(pieces.toPieceOrder(registersOf(op.getMask())), count,
                             [&](int64_t piece) { return piece * pieces.width; }));
  ThreadPrefetchOp::create(*this, pieces.addresses, mask);
}

void Distributor::lower(TileCopyOp op) {
  Layout layout = layoutOf(op.getPointer());
  BitMap inner = op.getPieceBits(), across = layout.registerBits();
  llvm::erase_if(across, [&](int bit) { return llvm::is_contained(inner, bit); });
  Pieces pieces = locate(op.getPointer(), inner);
  int64_t count = lengthOf(pieces.addresses);

  // A mask is on for the start of a piece, so its last element that is on says what to read.
  Value sizes = spread(i32(op.getBytes()), count);
  if (op.getMask()) {
    Strides masks = strides.of(op.getMask());
    bool isEven = llvm::all_of(inner, [&](int bit) { return masks.isConstantOver(bit); });
    int64_t step = isEven ? pieces.width : 1;
    Value mask = pieces.toPieceOrder(registersOf(op.getMask()));
    sizes = zero(sizes.getType());
    for (int64_t element = 0; element < pieces.width; element += step) {
      Value isOn = pick(mask, count, [&](int64_t piece) { return piece * pieces.width + element; });
      sizes = select(isOn, i32((element + step) * pieces.size), sizes);
    }
  }
  ThreadCopyOp::create(*this, pieces.addresses, sizes,
                       tileOf(op.getTile()).addresses(layout.threadBits, across), op.getBytes(),
                       isFirstAmong(layout.copyMask()));
}

void Distributor::lower(StoreOp op) {
  Pieces pieces = cut(op, /*mayBeWide=*/true);
  Value values = pieces.toPieceOrder(toStored(*this, registersOf(op.getValue())));
  pieces.make({}, [&](Value addresses, Value mask, Value) {
    ThreadStoreOp::create(*this, Space::Global, addresses, values, mask, op.getCache(),
                          op.getEviction());
    return Value();
  });
}

void Distributor::lower(AtomicOp op) {
  Type element = getElementTypeOrSelf(op.getType());
  bool isFloat = isa<FloatType>(element), addsFloats = isFloat && op.getKind() == AtomicKind::Add;
  Ordering ordering = op.getOrdering();
  bool acquires = ordering == Ordering::Acquire || ordering == Ordering::Acq_Rel;
  bool reads = acquires && !op.getImplicit();
  Pieces pieces = cut(op,
                      /*mayBeWide=*/addsFloats && !element.isF64() && op->use_empty() && !reads);
  auto operand = [&](Value value) {
    if (!value)
      return value;
    Value ordered = pieces.toPieceOrder(registersOf(value));
    return addsFloats ? ordered : asInteger(ordered);
  };
  Value values = operand(op.getValue()), expected = operand(op.getExpected()), old;
  auto update = [&](AtomicKind kind, Value addresses, Value mask) -> Value {
    return ThreadAtomicOp::create(*this, kind, op.getScope(), Space::Global, addresses, values,
                                  expected, mask, reads);
  };

  if (ordering == Ordering::Release || ordering == Ordering::Acq_Rel)
    ThreadFenceOp::create(*this, op.getScope());
  pieces.make({}, [&](Value addresses, Value mask, Value) {
    bool isMax = op.getKind() == AtomicKind::Max;
    if (isFloat && (isMax || op.getKind() == AtomicKind::Min)) {
      // Positive floats are ordered like signed integers, and negative ones against unsigned ones.
      Value negative = compare(CmpIPredicate::slt, values, 0);
      old = update(op.getKind(), addresses, bitAnd(mask, bitNot(negative)));
      old = bitOr(old, update(isMax ? AtomicKind::UMin : AtomicKind::UMax, addresses,
                              bitAnd(mask, negative)));
    } else {
      old = update(op.getKind(), addresses, mask);
    }
    return Value();
  });
  if (acquires)
    ThreadFenceOp::create(*this, op.getScope());

  if (!op->use_empty())
    define(op, reinterpret(shareFirstCopy(pieces.toRegisterOrder(old), layoutOf(op)), element));
}

} // namespace nereid::ir
