#include "Fragments.h"
#include "Windows.h"
#include "nereid/Analysis/Lookahead.h"
#include "nereid/Analysis/Trend.h"
#include "nereid/Dialect/Kernel.h"
#include "nereid/Dialect/Rewriting.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace nereid::ir {

#define GEN_PASS_DEF_STAGEOPERANDS
#include "nereid/Transforms/Passes.h.inc"

namespace {

/// A product's operand that will come from a tile.
struct Reader {
  UnrealizedConversionCastOp standIn;
  BitMap bits;
  Traffic traffic; ///< Of a warp that reads fragments.
  /// The arrangements that a warpgroup can read. Empty if it is no warpgroup.
  SmallVector<Panels, 2> arrangements;

  bool accepts(const Offsets &offsets) const {
    return arrangements.empty() ||
           llvm::any_of(arrangements, [&](const Panels &some) { return some.describe(offsets); });
  }
};

class Staging {
public:
  Staging(func::FuncOp kernel, int teamBits, const StrideAnalysis &strides, bool keepsTiles)
      : kernel(kernel), teamBits(teamBits), strides(strides), keepsTiles(keepsTiles) {
    if (keepsTiles)
      kernel.walk([&](LoadOp load) { pieceBytes[load] = copyBytes(load); });
  }

  /// Makes a load into a copy even though no product reads it.
  void prefetch(LoadOp load, std::optional<Box> box) {
    // Each box of a ring must start on a line of shared memory.
    int size = elementBytes(load.getType());
    if (box && mayCopy(load) && elementCount(load.getType()) * size >= 128 &&
        size << strides.of(load.getPointer()).vectorBits(size).size() == 16)
      boxes[load] = std::move(*box);
    if (pieceBytes.lookup(load) || boxes.contains(load))
      readers[load];
  }

  /// What another load's address needs must run ahead with that, which no read of a tile can.
  void keepInRegisters(LoadOp load) { pieceBytes.erase(load); }

  void run() {
    SmallVector<DotOp> products;
    kernel.walk([&](DotOp product) { products.push_back(product); });
    for (DotOp product : products) {
      replace(product);
      if (!keepsTiles)
        stageReaders();
    }
    stageReaders();
    for (Operation *load : copied)
      load->erase();
    if (!boxes.empty())
      eraseDeadOps(kernel);
  }

private:
  Layout layoutOf(Value block) const { return Layout::of(block.getType(), teamBits); }

  void stageReaders() {
    for (auto &[block, its] : readers.takeVector())
      stage(block, its, pieceBytes.lookup(block));
  }

  void replace(DotOp op) {
    Product product(op);
    Layout sum = layoutOf(op);
    std::optional<Layout> kept = layoutOf(op.getLeft());
    if (!product.acceptsLeft(*kept, sum) || Rearranged(op.getLeft()).source.getDefiningOp<LoadOp>())
      kept.reset();
    Product::Schedule plan = product.schedule(sum, kept);

    ImplicitLocOpBuilder b(op.getLoc(), op);
    auto fromTile = [&](bool isLeft) -> Value {
      Value block = isLeft ? op.getLeft() : op.getRight();
      OperandLayout wanted = isLeft ? plan.left : plan.right;
      Rearranged view(block);
      llvm::erase(wanted.stepBits, kNoBit);
      auto standIn = UnrealizedConversionCastOp::create(b, block.getType(), ValueRange());
      Reader &reader = readers[view.source].emplace_back(
          standIn, view.bits,
          Traffic{view.inSource(wanted.threadBits), view.inSource(wanted.stepBits),
                  /*mayUseMatrices=*/true, /*isFragment=*/true});
      auto [inner, outer] = product.axesOf(isLeft);
      if (product.inWarpgroups)
        reader.arrangements.push_back({view.inSource(inner), view.inSource(outer), product.size});
      if (product.inWarpgroups && product.size == 2)
        reader.arrangements.push_back({view.inSource(outer), view.inSource(inner), product.size});
      return standIn.getResult(0);
    };
    Value left = kept ? op.getLeft() : fromTile(/*isLeft=*/true);
    Value right = fromTile(/*isLeft=*/false);
    Value result = TileDotOp::create(b, left, right, op.getAddend(), op.getPrecision(),
                                     product.onUnits, product.inWarpgroups);
    op.replaceAllUsesWith(result);
    // Products are replaced in order, so no block in `readers` comes from this one yet.
    op.erase();
  }

  /// Erases the rearrangements of `block` that only products used.
  void dropUnusedViews(Value block) {
    for (Operation *user : llvm::to_vector(block.getUsers())) {
      if (!Rearranged::passes(user))
        continue;
      dropUnusedViews(user->getResult(0));
      if (user->use_empty())
        user->erase();
    }
  }

