#include "Boundary.h"

#include <cxxabi.h>

namespace nereid::capi {
namespace {

/// Not an `Error`, which the tuner could take for the failure of one candidate.
struct CallbackFailure : std::runtime_error {
  CallbackFailure(nereid_status status, const std::string &message)
      : runtime_error(message), status(status) {}

  nereid_status status;
};

/// It needs no allocation and no destructor, so it serves without memory and at exit too.
struct LastFailure {
  std::uint64_t count;
  char message[4096];
};

constinit thread_local LastFailure lastFailure{};

nereid_status remember(nereid_status status, std::string_view message) {
  std::size_t length = std::min(message.size(), sizeof lastFailure.message - 1);
  while (length > 0 && length < message.size() && (message[length] & 0xc0) == 0x80)
    --length; // A cut within a character would leave invalid UTF-8.
  lastFailure.message[message.copy(lastFailure.message, length)] = 0;
  ++lastFailure.count;
  return status;
}

nereid_status statusOf(Error::Kind kind) {
  switch (kind) {
  case Error::Kind::Source:
    return NEREID_ERROR_SOURCE;
  case Error::Kind::Type:
    return NEREID_ERROR_TYPE;
  case Error::Kind::Value:
    return NEREID_ERROR_VALUE;
  case Error::Kind::Index:
    return NEREID_ERROR_INDEX;
  case Error::Kind::Resources:
    return NEREID_ERROR_RESOURCES;
  case Error::Kind::Assertion:
    return NEREID_ERROR_ASSERTION;
  case Error::Kind::Device:
    return NEREID_ERROR_DEVICE;
  case Error::Kind::File:
    return NEREID_ERROR_FILE;
  case Error::Kind::Internal:
    break;
  }
  return NEREID_ERROR_INTERNAL;
}

} // namespace

nereid_status reportException() {
  try {
    throw;
  } catch (const Error &error) {
    return remember(statusOf(error.kind()), error.what());
  } catch (const CallbackFailure &failure) {
    return remember(failure.status, failure.what());
  } catch (const std::bad_alloc &) {
    return remember(NEREID_ERROR_RESOURCES, "the host is out of memory");
  } catch (const std::exception &exception) {
    return remember(NEREID_ERROR_INTERNAL, exception.what());
  } catch (const abi::__forced_unwind &) {
    throw; // The thread is exiting, and glibc aborts if that is stopped.
  } catch (...) {
    return remember(NEREID_ERROR_INTERNAL, "a callback threw an exception");
  }
}

std::uint64_t failureCount() { return lastFailure.count; }

void throwCallbackFailure(nereid_status status, bool hasMessage) {
  throw CallbackFailure(status, hasMessage ? lastFailure.message
                                           : "a callback returned " + std::to_string(status));
}

void reject(const char *name, const std::string &cause, Error::Kind kind) {
  throw Error(kind, "'" + std::string(name) + "' " + cause);
}

std::uint64_t checkedSize(std::uint64_t size, const char *name) {
  constexpr std::uint64_t kMostBytes = 4096;
  if (size == 0 || size % 8 != 0 || size > kMostBytes)
    reject(name, "has the size " + std::to_string(size) + ": set `size` to the struct's sizeof");
  return size;
}

void checkNoNewerField(const void *given, std::size_t known, std::size_t size, const char *name) {
  for (std::size_t offset = known; offset < size; ++offset)
    if (static_cast<const char *>(given)[offset] != 0)
      reject(name, "sets a field at byte " + std::to_string(offset) + ", which Nereid " +
                       nereid_version() + " doesn't have");
}

} // namespace nereid::capi

const char *nereid_last_error() { return nereid::capi::lastFailure.message; }
