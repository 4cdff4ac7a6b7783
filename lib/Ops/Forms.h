// An operator fits its kernels to its tensors, and so has too many variants for a pack to hold all.
// It therefore has two more forms, whose constexprs follow only from the dtypes, the options and
// the power of two that a width rounds up to. In those, the size of the batch decides nothing.
//
//     form       a lookup in f32 of width 100     serves
//     Exact      25 chunks of 16 bytes            this width
//     Aligned    chunks of 16 bytes               other multiples of 4
//     General    chunks of 4 bytes                any width

#ifndef NEREID_OPS_FORMS_H
#define NEREID_OPS_FORMS_H

#include "nereid/Argument.h"
#include "nereid/Stream.h"
#include "nereid/Support/FunctionRef.h"

namespace nereid::ops {

using Form = detail::Errand::Form;

inline bool isExact(const Stream &stream) { return detail::errandOf(stream).form <= Form::Exact; }
inline bool isGeneral(const Stream &stream) {
  return detail::errandOf(stream).form == Form::General;
}

/// What a kernel may assume of rows that are `aligned` to so many elements.
inline std::int64_t alignmentFor(const Stream &stream, std::int64_t aligned) {
  return isGeneral(stream) ? 1 : aligned;
}

/// A constexpr in the exact form, and else a run-time integer.
inline Argument widthFor(const Stream &stream, std::int64_t width) {
  Argument argument = width;
  argument.setFixed(isExact(stream));
  return argument;
}

/// Whether there is a choice of forms, since stored variants are being made or used.
bool hasForms(const Stream &stream);
/// Calls an operator in the first form that is stored, or in all that are to be stored.
void callInForms(const Stream &stream, FunctionRef<void(const Stream &)> call);

/// Each operator begins with this, on itself. It returns true if the work has been done.
template <typename Operator, typename... Arguments>
bool tookForm(Operator again, const Stream &stream, const Arguments &...arguments) {
  if (!hasForms(stream))
    return false;
  callInForms(stream, [&](const Stream &formed) { again(formed, arguments...); });
  return true;
}

} // namespace nereid::ops

#endif // NEREID_OPS_FORMS_H