  bool mayCopy(LoadOp load) const {
    Value other = load.getOther();
    return hasMatrixUnits(kernel) && !load.getIsVolatile() && !isDivergent(load) &&
           load.getCache() != Cache::CV && !getElementTypeOrSelf(load.getType()).isInteger(1) &&
           (!other || matchPattern(other, m_Zero()) || matchPattern(other, m_PosZeroFloat()));
  }

  /// The size of the pieces in which `cp.async` can make this load, or 0.
  int copyBytes(LoadOp load) const {
    if (!mayCopy(load))
      return 0;
    Value mask = load.getMask();
    Layout layout = layoutOf(load);
    int size = elementBytes(load.getType());
    BitMap piece = strides.of(load.getPointer()).vectorBits(size, [&](int bit) {
      return layout.threadBitOf(bit) == kNoBit;
    });
    while (mask && trendOf(mask, piece, strides) > Trend::Falling)
      piece.pop_back();
    // Only the widest pieces can pass the L1 cache by.
    int bytes = size << piece.size();
    return bytes >= (load.skipsCache() ? 16 : 4) ? bytes : 0;
  }

  /// The op in the block of `value` that holds the first of `users`.
  static Operation *firstOf(Value value, ArrayRef<Operation *> users) {
    auto holders = llvm::map_range(users, [&](Operation *user) {
      return value.getParentBlock()->findAncestorOpInBlock(*user);
    });
    return *llvm::min_element(holders,
                              [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  }

  /// The offsets that all warpgroups among `its` can read. It prefers those that start with the
  /// index bits `leading`, and with `insists` takes no others.
  static std::optional<Offsets> offsetsForWarpgroups(ArrayRef<Reader> its, ArrayRef<int> leading,
                                                     bool insists) {
    std::optional<Offsets> found;
    for (const Reader &reader : its) {
      for (const Panels &panels : reader.arrangements) {
        Offsets offsets = panels.offsets(int(reader.bits.size()));
        bool leads = llvm::equal(ArrayRef(panels.columns).take_front(leading.size()), leading);
        if ((leads || (!insists && !found)) &&
            llvm::all_of(its, [&](const Reader &some) { return some.accepts(offsets); }))
          found = offsets;
      }
    }
    return found;
  }

  /// The offsets with which warps move a block in the fewest passes.
  Offsets offsetsForWarps(Value block, ArrayRef<Reader> its, ArrayRef<int> contiguous) const {
    Layout layout = layoutOf(block);
    SmallVector<Traffic> traffic{
        {layout.threadBits, layout.registerBits(),
         contiguous.empty() && storesMatrices(kernel) && !layout.copyMask()}};
    for (const Reader &reader : its)
      traffic.push_back(reader.traffic);
    if (!contiguous.empty()) {
      for (Operation *user : block.getUsers()) {
        Layout wanted = layoutOf(isa<ConvertLayoutOp>(user) ? user->getResult(0) : block);
        traffic.push_back({wanted.threadBits, wanted.registerBits(), true});
      }
    }
    return chooseOffsets(llvm::to_vector(llvm::seq(layout.indexBits)),
                         elementBytes(block.getType()), traffic, contiguous);
  }

  /// `bytes` is 0 unless the block is a load that can become a copy.
  void stage(Value block, ArrayRef<Reader> its, int bytes) {
    dropUnusedViews(block);
    int size = elementBytes(block.getType());
    BitMap contiguous;
    if (bytes)
      contiguous = strides.of(block.getDefiningOp<LoadOp>().getPointer()).contiguousBits(size);
    if (auto box = boxes.find(block); box != boxes.end()) {
      Offsets offsets = panelsOf(box->second, size).offsets(indexBitsOf(block.getType()));
      if (llvm::all_of(its, [&](const Reader &some) { return some.accepts(offsets); }))
        return fill(block, its, offsets, 16, &box->second);
      boxes.erase(box);
    }
    if (llvm::all_of(its, [](const Reader &some) { return some.arrangements.empty(); }))
      return fill(block, its, offsetsForWarps(block, its, contiguous), bytes);

    BitMap leading = bytes ? contiguous : layoutOf(block).registerBits();
    leading.truncate(std::min<size_t>(leading.size(), bytes ? llvm::Log2_32(bytes / size) : 1));
    if (std::optional<Offsets> offsets = offsetsForWarpgroups(its, leading, /*insists=*/bytes))
      return fill(block, its, *offsets, bytes);
    if (bytes)
      return stage(block, its, 0);
    for (const Reader &reader : its)
      stage(block, reader, 0);
  }

  void fill(Value block, ArrayRef<Reader> its, const Offsets &offsets, int bytes,
            const Box *box = nullptr) {
    auto load = block.getDefiningOp<LoadOp>();
    auto type = TileType::get(block.getContext(), blockOf(block.getType()).dropEncoding(), offsets);

    // A copy starts as early as the load did. A write waits until a product needs it.
    auto users =
        llvm::map_to_vector(its, [](Reader reader) -> Operation * { return reader.standIn; });
    Operation *need = bytes ? load : keepsTiles ? firstOf(block, users) : users.front();
    ImplicitLocOpBuilder b(block.getLoc(), need);
    Value tile = TileAllocateOp::create(b, type);
    if (bytes) {
      if (box)
        copyAsBox(load, *box, tile);
      else
        TileCopyOp::create(b, load.getPointer(), tile, load.getMask(), bytes);
      readBack(block, tile);
      copied.push_back(load);
    } else {
      TileWriteOp::create(b, block, tile);
    }

    for (Reader reader : its) {
      b.setInsertionPoint(reader.standIn);
      auto seen =
          TileType::get(block.getContext(), blockOf(reader.standIn.getType(0)).dropEncoding(),
                        llvm::map_to_vector(reader.bits, [&](int bit) { return offsets[bit]; }));
      reader.standIn.getResult(0).replaceAllUsesWith(
          seen == type ? tile : TileViewOp::create(b, seen, tile));
      reader.standIn.erase();
    }
  }

  /// Whether the sums leave no room to read a tile before its elements are needed.
  bool isCrowded(Block &body) const {
    constexpr int kHalfOfRegisters = 128;
    int registers = 0;
    for (TileDotOp product : body.getOps<TileDotOp>())
      registers += layoutOf(product).registers();
    return registers >= kHalfOfRegisters;
  }

  /// Gives a load's other users their elements from its tile, in the layouts that they need.
  void readBack(Value loaded, Value tile) const {
    SmallVector<Operation *> conversions;
    for (Operation *user : loaded.getUsers())
      if (isa<ConvertLayoutOp>(user))
        conversions.push_back(user);
    for (Operation *conversion : conversions) {
      Value converted = conversion->getResult(0);
      bool isEarly = converted.use_empty() || !isCrowded(*conversion->getBlock());
      OpBuilder builder(isEarly ? conversion
                                : firstOf(converted, llvm::to_vector(converted.getUsers())));
      conversion->replaceAllUsesWith(
          TileReadOp::create(builder, conversion->getLoc(), converted.getType(), tile));
      conversion->erase();
    }
    if (loaded.use_empty())
      return;
    OpBuilder builder(firstOf(loaded, llvm::to_vector(loaded.getUsers())));
    loaded.replaceAllUsesWith(TileReadOp::create(builder, loaded.getLoc(), loaded.getType(), tile));
  }

  func::FuncOp kernel;
  int teamBits;
  const StrideAnalysis &strides;
  bool keepsTiles;                 ///< One tile serves all the products that read a block.
  DenseMap<Value, int> pieceBytes; ///< For each load, decided while the analysis is whole.
  DenseMap<Value, Box> boxes;
  llvm::MapVector<Value, std::vector<Reader>> readers;
  SmallVector<Operation *> copied;
};

struct StageOperands : impl::StageOperandsBase<StageOperands> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    FailureOr<Mapping> mapping = mappingOf(kernel);
    if (failed(mapping))
      return signalPassFailure();
    if (!hasProducts(kernel))
      return markAllAnalysesPreserved();

    Staging staging(kernel, int(llvm::Log2_32(mapping->threads)), getAnalysis<StrideAnalysis>(),
                    /*keepsTiles=*/stages > 0);
    if (stages > 1)
      findRings(staging);
    staging.run();
  }

  void findRings(Staging &staging) {
    const auto &accesses = getAnalysis<AccessAnalysis>();
    std::optional<BoxAnalysis> analysis;
    if (boxes)
      analysis.emplace(getOperation(), getAnalysis<StrideAnalysis>());
    // The copy engine sees this kernel's own stores only after a fence that costs too much.
    bool mayHaveWritten = false;
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      mayHaveWritten |= mayDisturbLoads(op) && op != getOperation();
      if (isa<LoopLikeOpInterface>(op))
        op->walk([&](Operation *inner) { mayHaveWritten |= mayDisturbLoads(inner); });
      auto loop = dyn_cast<scf::ForOp>(op);
      Lookahead ahead = loop ? findLookahead(loop, accesses) : Lookahead();
      for (AccessOpInterface read : ahead.reads) {
        auto load = cast<LoadOp>(*read);
        bool mayBeBox = analysis && (!mayHaveWritten || accesses.isInvariant(read));
        staging.prefetch(load, mayBeBox ? analysis->of(load) : std::nullopt);
      }
      for (Operation *source : ahead.ops)
        source->walk([&](LoadOp load) { staging.keepInRegisters(load); });
    });
  }
};

} // namespace

} // namespace nereid::ir
