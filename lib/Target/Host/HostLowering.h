#ifndef NEREID_LIB_TARGET_HOST_HOSTLOWERING_H
#define NEREID_LIB_TARGET_HOST_HOSTLOWERING_H

#include "Lowering.h"
#include "nereid/Support/KernelABI.h"

namespace nereid::target {

class HostLowering final : public Lowering {
public:
  /// `level` is that of x86-64, or 0 to emulate a GPU.
  HostLowering(mlir::FunctionOpInterface kernel, Mapping mapping, int level);

  /// Gives the kernel the signature of a `HostEntry`.
  void adoptInterface();

private:
  // LowerForHost.cpp
  Value pointer(Value address);
  Value read(Type type, Value address);
  void write(Value address, Value value);
  /// A member of the `HostThread`.
  Value field(Type type, size_t offset);
  void wait(HostWait scope);
  bool addsAtomically(Type element) const override;
  Value offsetOfRank(Value rank);
  Value addressOf(const Piece &piece);
  Value unlessMasked(const Piece &piece, Value value, Value other);
  Words load(ir::ThreadLoadOp op, const Piece &piece) override;
  void store(ir::ThreadStoreOp op, const Piece &piece) override;
  Value update(ir::ThreadAtomicOp op, const Piece &piece) override;
  Value specialRegister(ir::Register which);
  Value ownRank();
  Value sharedOf(Value rank);
  Value shuffle(ir::ThreadShuffleOp op);
  void print(ir::ThreadPrintOp op);
  std::optional<Value> lowerMachineOp(mlir::Operation *op) override;

  // HostMath.cpp
  Value extend(Value small) override;
  Value truncate(Value wide, Type element) override;
  Value lowerExtreme(mlir::Operation *op);
  Value lowerArithmetic(mlir::Operation *op) override;

  // Vectors.cpp
  Value pointersOf(Value slot, Value address);
  std::optional<Value> lowerVectorOp(mlir::Operation *op);

  // UnitCalls.cpp
  Value callUnits(HostCall which, mlir::ValueRange arguments = {});
  void callUnitsIf(Value condition, HostCall which, mlir::ValueRange arguments);
  /// Lets the units see that nothing is under way at the place of an access.
  void announce(ir::Space space, const Piece &piece, Value address, bool writes);
  /// Puts vectors in a mailbox with room for at least so many bytes, and gives its address.
  Value post(mlir::ValueRange inputs, int64_t bytes = 0);
  Value collect(mlir::VectorType type, Value address);
  /// An instruction of the whole warp. Its results, if it has a `type`, follow the first `kept`
  /// inputs in the mailbox.
  Value runInWarp(HostCall which, mlir::ValueRange arguments, mlir::ValueRange inputs, size_t kept,
                  mlir::VectorType type);
  Value multiply(ir::ThreadMmaOp op);
  Value multiply(ir::ThreadMultiplyOp op);
  void finish(ir::ThreadFinishOp op);
  /// Returns whether `op` is one of the copies, sends and mbarriers, or a wait for them.
  bool lowerAsynchronous(mlir::Operation *op);

  int level;
  Type pointerType;
  bool copies = false; ///< Whether the kernel starts any copy or product that goes on by itself.
  Value self;          ///< The `HostThread`.
};

} // namespace nereid::target

#endif // NEREID_LIB_TARGET_HOST_HOSTLOWERING_H
