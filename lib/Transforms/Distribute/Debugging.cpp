// Assertions and prints.

#include "Distributor.h"
#include "nereid/Dialect/ThreadOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace nereid::ir {

Value Distributor::faultRecord(bool forBounds) {
  Value given = hiddenParameter(kernel, {KernelParameter::Kind::Fault});
  if (forBounds)
    return bitAnd(given, ~int64_t(kOnlyBounds));
  return select(compare(CmpIPredicate::eq, bitAnd(given, kOnlyBounds), 0), given,
                zero(given.getType()));
}

void Distributor::lower(AssertOp op) {
  faults.push_back({op.getLoc(), op.getMessageAttr(), op.getBounds()});
  Value failed = bitNot(registersOf(op.getCondition()));
  if (matchPattern(failed, m_Zero()))
    return;
  Layout layout = layoutOf(op.getCondition());
  {
    // In a bounds check, one register stands for all that are known to be equal.
    BitMap differing = layout.registerBits();
    Strides flags = strides.of(op.getCondition());
    llvm::erase_if(differing, [&](int bit) { return op.getBounds() && flags.isConstantOver(bit); });
    auto branch = scf::IfOp::create(
        *this, anyOf(*this, reorder(failed, placesOf(differing, layout.registerBits()))));
    InsertionGuard guard(*this);
    setInsertionPointToStart(branch.thenBlock());
    report(op.getBounds());
  }
  if (op.getBounds())
    return;
  ThreadExitOp::create(*this, extract(mergeBits(failed, layout, (1U << layout.indexBits) - 1), 0));
}

// Predicates stand for branches here: LLVM would test each branch on the record against all others.
void Distributor::report(bool isBoundsCheck) {
  // The first thread to claim the record fills it.
  Value record = faultRecord(/*forBounds=*/true);
  Value claims = compare(CmpIPredicate::ne, faultRecord(isBoundsCheck), 0);
  Value earlier = ThreadAtomicOp::create(*this, AtomicKind::CAS, MemoryScope::Device, Space::Global,
                                         spread(record, 1), spread(i32(int64_t(faults.size())), 1),
                                         spread(i32(0), 1), spread(claims, 1));
  int64_t at = offsetof(FaultRecord, program);
  store(*this, Space::Global, add(record, integers(getI64Type(), {at, at + 4, at + 8})),
        assemble({programId(0), programId(1), programId(2)}),
        bitAnd(claims, compare(CmpIPredicate::eq, extract(earlier, 0), 0)));
  Value exists = compare(CmpIPredicate::ne, record, 0);
  Value alarmAt = spread(add(record, offsetof(FaultRecord, alarm)), 1);
  store(*this, Space::Global, load(*this, Space::Global, alarmAt, exists, alarmAt),
        spread(i32(1), 1), exists);
}

void Distributor::poll() {
  ThreadPollOp::create(*this);
  // The program that this one waits for may have ended at an assertion, and a trial may wait for
  // what never comes. Otherwise the record, which is in the host's memory, needn't be read.
  Value record = faultRecord(/*forBounds=*/true), watches = compare(CmpIPredicate::ne, record, 0);
  if (!asserts)
    watches = bitAnd(watches, compare(CmpIPredicate::eq, faultRecord(/*forBounds=*/false), 0));
  auto branch = scf::IfOp::create(*this, watches);
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  Layout scalar = Layout::of(getI32Type(), bits);
  Value looks = isFirstAmong(scalar.copyMask());
  auto site = ThreadLoadOp::create(*this, Space::Global, spread(record, 1), spread(looks, 1),
                                   spread(i32(0), 1));
  site.setIsVolatile(true);
  ThreadExitOp::create(*this,
                       compare(CmpIPredicate::ne, extract(shareFirstCopy(site, scalar), 0), 0));
}

/// The conversion that prints one element, and the element as `printf` takes it.
static std::pair<std::string, Value> formatted(ThreadBuilder &b, PrintOp op, Value element) {
  Type type = element.getType();
  unsigned width = type.getIntOrFloatBitWidth();
  if (op.getHex() || isa<PointerType>(getElementTypeOrSelf(op.getValue())))
    return {"0x%0" + std::to_string((width + 3) / 4) + "llx", b.resize(b.asInteger(element), 64)};
  if (isa<FloatType>(type)) {
    for (Type wider : {Type(b.getF32Type()), Type(b.getF64Type())})
      if (width < wider.getIntOrFloatBitWidth())
        element = arith::ExtFOp::create(b, wider, element);
    return {"%f", element};
  }
  if (op.getIsUnsigned() || width == 1)
    return {"%llu", b.resize(element, 64)};
  return {"%lld", width == 64 ? element : arith::ExtSIOp::create(b, b.getI64Type(), element)};
}

void Distributor::lower(PrintOp op) {
  std::string prefix;
  for (char c : op.getPrefix())
    prefix.append(c == '%' ? 2 : 1, c);
  Value value = op.getValue();
  Layout layout = value ? layoutOf(value) : Layout::of(getI1Type(), bits);

  Value isLoud = compare(CmpIPredicate::ne, faultRecord(/*forBounds=*/false), 0);
  auto branch = scf::IfOp::create(*this, bitAnd(isLoud, isFirstAmong(layout.copyMask())));
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  SmallVector<Value> arguments{programId(0), programId(1), programId(2)};
  std::string format = "pid (%u, %u, %u) ";
  if (!value) {
    ThreadPrintOp::create(*this, format + prefix + "\n", arguments);
    return;
  }
  Value positions = chunk ? add(indices(layout), chunk->first) : indices(layout);
  auto loop = scf::ForOp::create(*this, i32(0), i32(layout.registers()), i32(1));
  setInsertionPointToStart(loop.getBody());
  Value reg = arith::IndexCastOp::create(*this, getIndexType(), loop.getInductionVar());
  auto current = [&](Value vector) -> Value {
    return vector::ExtractOp::create(*this, vector, OpFoldResult(reg));
  };

  format += "idx (";
  auto block = dyn_cast<RankedTensorType>(value.getType());
  for (int axis = 0; block && axis < block.getRank(); ++axis) {
    BitMap axisBits = bitsOfAxis(block, axis);
    Value position = shift(current(positions), axisBits.empty() ? 0 : -axisBits.front());
    arguments.push_back(bitAnd(position, block.getDimSize(axis) - 1));
    format += axis == 0 ? "%u" : ", %u";
  }
  auto [conversion, element] = formatted(*this, op, current(registersOf(value)));
  arguments.push_back(element);
  ThreadPrintOp::create(*this, format + ") " + prefix + conversion + "\n", arguments);
}

} // namespace nereid::ir
