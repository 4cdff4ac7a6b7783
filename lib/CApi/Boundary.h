// What keeps exceptions on this side of the C API, and bad pointers on the other.

#ifndef NEREID_CAPI_BOUNDARY_H
#define NEREID_CAPI_BOUNDARY_H

#include "nereid/Error.h"
#include "nereid/c_api.h"

#include <algorithm>
#include <cstring>
#include <span>

namespace nereid::capi {

/// Keeps the message of the exception that is being handled, and returns its status.
nereid_status reportException();

/// The body of each function of the API.
template <typename Body>
nereid_status guard(const Body &body) {
  try {
    body();
    return NEREID_OK;
  } catch (...) {
    return reportException();
  }
}

/// How many calls have failed on this thread.
std::uint64_t failureCount();
[[noreturn]] void throwCallbackFailure(nereid_status status, bool hasMessage);

/// Calls the user's function, and throws what makes `guard` return the same status.
template <typename Function, typename... Arguments>
void callBack(Function function, Arguments... arguments) {
  std::uint64_t before = failureCount();
  if (nereid_status status = function(arguments...))
    throwCallbackFailure(status, failureCount() != before);
}

[[noreturn]] void reject(const char *name, const std::string &cause,
                         Error::Kind kind = Error::Kind::Value);

/// Puts `name` before the message of an error of `read`.
template <typename Read>
auto naming(const char *name, const Read &read) {
  try {
    return read();
  } catch (const Error &error) {
    throw Error(error.kind(), "'" + std::string(name) + "': " + error.what());
  }
}

template <typename T>
T *nonNull(T *pointer, const char *name) {
  if (!pointer)
    reject(name, "is NULL");
  return pointer;
}

template <typename T>
std::span<const T> arrayOf(const T *first, std::uint64_t count, const char *name) {
  if (count > INT32_MAX)
    reject(name, "can't have " + std::to_string(static_cast<std::int64_t>(count)) + " elements");
  return {count > 0 ? nonNull(first, name) : first, count};
}

/// The meaning of a number from one of the header's enums, which start at 0.
template <typename T>
T choose(std::int64_t number, std::initializer_list<T> meanings, const char *name) {
  if (number < 0 || number >= std::ssize(meanings))
    reject(name, "is " + std::to_string(number) + ", and must be from 0 to " +
                     std::to_string(meanings.size() - 1));
  return meanings.begin()[number];
}

/// The body of a function whose result is a new handle, with the members that `make` returns.
template <typename Handle, typename Make>
nereid_status create(Handle **result, const char *name, const Make &make) {
  return guard([&] {
    *nonNull(result, name) = nullptr;
    *result = new Handle{make()}; // NOLINT(bugprone-unhandled-exception-at-new)
  });
}

std::uint64_t checkedSize(std::uint64_t size, const char *name);
void checkNoNewerField(const void *given, std::size_t known, std::size_t size, const char *name);

/// A struct that starts with its size, from a program of any age. What it lacks is zero.
template <typename Struct>
Struct readSized(const Struct *given, const char *name) {
  Struct all{};
  if (given) {
    std::size_t size = checkedSize(given->size, name);
    checkNoNewerField(given, sizeof all, size, name);
    std::memcpy(&all, given, std::min(size, sizeof all));
  }
  return all;
}

/// The other direction. Fields that this library doesn't know become zero.
template <typename Struct>
void writeSized(Struct *result, Struct all, const char *name) {
  all.size = checkedSize(nonNull(result, name)->size, name);
  std::memset(result, 0, all.size);
  std::memcpy(result, &all, std::min(all.size, sizeof all));
}

} // namespace nereid::capi

#endif // NEREID_CAPI_BOUNDARY_H
