// Loads, stores and atomics as predicated PTX.

#include "NVPTXLowering.h"

using namespace mlir;
using namespace nereid::ir;

namespace nereid::target {

static std::string nameOf(Space space) {
  return space == Space::Global   ? ".global"
         : space == Space::Shared ? ".shared"
                                  : ".shared::cluster";
}

/// An instruction takes a cache operator or an eviction priority, not both.
static std::string hintOf(Cache cache, Eviction eviction, ArrayRef<Cache> allowed) {
  if (llvm::is_contained(allowed, cache))
    return "." + stringifyCache(cache).str();
  return eviction == Eviction::Normal ? "" : ".L1::evict_" + stringifyEviction(eviction).str();
}

static unsigned widthOf(const Piece &piece) {
  return piece.words.front().getType().getIntOrFloatBitWidth();
}

static std::string vectorOf(size_t count) { return count == 1 ? "" : ".v" + std::to_string(count); }

static std::string shapeOf(const Piece &piece) {
  return vectorOf(piece.words.size()) + ".b" + std::to_string(widthOf(piece));
}

/// PTX has no 8-bit registers.
static Lowering::Words inRegisters(ir::ThreadBuilder &b, const Piece &piece) {
  return llvm::map_to_vector(
      piece.words, [&](Value word) { return b.resize(word, std::max(widthOf(piece), 16U)); });
}

StringRef NVPTXLowering::nameOf(MemoryScope scope) const {
  if (scope == MemoryScope::Program)
    return mapping.isCluster() ? "cluster" : "cta";
  return scope == MemoryScope::Device ? "gpu" : "sys";
}

std::string NVPTXLowering::addressIn(Assembly &ptx, Space space, Value address) {
  return "[" + ptx.in(space == Space::Global ? address : resize(address, 32)) + "]";
}

Lowering::Words NVPTXLowering::load(ThreadLoadOp op, const Piece &piece) {
  std::string name = (op.getIsVolatile() ? "ld.volatile" : "ld") + target::nameOf(op.getSpace());
  if (!op.getIsVolatile())
    name += hintOf(op.getCache(), op.getEviction(), {Cache::CA, Cache::CG, Cache::CS, Cache::CV});
  // `.nc` lets ptxas move the load above stores, and above the wait for an earlier launch.
  if (op.getInvariant() && !overlaps)
    name += ".nc";

  Words other = inRegisters(*this, piece);
  Assembly ptx(*this);
  std::string results = ptx.out(other.front().getType(), other.size());
  std::string address = addressIn(ptx, op.getSpace(), piece.address);
  std::string guard = ptx.guard(piece.predicate);
  if (piece.predicate)
    ptx.preset(other);
  return llvm::map_to_vector(
      ptx.emit(guard + name + shapeOf(piece) + " " + results + ", " + address + ";"),
      [&](Value word) { return resize(word, widthOf(piece)); });
}

void NVPTXLowering::store(ThreadStoreOp op, const Piece &piece) {
  std::string hint =
      hintOf(op.getCache(), op.getEviction(), {Cache::WB, Cache::CG, Cache::CS, Cache::WT});
  Assembly ptx(*this);
  std::string guard = ptx.guard(piece.predicate);
  std::string address = addressIn(ptx, op.getSpace(), piece.address);
  ptx.emit(guard + "st" + target::nameOf(op.getSpace()) + hint + shapeOf(piece) + " " + address +
           ", " + ptx.in(inRegisters(*this, piece)) + ";");
}

/// The operation and the type, as in ".min.s32".
static std::string operationOf(AtomicKind kind, Type element) {
  std::string width = std::to_string(element.getIntOrFloatBitWidth());
  switch (kind) {
  case AtomicKind::Add:
    if (element.isF16() || element.isBF16())
      return element.isF16() ? ".add.noftz.f16" : ".add.noftz.bf16";
    return (isa<FloatType>(element) ? ".add.f" : ".add.u") + width;
  case AtomicKind::Max:
  case AtomicKind::Min:
    return "." + stringifyAtomicKind(kind).str() + ".s" + width;
  case AtomicKind::UMax:
  case AtomicKind::UMin:
    return "." + stringifyAtomicKind(kind).drop_front().str() + ".u" + width;
  case AtomicKind::Exchange:
    return ".exch.b" + width;
  default:
    return "." + stringifyAtomicKind(kind).str() + ".b" + width;
  }
}

/// Adds a piece of several floats with as few instructions as this generation allows.
void NVPTXLowering::addVector(ThreadAtomicOp op, const Piece &piece) {
  Type element = op.getType().getElementType();
  bool inPairs = elementBytes(element) == 2;
  Value words = regroup(assemble(piece.words), getI32Type());
  int64_t step = target->addsVectors ? lengthOf(words) : 1;
  std::string operation = operationOf(AtomicKind::Add, element);
  operation.insert(operation.rfind('.'), vectorOf(step));
  for (int64_t first = 0; first < lengthOf(words); first += step) {
    auto operands = llvm::map_to_vector(llvm::seq(first, first + step),
                                        [&](int64_t word) { return extract(words, word); });
    Assembly ptx(*this);
    std::string guard = ptx.guard(piece.predicate);
    std::string address = addressIn(ptx, Space::Global, add(piece.address, 4 * first));
    ptx.emit(guard + "red.relaxed." + nameOf(op.getScope()) + ".global" + operation +
             (inPairs ? "x2 " : " ") + address + ", " + ptx.in(operands) + ";");
  }
}

Value NVPTXLowering::update(ThreadAtomicOp op, const Piece &piece) {
  AtomicKind kind = op.getKind();
  if (kind != AtomicKind::CAS && piece.words.size() > 1) {
    addVector(op, piece);
    return {};
  }
  Type element = op.getType().getElementType();
  bool returns =
      !op->use_empty() || op.getReads() || kind == AtomicKind::CAS || kind == AtomicKind::Exchange;
  Value value = asInteger(piece.words.front());

  Assembly ptx(*this);
  std::string operands = returns ? ptx.out(value.getType()) + ", " : "";
  operands += addressIn(ptx, op.getSpace(), piece.address);
  if (kind == AtomicKind::CAS)
    operands += ", " + ptx.in(piece.words.back());
  operands += ", " + ptx.in(value);
  std::string guard = ptx.guard(piece.predicate);
  if (returns && piece.predicate)
    ptx.preset(zero(value.getType()));
  Words old =
      ptx.emit(guard + (returns ? "atom" : "red") + ".relaxed." + nameOf(op.getScope()) +
               target::nameOf(op.getSpace()) + operationOf(kind, element) + " " + operands + ";");
  return returns ? reinterpret(old.front(), element) : Value();
}

} // namespace nereid::target
