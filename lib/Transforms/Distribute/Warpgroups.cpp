// What goes by itself between global memory, tiles and sums: boxes, and warpgroups' products.

#include "Distributor.h"
#include "Products/Fragments.h"
#include "Products/Panels.h"
#include "nereid/Dialect/ThreadOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace nereid::ir {

void Distributor::lower(TileCopyBoxOp op) {
  auto parameter = dyn_cast<BlockArgument>(op.getMap());
  std::vector<MapRecipe> maps = mapsOf(kernel);
  KernelParameter map = parameter && parameter.getOwner() == &kernel.front()
                            ? parameterOf(kernel, parameter.getArgNumber())
                            : KernelParameter();
  if (!op.getMbarrier() || map.kind != KernelParameter::Kind::Map ||
      size_t(map.argument) >= maps.size()) {
    status = op.emitOpError("needs an mbarrier, and a map that the launch passes");
    return;
  }
  const TensorMap &whole = maps[map.argument].whole;
  auto [width, height] = whole.extent;

  InsertionGuard guard(*this);
  setInsertionPointToStart(
      scf::IfOp::create(*this, compare(CmpIPredicate::eq, warp(), mapping.threads / kWarpSize - 1))
          .thenBlock());
  // A half is that of the panels if there are several, and otherwise that of the rows.
  auto copy = [&](bool isHalf) {
    Value mbarrier = lowered.lookup(op.getMbarrier()), isChosen = ThreadElectOp::create(*this);
    int64_t bytes = op.getTile().getType().getBytes();
    ThreadMbarrierArriveOp::create(*this, mbarrier, bytes, isChosen);
    Value rank =
        isHalf ? bitAnd(ThreadIdOp::create(*this, Register::Thread_Block_X, kMaxGridX), 1) : i32(0);
    bool halvesColumns = isHalf && width > whole.box[0], halvesRows = isHalf && !halvesColumns;
    Value left = add(lowered.lookup(op.getColumn()), mul(rank, halvesColumns ? width / 2 : 0));
    Value top = add(lowered.lookup(op.getRow()), mul(rank, halvesRows ? height / 2 : 0));
    Value tile = add(lowered.lookup(op.getTile()), resize(mul(rank, bytes / 2), 64));
    for (int column = 0; column < width >> halvesColumns; column += whole.box[0])
      for (int row = 0; row < height >> halvesRows; row += whole.box[1])
        ThreadCopyBoxOp::create(
            *this, lowered.lookup(op.getPointer()), add(left, column), add(top, row),
            lowered.lookup(op.getMap()),
            add(tile, int64_t{column * height + row * whole.box[0]} * whole.elementBytes), mbarrier,
            isChosen, isHalf);
  };
  if (op.getShared()) {
    auto branch = scf::IfOp::create(*this, lowered.lookup(op.getShared()), /*withElseRegion=*/true);
    setInsertionPointToStart(branch.thenBlock());
    copy(/*isHalf=*/true);
    setInsertionPointToStart(branch.elseBlock());
  }
  copy(/*isHalf=*/false);
}

namespace {

/// An operand as a product's instructions see it.
struct WarpgroupOperand {
  Value source; ///< Fragments, or the address of the warpgroup's part of a tile.
  SmallVector<int64_t> instructions;
  bool isTransposed = false;
};

} // namespace

void Distributor::startProduct(TileDotOp op) {
  constexpr int kGroupBits = 7;
  Product product(op);
  Layout layout = layoutOf(op);

  // One instruction takes up to 256 neighbouring columns, and up to half of a thread's registers.
  int columns = 3, most = std::min(product.columns, 8 - std::max(bits - 8, 0));
  while (columns < most && layout.threadBitOf(columns) == kNoBit)
    ++columns;
  BitMap order{0, product.columns + 3};
  llvm::append_range(order, llvm::seq(3, columns));
  BitMap parts = layout.registerBits();
  llvm::erase_if(parts, [&](int bit) { return llvm::is_contained(order, bit); });
  order.append(parts);

  int stepBits = int(llvm::Log2_32(32 / product.size));
  auto describe = [&](bool isLeft) -> std::optional<WarpgroupOperand> {
    Value operand = isLeft ? op.getLeft() : op.getRight();
    auto [inner, outer] = product.axesOf(isLeft);
    auto inOperand = [&](int bit) { return isLeft ? product.inLeft(bit) : product.inRight(bit); };
    // The index bits that number the instructions.
    BitMap across = llvm::map_to_vector<20>(parts, inOperand);
    llvm::append_range(across, llvm::drop_begin(inner, stepBits));
    auto numbers = llvm::seq(1U << across.size());

    WarpgroupOperand described;
    auto tile = dyn_cast<TileType>(operand.getType());
    if (!tile) {
      BitMap within = llvm::to_vector<20>(llvm::seq(stepBits - 3)), others = across;
      within.append({product.inner + 3, stepBits - 1});
      llvm::erase(others, kNoBit);
      within.append(others);
      described.source =
          regroup(reorder(registersOf(operand), placesOf(within, layoutOf(operand).registerBits())),
                  getI32Type());
      for (unsigned number : numbers)
        described.instructions.push_back(gatherBits(scatterBits(number, across), others));
      return described;
    }

    Panels panels{inner, outer, product.size};
    described.isTransposed = !panels.describe(tile.getOffsets());
    if (described.isTransposed)
      std::swap(panels.columns, panels.rows);
    if (!panels.describe(tile.getOffsets()) || (described.isTransposed && product.size != 2))
      return std::nullopt;
    auto placeOf = [&](int bit) {
      return bit == kNoBit ? kNoBit : int(llvm::Log2_32(unswizzled(tile.getOffsets()[bit])));
    };
    BitMap ofWarp(kGroupBits - laneBits, kNoBit), places = llvm::map_to_vector<20>(across, placeOf);
    for (int bit : llvm::drop_begin(layout.threadBits, kGroupBits))
      ofWarp.push_back(placeOf(inOperand(bit)));
    described.source = add(lowered.lookup(operand), resize(moveBits(warp(), ofWarp), 64));
    for (unsigned number : numbers)
      described.instructions.push_back(
          int64_t(panels.descriptor(described.isTransposed) + scatterBits(number, places) / 16));
    return described;
  };
  std::optional<WarpgroupOperand> left = describe(true), right = describe(false);
  if (!left || !right) {
    status = op.emitOpError("needs its tiles in panels");
    return skip(op);
  }

  Value addend;
  if (!matchPattern(op.getAddend(), m_AnyZeroFloat()) && !matchPattern(op.getAddend(), m_Zero()))
    addend = reorder(registersOf(op.getAddend()), placesOf(order, layout.registerBits()));
  Value sum = ThreadMultiplyOp::create(*this, threadType(op.getType()), left->source, right->source,
                                       addend, blockOf(op.getLeft().getType()).getElementType(),
                                       blockOf(op.getRight().getType()).getElementType(),
                                       1 << columns, left->instructions, right->instructions,
                                       left->isTransposed, right->isTransposed);
  define(op, reorder(sum, placesOf(layout.registerBits(), order)));
}

} // namespace nereid::ir
