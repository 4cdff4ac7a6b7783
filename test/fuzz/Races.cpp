// Programs that race. What one reads from `race` can't be foreseen, so it goes into expressions
// whose results don't depend on it, as long as the whole team has seen the same.

#include "Generator.h"

namespace nereid::fuzz {

Expression Generator::throughRace(const Expression &source) {
  Shape shape = source.shape.empty() ? usualShape : source.shape;
  std::string cell = fillIn("race + {}", below(kRaceCells));
  const char *hint = among({"''", "''", "'.cg'", "'.cv'"});
  std::string text;
  switch (below(4)) {
  case 0:
    text = fillIn("by_either_branch({}, {}, {}, {})", source, rowMajor(shape), cell, hint);
    break;
  case 1:
    text = fillIn("after_some_turns({}, {}, {}, {})", source, rowMajor(shape), cell, hint);
    break;
  case 2:
    text = fillIn("if_all_equal({}, {}, {}, {}, None)", source, rowMajor(shape), cell, hint);
    break;
  default:
    // A cell for each place along one axis. Threads along the others hold copies of it.
    int axis = below(shape.size());
    text = fillIn("if_all_equal({}, {}, race + {} % {}, {}, {})", source, rowMajor(shape),
                  range(shape, axis), kRaceCells, hint, axis);
  }
  return {source.type, source.shape, text, source.evaluate};
}

} // namespace nereid::fuzz
