#include "Fragments.h"
#include "Swizzles.h"
#include "nereid/Analysis/Lookahead.h"
#include "nereid/Analysis/Trend.h"
#include "nereid/Dialect/Kernel.h"
#include "nereid/Transforms/Passes.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace nereid::ir {

#define GEN_PASS_DEF_STAGEOPERANDS
#include "nereid/Transforms/Passes.h.inc"

namespace {

/// A block as the rearranged elements of an earlier one.
struct Rearranged {
  Value source;
  BitMap bits; ///< For each index bit, that of the source.

  explicit Rearranged(Value block)
      : source(block), bits(llvm::to_vector<20>(llvm::seq(indexBitsOf(block.getType())))) {
    while (
        isa_and_present<TransposeOp, ReshapeOp, HintOp, ConvertLayoutOp>(source.getDefiningOp())) {
      if (auto transpose = source.getDefiningOp<TransposeOp>())
        for (BitRelation relation = transpose.getBitRelation(); int &bit : bits)
          bit = relation.bits[bit];
      source = source.getDefiningOp()->getOperand(0);
    }
  }

  BitMap inSource(ArrayRef<int> some) const {
    return llvm::map_to_vector<20>(some, [&](int bit) { return bit == kNoBit ? bit : bits[bit]; });
  }
};

/// A product's operand that will come from a tile.
struct Reader {
  UnrealizedConversionCastOp standIn;
  BitMap bits;
  Traffic traffic;
};

class Staging {
public:
  Staging(func::FuncOp kernel, int teamBits, const StrideAnalysis &strides, bool keepsTiles)
      : kernel(kernel), teamBits(teamBits), strides(strides), keepsTiles(keepsTiles) {
    if (keepsTiles)
      kernel.walk([&](LoadOp load) { pieceBytes[load] = copyBytes(load); });
  }

  /// Makes a load into a copy even though no product reads it.
  void prefetch(LoadOp load) {
    if (pieceBytes.lookup(load))
      readers[load];
  }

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
    auto fromTile = [&](Value block, OperandLayout wanted) -> Value {
      Rearranged view(block);
      llvm::erase(wanted.stepBits, kNoBit);
      auto standIn = UnrealizedConversionCastOp::create(b, block.getType(), ValueRange());
      readers[view.source].push_back(
          {standIn,
           view.bits,
           {view.inSource(wanted.threadBits), view.inSource(wanted.stepBits), true}});
      return standIn.getResult(0);
    };
    Value left = kept ? op.getLeft() : fromTile(op.getLeft(), plan.left);
    Value right = fromTile(op.getRight(), plan.right);
    Value result =
        TileDotOp::create(b, left, right, op.getAddend(), op.getPrecision(), product.onUnits);
    op.replaceAllUsesWith(result);
    // Products are replaced in order, so no block in `readers` comes from this one yet.
    op.erase();
  }

  /// Erases the rearrangements of `block` that only products used.
  void dropUnusedViews(Value block) {
    for (Operation *user : llvm::to_vector(block.getUsers())) {
      if (!isa<TransposeOp, ReshapeOp, HintOp, ConvertLayoutOp>(user))
        continue;
      dropUnusedViews(user->getResult(0));
      if (user->use_empty())
        user->erase();
    }
  }

  /// The size of the pieces in which `cp.async` can make this load, or 0.
  int copyBytes(LoadOp load) const {
    Value other = load.getOther(), mask = load.getMask();
    if (!hasMatrixUnits(kernel) || load.getIsVolatile() || isDivergent(load) ||
        load.getCache() == Cache::CV || getElementTypeOrSelf(load.getType()).isInteger(1) ||
        (other && !matchPattern(other, m_Zero()) && !matchPattern(other, m_PosZeroFloat())))
      return 0;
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

  /// `bytes` is 0 unless the block is a load that becomes a copy.
  void stage(Value block, ArrayRef<Reader> its, int bytes) {
    dropUnusedViews(block);
    auto load = block.getDefiningOp<LoadOp>();
    int size = elementBytes(block.getType());
    Layout layout = layoutOf(block);
    SmallVector<Traffic> traffic{{layout.threadBits, layout.registerBits()}};
    for (const Reader &reader : its)
      traffic.push_back(reader.traffic);

    BitMap contiguous;
    if (bytes) {
      contiguous = strides.of(load.getPointer()).contiguousBits(size);
      for (Operation *user : block.getUsers()) {
        Layout wanted = layoutOf(isa<ConvertLayoutOp>(user) ? user->getResult(0) : block);
        traffic.push_back({wanted.threadBits, wanted.registerBits(), true});
      }
    }
    auto all = llvm::to_vector(llvm::seq(layout.indexBits));
    Offsets offsets = chooseOffsets(all, size, traffic, contiguous);
    auto type = TileType::get(block.getContext(), blockOf(block.getType()).dropEncoding(), offsets);

    // A copy starts as early as the load did. A write waits until a product needs it.
    auto users =
        llvm::map_to_vector(its, [](Reader reader) -> Operation * { return reader.standIn; });
    Operation *need = bytes ? load : keepsTiles ? firstOf(block, users) : users.front();
    ImplicitLocOpBuilder b(block.getLoc(), need);
    Value tile = TileAllocateOp::create(b, type);
    if (bytes) {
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

  /// Gives a load's other users their elements from its tile, in the layouts that they need.
  static void readBack(Value loaded, Value tile) {
    SmallVector<Operation *> conversions;
    for (Operation *user : loaded.getUsers())
      if (isa<ConvertLayoutOp>(user))
        conversions.push_back(user);
    for (Operation *conversion : conversions) {
      OpBuilder builder(conversion);
      conversion->replaceAllUsesWith(
          TileReadOp::create(builder, conversion->getLoc(), conversion->getResultTypes()[0], tile));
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
      kernel.walk([&](scf::ForOp loop) {
        for (AccessOpInterface read : findLookahead(loop, getAnalysis<AccessAnalysis>()).reads)
          staging.prefetch(cast<LoadOp>(read.getOperation()));
      });
    staging.run();
  }
};

} // namespace

} // namespace nereid::ir
