#ifndef NEREID_SUPPORT_SHAPES_H
#define NEREID_SUPPORT_SHAPES_H

#include "nereid/Tensor.h"

#include <string>

namespace nereid {

/// "[2, 3]".
inline std::string describe(Sizes shape) {
  std::string text;
  for (std::int64_t size : shape)
    text += (text.empty() ? "" : ", ") + std::to_string(size);
  return "[" + text + "]";
}

} // namespace nereid

#endif // NEREID_SUPPORT_SHAPES_H
