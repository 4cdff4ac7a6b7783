#include "Libdevice.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"

using namespace llvm;

namespace nereid::embedded {
std::string_view libdevice();
} // namespace nereid::embedded

namespace nereid::target {

static bool isLibdevice(const Function &function) {
  return function.isDeclaration() && function.getName().starts_with("__nv_");
}

Expected<bool> resolveLibdevice(Module &module, bool link) {
  if (none_of(module, isLibdevice))
    return false;
  for (Function &called : make_filter_range(module, isLibdevice)) {
    called.setDoesNotAccessMemory();
    called.setWillReturn();
    called.setDoesNotThrow();
  }
  if (!link)
    return true;

  auto library = getLazyBitcodeModule({embedded::libdevice(), "libdevice"}, module.getContext());
  if (!library)
    return library.takeError();
  (*library)->setTargetTriple(module.getTargetTriple());
  (*library)->setDataLayout(module.getDataLayout());
  auto internalize = [](Module &linked, const StringSet<> &added) {
    for (StringRef name : added.keys()) {
      GlobalValue *global = linked.getNamedValue(name);
      if (!global || global->isDeclaration())
        continue;
      global->setLinkage(GlobalValue::InternalLinkage);
      if (auto *body = dyn_cast<Function>(global);
          body && !body->hasFnAttribute(Attribute::NoInline))
        body->addFnAttr(Attribute::AlwaysInline);
    }
  };
  if (Linker::linkModules(module, std::move(*library), Linker::LinkOnlyNeeded, internalize))
    return createStringError("libdevice can't be linked");
  return true;
}

} // namespace nereid::target
