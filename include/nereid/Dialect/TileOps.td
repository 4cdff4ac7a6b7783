#ifndef NEREID_TILEOPS_TD
#define NEREID_TILEOPS_TD

include "nereid/Dialect/Dialect.td"
include "nereid/Dialect/Interfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"

// Blocks in shared memory. Passes add these ops to laid-out block IR, with the waits between them.

class Nereid_TileOp<string mnemonic, list<Trait> traits = []>
    : Nereid_Op<"tile." # mnemonic, traits>;

defvar LaidOutBlock = AnyStaticShapeTensor;

def Nereid_TileAllocateOp : Nereid_TileOp<"allocate", [MeetsTeam,
    MemoryEffects<[MemAlloc<Nereid_SharedMemory>]>]> {
  let summary = "Makes room for a tile, or for a ring of them";
  let description = [{
    The result is the first of `stages` tiles. The memory lasts until its last use.

    ```mlir
    %ring = nereid.tile.allocate stages 3 : !nereid.tile<tensor<2x2xf32>, [4, 8]>
    ```
  }];
  let arguments = (ins DefaultValuedAttr<ConfinedAttr<I32Attr, [IntPositive]>, "1">:$stages);
  let results = (outs Nereid_Tile:$result);
  let assemblyFormat = "(`stages` $stages^)? attr-dict `:` qualified(type($result))";
}

def Nereid_TileStageOp : Nereid_TileOp<"stage", [Pure, AllTypesMatch<["ring", "result"]>]> {
  let summary = "One tile of a ring";
  let description = [{
    ```mlir
    %tile = nereid.tile.stage %ring[%slot] : !nereid.tile<tensor<2x2xf32>, [4, 8]>
    ```
  }];
  let arguments = (ins Nereid_Tile:$ring, I32:$slot);
  let results = (outs Nereid_Tile:$result);
  let assemblyFormat = "$ring `[` $slot `]` attr-dict `:` qualified(type($result))";
}

