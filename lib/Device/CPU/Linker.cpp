// Host code is already compiled, so this uses ORC's linking layer alone and no code generator.

#include "Linker.h"

#include "Units.h"
#include "nereid/Error.h"
#include "nereid/Support/HostLibdevice.h"

#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h"
#include "llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h"

#include <chrono>
#include <dlfcn.h>

namespace nereid::device::cpu {

namespace orc = llvm::orc;

namespace {

std::int64_t readClock() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Supplies the units, the clock, libdevice's functions, and those of the process's libc and libm.
class HostSymbols : public orc::DefinitionGenerator {
public:
  llvm::Error tryToGenerate(orc::LookupState &state, orc::LookupKind kind, orc::JITDylib &library,
                            orc::JITDylibLookupFlags flags,
                            const orc::SymbolLookupSet &names) override {
    orc::SymbolMap found;
    for (const auto &[symbol, required] : names) {
      std::string name = (*symbol).str();
      void *address = name == kHostUnits   ? reinterpret_cast<void *>(&Units::call)
                      : name == kHostClock ? reinterpret_cast<void *>(readClock)
                                           : findHostFunction(name);
      if (!address)
        address = dlsym(RTLD_DEFAULT, name.c_str());
      if (address)
        found[symbol] = {orc::ExecutorAddr::fromPtr(address), llvm::JITSymbolFlags::Exported};
    }
    if (found.empty())
      return llvm::Error::success();
    return library.define(orc::absoluteSymbols(std::move(found)));
  }
};

template <typename T>
T unwrap(llvm::Expected<T> result, const std::string &details = {}) {
  if (!result)
    throw Error(Error::Kind::Internal,
                "can't link host code: " + details + llvm::toString(result.takeError()));
  return std::move(*result);
}

class Linker {
public:
  Linker() : session(unwrap(orc::SelfExecutorProcessControl::Create())), layer(session) {
    session.setErrorReporter(
        [this](llvm::Error error) { reported += llvm::toString(std::move(error)) + "; "; });
  }

  HostEntry link(const std::string &object) {
    std::scoped_lock lock(mutex);
    reported.clear();
    llvm::Expected<orc::ExecutorSymbolDef> entry = addAndLookUp(object);
    return unwrap(std::move(entry), reported).getAddress().toPtr<HostEntry>();
  }

private:
  llvm::Expected<orc::ExecutorSymbolDef> addAndLookUp(const std::string &object) {
    // Every kernel's entry has the same name, so each has a library of its own.
    orc::JITDylib &library = session.createBareJITDylib("kernel" + std::to_string(++libraries));
    library.addGenerator(std::make_unique<HostSymbols>());
    if (llvm::Error error = layer.add(library, llvm::MemoryBuffer::getMemBufferCopy(object)))
      return error;
    return session.lookup(
        orc::makeJITDylibSearchOrder(&library, orc::JITDylibLookupFlags::MatchAllSymbols),
        session.intern(kHostEntry));
  }

  std::mutex mutex;
  orc::ExecutionSession session;
  orc::ObjectLinkingLayer layer;
  std::string reported;
  int libraries = 0;
};

} // namespace

HostEntry link(const std::string &object) {
  static Linker &linker = *new Linker;
  return linker.link(object);
}

} // namespace nereid::device::cpu
