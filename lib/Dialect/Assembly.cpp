#include "nereid/Dialect/Assembly.h"
#include "nereid/Dialect/Dialect.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;

namespace nereid::ir {

//===----------------------------------------------------------------------===//
// The text
//===----------------------------------------------------------------------===//

std::string withoutComments(StringRef text) {
  std::string code;
  while (!text.empty()) {
    if (text.starts_with("//")) {
      text = text.substr(text.find('\n'));
    } else if (text.consume_front("/*")) {
      text = text.split("*/").second;
      code += ' ';
    } else {
      code += text.front();
      text = text.drop_front();
    }
  }
  return code;
}

static bool isInWord(char c) { return llvm::isAlnum(c) || StringRef("_.%$").contains(c); }

/// Takes a name, a register or an opcode with its modifiers, after any punctuation.
static StringRef takeWord(StringRef &text) {
  text = text.drop_until(isInWord);
  StringRef word = text.take_while(isInWord);
  text = text.drop_front(word.size()).ltrim();
  return word;
}

/// Takes the labels and the guard from the front of a statement, and then its opcode.
static StringRef takeOpcode(StringRef &statement, SmallVectorImpl<StringRef> &labels) {
  while (true) {
    bool isGuard = statement.take_until(isInWord).contains('@');
    StringRef word = takeWord(statement);
    if (statement.starts_with(":") && !statement.starts_with("::"))
      labels.push_back(word);
    else if (!isGuard)
      return word;
  }
}

static void observe(Conduct &conduct, StringRef statement, SmallVectorImpl<StringRef> &labels) {
  auto mentions = [whole = statement](std::initializer_list<StringRef> parts) {
    return llvm::any_of(parts, [&](StringRef part) { return whole.contains(part); });
  };
  StringRef opcode = takeOpcode(statement, labels);
  auto is = [&](std::initializer_list<StringRef> families) {
    return llvm::is_contained(families, opcode.split('.').first);
  };
  conduct.varies |= is({"activemask", "elect", "match", "shfl"}) ||
                    mentions({"%tid", "%laneid", "%warpid", "%lanemask"});
  conduct.meets |= is({"activemask", "bar", "barrier", "exit", "ret"}) || mentions({".sync"});
  conduct.seesThreads |=
      conduct.varies || conduct.meets ||
      mentions({".shared", "%ntid", "%ctaid", "%nctaid", "%cluster", "%ncluster"});
  conduct.drifts |= mentions({"%clock", "%globaltimer", "%smid"});
  if (opcode.empty() || opcode.starts_with("."))
    return;
  ++conduct.instructions;
  conduct.orders |= is({"bar", "barrier", "fence", "membar"}) || mentions({"griddepcontrol.wait"});
  conduct.writes |= is({"brkpt", "call", "exit", "ret", "trap"});
  conduct.loops |= is({"bra"}) && llvm::is_contained(labels, takeWord(statement));
  if (statement.contains('[') && !opcode.contains("prefetch")) {
    conduct.reads |= !is({"st", "red"});
    conduct.writes |= !is({"ld", "ldu"});
  }
}

Conduct conductOf(StringRef text, StringRef constraints) {
  Conduct conduct{.orders = constraints.contains("~{memory}")};
  std::string code = withoutComments(text);
  // What makes a label unique is no part of its statement.
  for (size_t at = 0; (at = code.find("${:uid}", at)) != std::string::npos;)
    code.erase(at, StringRef("${:uid}").size());
  SmallVector<StringRef> labels;
  for (StringRef statement : llvm::split(code, ';'))
    observe(conduct, statement, labels);
  return conduct;
}

static std::string flawOfText(StringRef text, size_t registers) {
  std::string code = withoutComments(text);
  if (!llvm::all_of(code, [](char c) { return llvm::isPrint(c) || llvm::isSpace(c); }))
    return "outside its comments, PTX has only printable ASCII";
  for (StringRef rest = code; (rest = rest.substr(rest.find('$'))).consume_front("$");) {
    if (rest.consume_front("$") || rest.consume_front("{:uid}"))
      continue;
    bool isBraced = rest.consume_front("{");
    size_t number = 0;
    if (rest.consumeInteger(10, number) ||
        (isBraced && !rest.consume_front("}") && !rest.consume_front(":r}")))
      return "a '$' in the assembly must start a register's number, as in $1 or ${1}, or be '$$'";
    if (number >= registers)
      return "the assembly uses $" + std::to_string(number) + ", and the constraints end at $" +
             std::to_string(registers - 1);
  }
  return {};
}

//===----------------------------------------------------------------------===//
// The constraints
//===----------------------------------------------------------------------===//

llvm::Expected<SmallVector<Constraint>> parseConstraints(StringRef constraints) {
  SmallVector<Constraint> parsed;
  if (constraints.trim().empty())
    return parsed;
  for (StringRef piece : llvm::split(constraints, ',')) {
    StringRef code = piece.trim();
    auto refuse = [&](const Twine &cause) {
      return llvm::createStringError("the constraint '" + piece.trim() + "' " + cause);
    };
    if (code.starts_with("~{") && code.ends_with("}"))
      continue;
    Constraint constraint{.isOutput = code.consume_front("=")};
    if (constraint.isOutput && !parsed.empty() && !parsed.back().isOutput)
      return refuse("follows an input, and outputs come first");
    // Every output is taken for an early clobber.
    if (constraint.isOutput)
      code.consume_front("&");
    constraint.bits = llvm::StringSwitch<unsigned>(code)
                          .Case("b", 1)
                          .Cases({"c", "h"}, 16)
                          .Cases({"r", "f"}, 32)
                          .Cases({"l", "d", "N"}, 64)
                          .Default(0);
    if (unsigned output = 0; !constraint.isOutput && !code.getAsInteger(10, output)) {
      if (output >= parsed.size() || !parsed[output].isOutput ||
          llvm::is_contained(llvm::map_range(parsed, std::mem_fn(&Constraint::tiedTo)), output))
        return refuse("must be the number of an output that no other input has");
      constraint = {.bits = parsed[output].bits, .tiedTo = output};
    } else if (constraint.bits == 0 && (constraint.isOutput || (code != "n" && code != "i"))) {
      return refuse("is unknown: a register is one of b, h, r, f, l and d, after '=' for an "
                    "output, and an input may also be n or an output's number");
    }
    parsed.push_back(constraint);
  }
  return parsed;
}

unsigned bitsInRegister(Type type) {
  return getElementTypeOrSelf(type).isInteger(1) ? 1 : 8 * elementBytes(type);
}

unsigned elementsInRegister(Type type, unsigned pack) {
  return std::clamp(32 / bitsInRegister(type), 1U, pack);
}

/// As in LLVM, an integer is widened or cut to fit. Anything else that is cut has lost its meaning.
static std::string flawOfRegister(Constraint constraint, Type type, unsigned pack) {
  bool isInteger = getElementTypeOrSelf(type).isInteger();
  unsigned count = elementsInRegister(type, pack), bits = count * bitsInRegister(type);
  if (bitsInRegister(type) == 1 && pack > 1)
    return "would hold several bools, which can't be packed: convert them first";
  if (constraint.bits == 0)
    return isInteger && count == 1 ? "" : "is an immediate, so it must be one integer";
  if (constraint.bits == 1 && bits != 1)
    return "is a predicate, so it must be a bool";
  if (constraint.bits < bits && (!isInteger || count > 1))
    return "has " + std::to_string(constraint.bits) + " bits, and must hold " +
           std::to_string(bits);
  return {};
}

std::string flawOfAssembly(StringRef text, StringRef constraints, unsigned pack,
                           TypeRange arguments, TypeRange results) {
  if (!llvm::isPowerOf2_32(pack))
    return "pack must be a power of two, not " + std::to_string(pack);
  if (results.empty())
    return "an assembly needs at least one result, though nothing need use it";
  llvm::Expected<SmallVector<Constraint>> parsed = parseConstraints(constraints);
  if (!parsed)
    return llvm::toString(parsed.takeError());

  SmallVector<Type> held;
  for (bool isOutput : {true, false}) {
    size_t before = held.size();
    for (Type type : isOutput ? results : arguments)
      held.append(pack / elementsInRegister(type, pack), type);
    size_t named = llvm::count_if(*parsed, [&](Constraint c) { return c.isOutput == isOutput; });
    if (named != held.size() - before)
      return std::string("with pack=") + std::to_string(pack) + " the " +
             (isOutput ? "results" : "arguments") + " take " +
             std::to_string(held.size() - before) + (isOutput ? " output" : " input") +
             (held.size() - before == 1 ? " register" : " registers") +
             ", and the constraints have " + std::to_string(named);
  }
  for (auto [number, constraint, type] : llvm::enumerate(*parsed, held))
    if (std::string flaw = flawOfRegister(constraint, type, pack); !flaw.empty())
      return "$" + std::to_string(number) + " " + flaw;
  return flawOfText(text, held.size());
}

} // namespace nereid::ir
