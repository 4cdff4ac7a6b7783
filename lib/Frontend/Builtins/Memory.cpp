// Loads, stores, atomics and block pointers.

#include "Builtins/Access.h"
#include "Emit/BlockBuilder.h"
#include "nereid/Dialect/BlockOps.h"

namespace nereid::frontend {
namespace {

using enum Operator;
using ir::AtomicKind;
using ir::Cache;

MaskedPointers maskedAccess(Call &call, Tensor pointers, size_t mask) {
  if (call[mask].is<None>())
    return {pointers, {}};
  if (BlockBuilder::typeOf(call.operand(mask)) != DType::Bool)
    call.reject(mask, "a bool or a block of bools");
  return {pointers, perPointer(call, mask, pointers, DType::Bool)};
}

const std::vector<Value> *asBlockPointer(const Value &value) {
  return itemsOf(value, Record::Kind::BlockPointer);
}

/// The elements of the block pointer that is the first argument, masked on the checked axes.
MaskedPointers blockAccess(Call &call, size_t mask, size_t boundaryCheck) {
  if (!call[mask].is<None>())
    call.reject(mask, "None for a block pointer, which has 'boundary_check'");
  BlockBuilder &builder = call.builder();
  const std::vector<Value> &parts = *asBlockPointer(call[0]);
  Shape blockShape = sizesOf(parts[4]);
  auto rank = int64_t(blockShape.size());
  Shape checked = call[boundaryCheck].is<None>() ? Shape() : call.integers(boundaryCheck);
  for (int64_t axis : checked)
    if (axis < 0 || axis >= rank)
      call.reject(boundaryCheck, "axes from 0 to " + Twine(rank - 1), axis);
  return selectElements(builder, arrayOf(parts),
                        windowIndices(builder, *itemsOf(parts[3]), blockShape), checked);
}

Value makeBlockPointer(Call &call) {
  Tensor base = baseArgument(call, 0);
  Shape shape = call.integers(4);
  BlockBuilder::checkShape(shape);
  if (call.integers(5).size() != shape.size())
    call.reject(5, "a permutation of the block's axes");
  auto wide = [&](size_t i) { return toWideTuple(call.builder(), perAxis(call, i, shape.size())); };
  return makeRecord(Record::Kind::BlockPointer,
                    {base, wide(1), wide(2), wide(3), makeShapeTuple(shape)});
}

Value advance(Call &call) {
  if (!asBlockPointer(call[0]))
    call.reject(0, "a block pointer");
  std::vector<Value> parts = *asBlockPointer(call[0]);
  Value steps = toWideTuple(call.builder(), perAxis(call, 1, itemsOf(parts[3])->size()));
  Values offsets;
  for (auto [offset, step] : llvm::zip(*itemsOf(parts[3]), *itemsOf(steps)))
    offsets.push_back(call.builder().binary(Add, offset, step));
  parts[3] = makeTuple(offsets);
  return makeRecord(Record::Kind::BlockPointer, parts);
}

ir::Eviction eviction(Call &call, size_t i) {
  using enum ir::Eviction;
  return call.choice(i, Normal, {{"evict_first", First}, {"evict_last", Last}});
}

Value load(Call &call) {
  BlockBuilder &builder = call.builder();
  bool padsWithNaN = call.choice(4, false, {{"zero", false}, {"nan", true}});
  if (!call[2].is<None>() && call[1].is<None>())
    call.reject(2, "None when there is no mask");
  if (!asBlockPointer(call[0]) && (call.flag(3) || call.flag(4)))
    fail("'boundary_check' and 'padding_option' are for block pointers; use a mask");
  // A mask may be larger than the pointers, which then repeat.
  MaskedPointers access =
      asBlockPointer(call[0])
          ? blockAccess(call, 1, 3)
          : maskedAccess(call,
                         builder.broadcastTo(pointerArgument(call, 0),
                                             BlockBuilder::commonShape({call[0], call[1]})),
                         1);

  if (padsWithNaN && !access.pointee().isFloat())
    call.reject(4, "'zero' for integers");
  if (padsWithNaN && access.mask)
    call.arguments[2] = std::numeric_limits<double>::quiet_NaN();
  mlir::Value other =
      call[2].is<None>() ? nullptr : perPointer(call, 2, access.pointers, access.pointee());
  Cache cache =
      call.choice(5, Cache::None,
                  {{".ca", Cache::CA}, {".cg", Cache::CG}, {".cs", Cache::CS}, {".cv", Cache::CV}});
  return Tensor{
      builder.create<ir::LoadOp>(builder.irType(access.pointee(), access.pointers.shape()),
                                 access.pointers.handle, access.mask, other, cache,
                                 eviction(call, 6), call.flag(7)),
      access.pointee()};
}

Value store(Call &call) {
  if (!asBlockPointer(call[0]) && call.flag(3))
    fail("'boundary_check' is for block pointers; use a mask");
  MaskedPointers access = asBlockPointer(call[0]) ? blockAccess(call, 2, 3)
                                                  : maskedAccess(call, pointerArgument(call, 0), 2);
  mlir::Value value = perPointer(call, 1, access.pointers, access.pointee());
  Cache cache =
      call.choice(4, Cache::None,
                  {{".wb", Cache::WB}, {".cg", Cache::CG}, {".cs", Cache::CS}, {".wt", Cache::WT}});
  call.builder().create<ir::StoreOp>(access.pointers.handle, value, access.mask, cache,
                                     eviction(call, 5));
  return None();
}

template <AtomicKind kind, AtomicKind unsignedKind = kind>
Value atomic(Call &call) {
  constexpr bool compares = kind == AtomicKind::CAS;
  constexpr bool isBitwise =
      kind == AtomicKind::And || kind == AtomicKind::Or || kind == AtomicKind::Xor;
  MaskedPointers access = compares ? MaskedPointers{pointerArgument(call, 0), {}}
                                   : maskedAccess(call, pointerArgument(call, 0), 2);
  Type type = access.pointee();
  unsigned leastBits = compares || (kind == AtomicKind::Add && type.isFloat()) ? 16 : 32;
  if (type.bits() < leastBits || (isBitwise && type.isFloat()))
    fail(call.builtin.name + " doesn't work on elements of type " + type.str());

  mlir::Value expected = compares ? perPointer(call, 1, access.pointers, type) : nullptr;
  mlir::Value value = perPointer(call, compares ? 2 : 1, access.pointers, type);
  using enum ir::Ordering;
  using enum ir::MemoryScope;
  ir::Ordering ordering = call.choice(
      3, Acq_Rel,
      {{"relaxed", Relaxed}, {"acquire", Acquire}, {"release", Release}, {"acq_rel", Acq_Rel}});
  ir::MemoryScope scope =
      call.choice(4, Device, {{"cta", Program}, {"gpu", Device}, {"sys", System}});
  return Tensor{call.builder().create<ir::AtomicOp>(
                    value.getType(), type.isUnsigned() ? unsignedKind : kind, ordering, scope,
                    access.pointers.handle, value, expected, access.mask,
                    /*implicit=*/call[3].is<None>() && call[4].is<None>()),
                type};
}

Value barrier(Call &call) {
  call.builder().create<ir::BarrierOp>();
  return None();
}

/// The wait moves to the kernel's start, where it is right whichever path a program takes.
Value awaitEarlierLaunch(Call &call) {
  call.builder().overlaps = true;
  return None();
}

} // namespace

void addMemoryBuiltins(Table &table) {
  using enum AtomicKind;
  table.add("tl.load(pointer, mask=None, other=None, boundary_check=(), padding_option='', "
            "cache_modifier='', eviction_policy='', volatile=False)",
            load,
            "Reads memory. Where `mask` is false it reads nothing, and gives `other` or zero.");
  table.add("tl.store(pointer, value, mask=None, boundary_check=(), cache_modifier='', "
            "eviction_policy='')",
            store, "Writes memory where `mask` is true, converting `value` to the pointer's type.");
  table.add("tl.make_block_ptr(base, shape, strides, offsets, block_shape, order)",
            makeBlockPointer, "A window of `block_shape` at `offsets` in a strided array.");
  table.add("tl.advance(base, offsets)", advance, "Moves the window of a block pointer.");
  table.add("tl.atomic_add(pointer, val, mask=None, sem=None, scope=None)", atomic<Add>,
            "Adds atomically. Returns the old values.");
  table.add("tl.atomic_and(pointer, val, mask=None, sem=None, scope=None)", atomic<And>,
            "Applies `&` atomically. Returns the old values.");
  table.add("tl.atomic_or(pointer, val, mask=None, sem=None, scope=None)", atomic<Or>,
            "Applies `|` atomically. Returns the old values.");
  table.add("tl.atomic_xor(pointer, val, mask=None, sem=None, scope=None)", atomic<Xor>,
            "Applies `^` atomically. Returns the old values.");
  table.add("tl.atomic_max(pointer, val, mask=None, sem=None, scope=None)", atomic<Max, UMax>,
            "Keeps the larger value, atomically. Returns the old values.");
  table.add("tl.atomic_min(pointer, val, mask=None, sem=None, scope=None)", atomic<Min, UMin>,
            "Keeps the smaller value, atomically. Returns the old values.");
  table.add("tl.atomic_xchg(pointer, val, mask=None, sem=None, scope=None)", atomic<Exchange>,
            "Stores atomically. Returns the old values.");
  table.add("tl.atomic_cas(pointer, cmp, val, sem=None, scope=None)", atomic<CAS>,
            "Stores `val` atomically where memory holds `cmp`. Returns the old values.");
  table.add("tl.debug_barrier()", barrier, "Waits for all threads of this program.");
  table.add("tl.extra.gdc_wait()", awaitEarlierLaunch,
            "Lets the kernel be launched early. It waits for the launch ahead of it at its start.");
  // Thread blocks that start early only take room from those that still work.
  table.add(
      "tl.extra.gdc_launch_dependents()", [](Call &) { return Value(); },
      "Does nothing: the next launch starts when this one's programs have ended.");
}

} // namespace nereid::frontend
