#include "Errata.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/FormatVariadic.h"

namespace nereid::target {

static bool mayNegate(llvm::Value *value) {
  auto *op = llvm::dyn_cast<llvm::Instruction>(value);
  return op &&
         llvm::is_contained({llvm::Instruction::Sub, llvm::Instruction::SDiv}, op->getOpcode());
}

// For sm_90, ptxas 12.8 and 13.0 join two signed minima or maxima in one instruction, and lose a
// negation on the way:
//
//     neg.s32 n, b;  min.s32 t, a, n;  min.s32 r, t, c;      becomes      VIMNMX3 r, a, b, c
//
// It may first bring the two together by unrolling a loop, and it may be given PTX for an earlier
// GPU. So wherever an operand may end as a negation, a `prmt` that changes nothing hides that.
static void hideNegations(llvm::Function &kernel) {
  for (llvm::Instruction &instruction : instructions(kernel)) {
    auto *extremum = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&instruction);
    if (!extremum || !extremum->isSigned() || !extremum->getType()->isIntegerTy(32))
      continue;
    llvm::IRBuilder<> b(extremum);
    llvm::InlineAsm *same =
        llvm::InlineAsm::get(llvm::FunctionType::get(b.getInt32Ty(), b.getInt32Ty(), false),
                             "prmt.b32 $0, $1, $1, 0x3210;", "=r,r", false);
    for (llvm::Use &operand : extremum->args())
      if (mayNegate(operand))
        operand.set(b.CreateCall(same, operand.get()));
  }
}

// When ptxas 12.8 or 13.0 unrolls a loop, it takes what follows from a `wgmma` that starts afresh
// to be the same in all copies. Two turns of `total += int(sum(dot(a, b)))` give twice the
// second's.
static void keepProductsRolled(llvm::Function &kernel) {
  llvm::DominatorTree dominators(kernel);
  llvm::LoopInfo loops(dominators);
  for (llvm::Instruction &instruction : instructions(kernel)) {
    auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    auto *ptx = call ? llvm::dyn_cast<llvm::InlineAsm>(call->getCalledOperand()) : nullptr;
    if (ptx && ptx->getAsmString().contains("wgmma.mma_async"))
      for (llvm::Loop *loop = loops.getLoopFor(call->getParent()); loop;
           loop = loop->getParentLoop())
        loop->setLoopAlreadyUnrolled();
  }
}

void avoidErrata(llvm::Function &kernel) {
  hideNegations(kernel);
  keepProductsRolled(kernel);
}

// ptxas 12.8 and 13.0 negate 16 bits in a register of 32, and take the result to fit. So -(-32768)
// is 32768 to whatever widens, shifts or compares it. `abs` has the same fault, and so has a
// subtraction from what turns out to be 0. Products wrap as they should.
//
// The back end makes these instructions out of many others, such as an 8-bit negation.
static void rewrite(llvm::StringRef line, llvm::raw_ostream &out) {
  auto [opcode, rest] = line.split(" \t");
  llvm::SmallVector<llvm::StringRef, 3> operands;
  if (opcode.ends_with(".s16") && rest.starts_with("%rs") && rest.count(';') == 1 &&
      rest.consume_back(";"))
    rest.split(operands, ", ");
  if (opcode == "\tneg.s16" && operands.size() == 2)
    out << llvm::formatv("\tmul.lo.s16 \t{0}, {1}, -1;", operands[0], operands[1]);
  else if (opcode == "\tsub.s16" && operands.size() == 3)
    out << llvm::formatv("\tmad.lo.s16 \t{0}, {2}, -1, {1};", operands[0], operands[1],
                         operands[2]);
  else if (opcode == "\tabs.s16" && operands.size() == 2)
    out << llvm::formatv(
        "\t{{ .reg .b32 t; cvt.s32.s16 t, {1}; abs.s32 t, t; cvt.u16.u32 {0}, t; }", operands[0],
        operands[1]);
  else
    out << line;
}

std::string avoidErrata(llvm::StringRef ptx) {
  std::string text;
  llvm::raw_string_ostream out(text);
  llvm::interleave(
      llvm::split(ptx, '\n'), out, [&](llvm::StringRef line) { rewrite(line, out); }, "\n");
  return text;
}

} // namespace nereid::target
