// Choices that hold for the whole process. Each starts from a variable of the environment.

#ifndef NEREID_SETTINGS_H
#define NEREID_SETTINGS_H

#include "nereid/Export.h"

namespace nereid {

/// In later launches and operators, a row's bits depend neither on its batch nor on a tuning.
/// `NEREID_REPRODUCIBLE=1`.
NEREID_API void setReproducible(bool reproducible);
NEREID_API bool isReproducible();

/// Nereid starts at most `threads - 1` threads at a time, to compile and to run on the CPU beside
/// those that call it. With 0, each call may use all cores. `NEREID_THREADS=N`.
NEREID_API void setThreadLimit(int threads);
NEREID_API int threadLimit();

} // namespace nereid

#endif // NEREID_SETTINGS_H
