// The compiler: pure, thread-safe functions from a source, a signature, a mapping and a target to
// an artifact. They throw `Error`.

#ifndef NEREID_COMPILER_COMPILER_H
#define NEREID_COMPILER_COMPILER_H

#include "nereid/Frontend/Source.h"
#include "nereid/Support/Artifact.h"
#include "nereid/Support/Target.h"

namespace nereid::compiler {

/// What a specialized kernel is like, whatever its mapping. It guides the choice of one.
struct Traits {
  int blockElements = 1;     ///< The size of the largest block.
  int accessBytes = 4;       ///< The widest access that one thread can make to such a block.
  int elementBytes = 4;      ///< The size of an element in that access.
  int liveBytes = 4;         ///< The most bytes of such blocks that are live at once, per element.
  bool communicates = false; ///< Threads exchange values: it reduces, scans or gathers.
  bool polls = false;        ///< It may wait for other programs, which must then run beside it.
  bool mayPollForever = false; ///< Otherwise it gives up in the end.
  /// About how many instructions each thread has, and how many more the team's threads share out.
  long long ownInstructions = 0, sharedInstructions = 0;
  long long touchedBytes = 0; ///< By a program that makes each of its accesses once.
  /// The arguments that it may write through, read through, and be steered by: what it reads there
  /// decides an address, a mask or a branch.
  std::vector<int> written, read, steering;
  bool writesUntraced = false;     ///< It writes through a pointer that comes from no argument.
  bool hasUncheckedAccess = false; ///< Its inline assembly reads or writes, who knows where.
  bool seesThreads = false;        ///< Its inline assembly takes a program to be one thread block.
  int threads = 0;                 ///< If not 0, the only team that it may have.
  int rowElements = 0;             ///< The longest axis that it reduces.
  bool meetsInLoop = false;        ///< It communicates in each turn of some loop.
  /// What it could prefetch: in one turn of the loop that has the most, and only once.
  int turnBytes = 0, lateBytes = 0;
  int earlyBytes = 0;     ///< The most that a loop could load into registers a turn early.
  bool mayUnroll = false; ///< Some loop could do so for several turns at once.

  int sumWords = 0;   ///< The registers, of all threads, for the largest matrix product. 0 if none.
  int stageBytes = 0; ///< The most that one step of a loop of products could load ahead.
  /// The rest is of the loop that loads that much.
  int sumRows = 0;        ///< The fewest rows of any product.
  int loopWords = 0;      ///< The registers, of all threads, for all its sums.
  int heldBytes = 0;      ///< The shared memory for operands that no ring brings.
  bool chains = false;    ///< One product's operand is computed from another's sum.
  bool isRegular = false; ///< All its loads can be boxes, and all programs take equally many turns.
  bool hasShortRows = false; ///< A box takes less than a line of the L2 from each row.
  bool straddles = false;    ///< The rows of a box don't all start on lines.
  /// They do so only if each of these arguments is a multiple of the number beside it.
  std::vector<std::pair<int, int>> lineDivisors;
  bool mayPersist = false; ///< A thread block could load for one program while it ends another.
  bool maySplit = false;   ///< A cluster could share out the turns of its loop.

  int vectorBytes = 0; ///< The widest piece that a thread can move, summed over all accesses.

  long long instructionsAmong(int team) const {
    return ownInstructions + sharedInstructions / team;
  }
};

enum class Stage { Block, Layout, Thread, LLVM, Assembly };

/// Stands for `Traits::threads` if the kernel asks for a team and `Machine` has none. Nothing else
/// is known then.
inline constexpr int kTeamUnknown = -1;

Traits analyze(const frontend::KernelSource &source, const Signature &signature,
               frontend::Machine machine);

/// `label` is appended to the name of the entry in PTX.
Artifact compile(const frontend::KernelSource &source, const Signature &signature, Mapping mapping,
                 Target target, std::string_view label = {});

/// Compiles up to `stage` and returns the text at that level.
std::string print(const frontend::KernelSource &source, const Signature &signature, Mapping mapping,
                  Target target, Stage stage);

} // namespace nereid::compiler

#endif // NEREID_COMPILER_COMPILER_H
