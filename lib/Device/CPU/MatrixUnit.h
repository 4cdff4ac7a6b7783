// `ldmatrix`, `stmatrix`, `mma.sync` and `wgmma` for a whole warp.
//
// This follows the PTX manual's figures and shares no table with the compiler, so that a mistake in
// either shows as a wrong result.

#ifndef NEREID_DEVICE_CPU_MATRIXUNIT_H
#define NEREID_DEVICE_CPU_MATRIXUNIT_H

#include "nereid/Support/FunctionRef.h"
#include "nereid/Support/KernelABI.h"
#include "nereid/Support/Mapping.h"

#include <array>

namespace nereid::device::cpu {

/// Each lane's operands, as `HostCall` lists them.
using Mailboxes = std::array<std::byte *, kWarpSize>;

/// `rowAt` gives the 16 bytes at an address.
void loadMatrices(const Mailboxes &lanes, std::size_t instructions, std::size_t count,
                  bool transposed, FunctionRef<const std::byte *(std::uint64_t)> rowAt);
void storeMatrices(const Mailboxes &lanes, std::size_t instructions, std::size_t count,
                   bool transposed, FunctionRef<std::byte *(std::uint64_t)> rowAt);

void multiplyFragments(const Mailboxes &lanes, HostElement element, std::size_t lefts,
                       std::size_t rights);

/// Where the hardware puts what would be at this offset of shared memory, in rows of so many bytes.
inline std::uint64_t swizzled(std::uint64_t offset, std::uint64_t rowBytes) {
  return rowBytes == 0 ? offset : offset ^ (offset >> 3 & (rowBytes - 16));
}

/// The part of the warpgroup's warp number `warp`. The tiles are offsets in shared memory, and
/// `pieceAt` gives the 16 bytes at one.
void multiplyInWarpgroup(const Mailboxes &lanes, std::size_t warp, const HostProduct &product,
                         std::uint64_t left, std::uint64_t right,
                         FunctionRef<const std::byte *(std::uint64_t)> pieceAt);

} // namespace nereid::device::cpu

#endif // NEREID_DEVICE_CPU_MATRIXUNIT_H
