#ifndef NEREID_DIALECT_STABLE_H
#define NEREID_DIALECT_STABLE_H

#include <string_view>

namespace nereid::ir {

/// The ops of block IR that users may write and store. Every later release must read what is listed
/// here, so neither a new op nor a new MLIR adds to it by itself.
// clang-format off
inline constexpr std::string_view kStableOps[] = {
    "nereid.addptr", "nereid.arange", "nereid.assert", "nereid.atomic", "nereid.barrier",
    "nereid.broadcast", "nereid.dot", "nereid.gather", "nereid.hint", "nereid.histogram", "nereid.join",
    "nereid.libdevice", "nereid.load", "nereid.num_programs", "nereid.pointer_cast", "nereid.print",
    "nereid.program_id", "nereid.reduce", "nereid.reshape", "nereid.scan", "nereid.splat",
    "nereid.split", "nereid.store", "nereid.transpose", "nereid.yield",

    "nereid.assembly", "nereid.clock", "nereid.map", "nereid.multiprocessor", "nereid.slice",

    "arith.addf", "arith.addi", "arith.addui_extended", "arith.andi", "arith.bitcast",
    "arith.ceildivsi", "arith.ceildivui", "arith.cmpf", "arith.cmpi", "arith.constant",
    "arith.divf", "arith.divsi", "arith.divui", "arith.extf", "arith.extsi", "arith.extui",
    "arith.floordivsi", "arith.fptosi", "arith.fptoui", "arith.maximumf", "arith.maxnumf",
    "arith.maxsi", "arith.maxui", "arith.minimumf", "arith.minnumf", "arith.minsi", "arith.minui",
    "arith.mulf", "arith.muli", "arith.mulsi_extended", "arith.mului_extended", "arith.negf",
    "arith.ori", "arith.remf", "arith.remsi", "arith.remui", "arith.select", "arith.shli",
    "arith.shrsi", "arith.shrui", "arith.sitofp", "arith.subf", "arith.subi", "arith.truncf",
    "arith.trunci", "arith.uitofp", "arith.xori",

    "math.absf", "math.absi", "math.acos", "math.acosh", "math.asin", "math.asinh", "math.atan",
    "math.atan2", "math.atanh", "math.cbrt", "math.ceil", "math.copysign", "math.cos", "math.cosh",
    "math.ctlz", "math.ctpop", "math.cttz", "math.erf", "math.erfc", "math.exp", "math.exp2",
    "math.expm1", "math.floor", "math.fma", "math.isfinite", "math.isnan", "math.log", "math.log10",
    "math.log1p", "math.log2", "math.powf", "math.round", "math.roundeven", "math.rsqrt",
    "math.sin", "math.sinh", "math.sqrt", "math.tan", "math.tanh", "math.trunc",

    "scf.condition", "scf.for", "scf.if", "scf.while", "scf.yield", "func.return",
};
// clang-format on

} // namespace nereid::ir

#endif // NEREID_DIALECT_STABLE_H
