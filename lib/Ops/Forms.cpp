#include "Forms.h"

#include "OperatorCall.h"
#include "nereid/Launch/Compiling.h"
#include "nereid/Launch/Packs.h"
#include "nereid/Ops.h"

#include <cstring>

namespace nereid::ops {

using detail::DryRun;

bool hasForms(const Stream &stream) {
  return detail::errandOf(stream).form == Form::Open &&
         (detail::errandOf(stream).dryRun || !runtime::mayCompile() ||
          runtime::areOperatorsLoaded() || runtime::collectionOf(stream));
}

void callInForms(const Stream &stream, FunctionRef<void(const Stream &)> call) {
  auto callIn = [&](Form form, DryRun *dry) {
    Stream formed = stream;
    detail::errandOf(formed).form = form;
    detail::errandOf(formed).dryRun = dry;
    call(formed);
  };
  DryRun *given = detail::errandOf(stream).dryRun;
  if (given || (runtime::collectionOf(stream) && runtime::mayCompile())) {
    if (!given || given->purpose != DryRun::Purpose::Prepare)
      callIn(Form::Exact, given);
    DryRun compiling;
    for (Form form : {Form::Aligned, Form::General})
      callIn(form, given ? given : &compiling);
    return;
  }

  // All of a form's launches are looked up first, so that none fails with the work half done.
  for (Form form : {Form::Exact, Form::Aligned, Form::General}) {
    DryRun looking{DryRun::Purpose::Look};
    callIn(form, &looking);
    if (!looking.missed)
      return callIn(form, nullptr);
  }
  if (runtime::mayCompile())
    return callIn(Form::Exact, nullptr);

  // The form with the fewest differences from what is stored says best what is missing.
  std::string cause;
  for (Form form : {Form::General, Form::Exact}) {
    try {
      DryRun demanding{DryRun::Purpose::Demand};
      callIn(form, &demanding);
    } catch (const Error &miss) {
      if (cause.empty() || std::strlen(miss.what()) < cause.size())
        cause = miss.what();
    }
  }
  throw Error(Error::Kind::File,
              "this operator isn't prepared for these dtypes, options and widths: " + cause);
}

void prepare(const Stream &stream, std::int64_t least, std::int64_t most,
             const std::function<void(const Stream &, std::int64_t)> &call) {
  constexpr std::int64_t kWidest = std::int64_t{1} << 40, kNear = 16;
  if (least < 0 || least > most || most > kWidest)
    throw Error(Error::Kind::Value, "operators can't be prepared for the widths from " +
                                        std::to_string(least) + " to " + std::to_string(most));
  DryRun dry = detail::errandOf(stream).dryRun ? *detail::errandOf(stream).dryRun : DryRun();
  dry.purpose = least == most ? DryRun::Purpose::Compile : DryRun::Purpose::Prepare;
  Stream preparing = stream;
  detail::errandOf(preparing).dryRun = &dry;
  // The ends of an octave have all the remainders, and whatever else decides a form.
  for (std::int64_t first = least; first <= most;) {
    std::int64_t last = std::min(ceilPowerOfTwo(first), most);
    for (std::int64_t width = first; width <= last; ++width) {
      if (width == first + kNear)
        width = std::max(width, last - kNear);
      call(preparing, width);
    }
    first = last + 1;
  }
}

} // namespace nereid::ops
