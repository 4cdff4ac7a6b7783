// What libnereid-runtime has in place of the layer `Runtime`, and so of the compiler.

#include "nereid/Cache.h"
#include "nereid/Launch/BuiltinKernels.h"
#include "nereid/Launch/Compiling.h"
#include "nereid/Launch/Dispatcher.h"
#include "nereid/Launch/ModuleState.h"

namespace nereid {

using namespace runtime;

namespace {

[[noreturn]] void refuse(const std::string &what) {
  throw Error(Error::Kind::File,
              what + " takes the compiler, and libnereid-runtime has none: link libnereid, or load "
                     "a pack that `nereid pack` has made");
}

/// An operator's kernel, of which nothing is known until a pack has it.
class AwaitedKernel : public Dispatcher {
public:
  explicit AwaitedKernel(InterfacePtr named) : Dispatcher({std::move(named), std::nullopt}) {}

  Kernel withAutotune(std::optional<Autotune>) const override {
    return asKernel(std::make_shared<AwaitedKernel>(kernel.source));
  }

  void launch(const Stream &stream, const Grid &grid, std::span<const Argument> arguments,
              const LaunchOptions &options) override {
    if (!isLoaded) {
      std::vector<const StoredKernel *> found = findLoaded(kernel.source->identity());
      GridSize size = grid.sizeFor({});
      if (found.empty() && size.x * size.y * size.z > 0)
        reportMiss(stream,
                   [&] { return "no pack that is loaded has its kernel " + kernel.name(); });
      if (found.empty())
        return;
      std::call_once(once, [&] { loaded = fromPack(*found.front(), std::nullopt); });
      isLoaded = true;
    }
    loaded->launch(stream, grid, arguments, options);
  }

private:
  std::once_flag once;
  std::atomic<bool> isLoaded = false;
  std::optional<Kernel> loaded;
};

} // namespace

Kernel runtime::builtinKernel(const std::string &file, std::string_view name) {
  auto named = std::make_shared<KernelInterface>();
  named->name = name;
  named->file = std::string(kBuiltInFolder) + file;
  return Dispatcher::asKernel(std::make_shared<AwaitedKernel>(named));
}

bool runtime::mayCompile() { return false; }

std::string runtime::printLevel(const Variant &variant, CompiledKernel::Level) {
  refuse("printing the IR of " + variant.source->name);
}

Module Module::fromFile(const std::string &path) {
  if (!isPackName(path))
    refuse("reading " + path);
  return fromPack(path);
}

Module Module::fromSource(std::string, const std::string &fileName) {
  refuse("reading " + fileName);
}

// Nothing is compiled, so there is no cache.
std::string cache::defaultDirectory() { return {}; }
cache::Options cache::options() { return {}; }
void cache::configure(const Options &) {}
int cache::clear() { return 0; }

} // namespace nereid