def Nereid_TileViewOp : Nereid_TileOp<"view", [Pure]> {
  let summary = "The same memory as another block";
  let description = [{
    A transpose or a reshape only reorders the offsets.

    ```mlir
    %t = nereid.tile.view %tile : !nereid.tile<tensor<2x2xf32>, [4, 8]>
                               to !nereid.tile<tensor<2x2xf32>, [8, 4]>
    ```
  }];
  let arguments = (ins Nereid_Tile:$source);
  let results = (outs Nereid_Tile:$result);
  let assemblyFormat = [{
    $source attr-dict `:` qualified(type($source)) `to` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Nereid_TileWriteOp : Nereid_TileOp<"write", [WritesShared]> {
  let summary = "Puts a block into a tile";
  let description = [{
    A barrier must come between this and any read.

    ```mlir
    nereid.tile.write %x to %tile : tensor<2xf32, #nereid.layout<[0]>>,
                                    !nereid.tile<tensor<2xf32>, [4]>
    ```
  }];
  let arguments = (ins LaidOutBlock:$value, Nereid_Tile:$tile);
  let assemblyFormat = "$value `to` $tile attr-dict `:` type($value) `,` qualified(type($tile))";
  let hasVerifier = 1;
}

def Nereid_TileReadOp : Nereid_TileOp<"read", [ReadsShared]> {
  let summary = "Takes a block from a tile, in any layout";
  let description = [{
    ```mlir
    %x = nereid.tile.read %tile : !nereid.tile<tensor<2xf32>, [4]>
                               -> tensor<2xf32, #nereid.layout<[0]>>
    ```
  }];
  let arguments = (ins Nereid_Tile:$tile);
  let results = (outs LaidOutBlock:$result);
  let assemblyFormat = "$tile attr-dict `:` qualified(type($tile)) `->` type($result)";
  let hasVerifier = 1;
}

def Nereid_TileCopyOp : Nereid_TileOp<"copy", [Nereid_AccessOpInterface,
    MemoryEffects<[MemRead, MemWrite<Nereid_SharedMemory>]>,
    OptionalTypesMatchWith<"mask has the pointer's shape", "pointer", "mask",
                           "::nereid::ir::maskLike($_self)">]> {
  let summary = "Starts a load into a tile, with zeros where the mask is off";
  let description = [{
    It moves pieces of 4, 8 or 16 `bytes`: those that lie together in the tile. Each piece must be
    in one thread, contiguous and aligned in global memory, and masked only at its end. Before any
    read come a `thread.commit`, a `thread.await` and a barrier.

    ```mlir
    nereid.tile.copy %p to %tile if %inside bytes 8
        : tensor<2x!nereid.ptr<f32>, #nereid.layout<[]>>, !nereid.tile<tensor<2xf32>, [4]>
    ```
  }];
  let arguments = (ins RankedTensorOf<[Nereid_Pointer]>:$pointer, Nereid_Tile:$tile,
                       Optional<RankedTensorOf<[I1]>>:$mask, I32Attr:$bytes);
  let assemblyFormat = [{
    $pointer `to` $tile (`if` $mask^)? `bytes` $bytes attr-dict `:` type($pointer) `,`
    qualified(type($tile))
  }];
  let extraClassDeclaration = [{
    bool reads() { return true; }
    bool writes() { return false; }
    /// The index bits within a piece, lowest address first.
    BitMap getPieceBits();
  }];
  let hasVerifier = 1;
}

def Nereid_TileCopyBoxOp : Nereid_TileOp<"copy_box", [Nereid_AccessOpInterface, AttrSizedOperandSegments,
    MemoryEffects<[MemRead, MemWrite<Nereid_SharedMemory>]>]> {
  let summary = "Starts a load of evenly spaced rows into a tile, which one thread asks for";
  let description = [{
    The tile's first element is at `column` and `row` of a window whose own first element is at
    `pointer`. The tensor map gives the window's stride and extents, and outside it are zeros.
    A ring gives the copy its mbarrier, whose phase ends when the whole tile has arrived.

    If `shared` holds, the other thread block of a pair makes the same copy. Each then loads one
    half, for both.

    ```mlir
    nereid.tile.copy_box %corner[%column, %row] by %map to %tile on %full
        : !nereid.ptr<f16>, !nereid.tile<tensor<8x64xf16>, [2, 4, 8, 16, 32, 64, 144, 288, 576]>
    ```
  }];
  let arguments = (ins Nereid_Pointer:$pointer, I32:$column, I32:$row, I64:$map, Nereid_Tile:$tile,
                       Optional<I64>:$mbarrier, Optional<I1>:$shared);
  let assemblyFormat = [{
    $pointer `[` $column `,` $row `]` `by` $map `to` $tile (`on` $mbarrier^)?
    (`shared` $shared^)? attr-dict `:`
    qualified(type($pointer)) `,` qualified(type($tile))
  }];
  let extraClassDeclaration = [{
    bool reads() { return true; }
    bool writes() { return false; }
    ::mlir::Value getMask() { return {}; }
    ::mlir::MutableOperandRange getMaskMutable() { return {*this, 0, 0}; }
  }];
}

def Nereid_TileDotOp : Nereid_TileOp<"dot", [ReadsShared, MeetsTeam, MixesElements,
                                             AllTypesMatch<["addend", "result"]>]> {
  let summary = "A `dot` that reads its operands step by step";
  let description = [{
    With `on_units` it runs on the matrix units. The sum is then laid out as their fragments are,
    and the left operand may be a block that is too. Otherwise it is made of FMAs, in any layout.

    With `in_warpgroups` too it only starts. Its result may be the addend of another such product,
    and must go through a `thread.finish` before any other use.

    ```mlir
    %d = nereid.tile.dot %a, %b, %c precision tf32 on_units
           : !left_tile, !right_tile -> tensor<16x8xf32, #nereid.layout<[1, 2, 3, 4, 5]>>
    ```
  }];
  let arguments = (ins AnyTypeOf<[Nereid_Tile, LaidOutBlock]>:$left, Nereid_Tile:$right,
                       LaidOutBlock:$addend,
                       DefaultValuedAttr<Nereid_Precision, "Precision::IEEE">:$precision,
                       UnitAttr:$onUnits, UnitAttr:$inWarpgroups);
  let results = (outs LaidOutBlock:$result);
  let assemblyFormat = [{
    $left `,` $right `,` $addend
    oilist(`precision` $precision | `on_units` $onUnits | `in_warpgroups` $inWarpgroups) attr-dict
    `:` type($left) `,` qualified(type($right)) `->` type($result)
  }];
  let hasVerifier = 1;
}

#endif // NEREID_TILEOPS_TD
