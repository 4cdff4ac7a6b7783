#ifndef NEREID_EXPORT_H
#define NEREID_EXPORT_H

/// Marks what libnereid exports. Everything else, LLVM included, is hidden.
#define NEREID_API __attribute__((visibility("default")))

#endif // NEREID_EXPORT_H
