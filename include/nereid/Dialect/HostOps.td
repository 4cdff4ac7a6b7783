#ifndef NEREID_HOSTOPS_TD
#define NEREID_HOSTOPS_TD

include "nereid/Dialect/Dialect.td"

// What thread IR has besides, for a program that runs as loops. Only the CPU has a lowering.
class Nereid_HostOp<string mnemonic, list<Trait> traits = []>
    : Nereid_Op<"host." # mnemonic, traits>;

class ScalarOrVectorOf<list<Type> elements>
    : AnyTypeOf<!listconcat(elements, [FixedVectorOfRankAndType<[1], elements>])>;
def Nereid_Chunk : ScalarOrVectorOf<[I8, I16, I32, I64, F16, BF16, F32, F64]>;
def Nereid_Flags : FixedVectorOfRankAndType<[1], [I1]>;
def Nereid_Slot : Type<CPred<"::mlir::isa<::nereid::ir::SlotType>($_self)">, "slot">,
                  BuildableType<"$_builder.getType<::nereid::ir::SlotType>()">;

class HasMaskFor<string value> : OptionalTypesMatchWith<
    "the mask has a flag for each element", value, "mask", "::nereid::ir::maskLike($_self)">;

def Nereid_HostAllocateOp : Nereid_HostOp<"allocate", [MemoryEffects<[MemAlloc]>]> {
  let summary = "Memory of the program's own, which lasts until its last use";
  let description = [{
    ```mlir
    %slot = nereid.host.allocate 4096
    ```
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntPositive]>:$bytes);
  let results = (outs Nereid_Slot:$result);
  let assemblyFormat = "$bytes attr-dict";
}

def Nereid_HostLoadOp : Nereid_HostOp<"load", [AttrSizedOperandSegments, MemoryEffects<[MemRead]>,
    HasMaskFor<"result">,
    OptionalTypesMatchWith<"other is like the result", "result", "other", "$_self">]> {
  let summary = "Reads consecutive elements at one address, or one at each of a vector of them";
  let description = [{
    In a slot, an address counts bytes from the slot's start. An element whose mask is off isn't
    read, and is taken from `other`.

    ```mlir
    %x = nereid.host.load %address if %inside else %zeros : i64 -> vector<16xf32>
    %y = nereid.host.load %offsets in %slot : vector<16xi64> -> vector<16xf32>
    ```
  }];
  let arguments = (ins ScalarOrVectorOf<[I64]>:$address, Optional<Nereid_Slot>:$slot,
                       Optional<Nereid_Flags>:$mask, Optional<Nereid_Chunk>:$other);
  let results = (outs Nereid_Chunk:$result);
  let assemblyFormat = [{
    $address (`in` $slot^)? (`if` $mask^ `else` $other)? attr-dict `:` type($address) `->`
    type($result)
  }];
  let hasVerifier = 1;
}

def Nereid_HostStoreOp : Nereid_HostOp<"store", [AttrSizedOperandSegments,
    MemoryEffects<[MemWrite]>, HasMaskFor<"values">]> {
  let summary = "Writes what `nereid.host.load` would read";
  let description = [{
    ```mlir
    nereid.host.store %address, %x if %inside : i64, vector<16xf32>
    ```
  }];
  let arguments = (ins ScalarOrVectorOf<[I64]>:$address, Optional<Nereid_Slot>:$slot,
                       Nereid_Chunk:$values, Optional<Nereid_Flags>:$mask);
  let assemblyFormat = [{
    $address (`in` $slot^)? `,` $values (`if` $mask^)? attr-dict `:` type($address) `,`
    type($values)
  }];
  let hasVerifier = 1;
}

#endif // NEREID_HOSTOPS_TD
