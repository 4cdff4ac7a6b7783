#include "Libdevice.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"

namespace nereid::embedded {
std::string_view libdevice();
} // namespace nereid::embedded

namespace nereid::target {

static bool isLibdevice(const llvm::Function &function) {
  return function.isDeclaration() && function.getName().starts_with("__nv_");
}

llvm::Expected<bool> resolveLibdevice(llvm::Module &module, bool link) {
  if (llvm::none_of(module, isLibdevice))
    return false;
  for (llvm::Function &called : llvm::make_filter_range(module, isLibdevice)) {
    called.setDoesNotAccessMemory();
    called.setWillReturn();
    called.setDoesNotThrow();
  }
  if (!link)
    return true;

  auto library =
      llvm::getLazyBitcodeModule({embedded::libdevice(), "libdevice"}, module.getContext());
  if (!library)
    return library.takeError();
  (*library)->setTargetTriple(module.getTargetTriple());
  (*library)->setDataLayout(module.getDataLayout());
  auto internalize = [](llvm::Module &linked, const llvm::StringSet<> &added) {
    for (llvm::StringRef name : added.keys()) {
      llvm::GlobalValue *global = linked.getNamedValue(name);
      if (!global || global->isDeclaration())
        continue;
      global->setLinkage(llvm::GlobalValue::InternalLinkage);
      if (auto *body = llvm::dyn_cast<llvm::Function>(global);
          body && !body->hasFnAttribute(llvm::Attribute::NoInline))
        body->addFnAttr(llvm::Attribute::AlwaysInline);
    }
  };
  if (llvm::Linker::linkModules(module, std::move(*library), llvm::Linker::LinkOnlyNeeded,
                                internalize))
    return llvm::createStringError("libdevice can't be linked");
  return true;
}

} // namespace nereid::target
