#include "Kernels.h"

#include "nereid/Module.h"

using namespace nereid;
using namespace nereid::capi;

struct nereid_module {
  explicit nereid_module(Module given) : module(std::move(given)), names(module.kernelNames()) {
    for (const std::string &name : names)
      pointers.push_back(name.c_str());
  }

  Module module;
  std::vector<std::string> names;
  std::vector<const char *> pointers;
};

nereid_status nereid_module_from_file(const char *path, nereid_module **module) {
  return create(module, "module", [&] { return Module::fromFile(nonNull(path, "path")); });
}

nereid_status nereid_module_from_source(const char *text, const char *file_name,
                                        nereid_module **module) {
  return create(module, "module", [&] {
    nonNull(text, "text");
    return file_name ? Module::fromSource(text, file_name) : Module::fromSource(text);
  });
}

nereid_status nereid_module_from_pack(const char *path, nereid_module **module) {
  return create(module, "module", [&] { return Module::fromPack(nonNull(path, "path")); });
}

nereid_status nereid_module_from_pack_bytes(const void *data, uint64_t bytes,
                                            nereid_module **module) {
  return create(module, "module", [&] {
    return Module::fromPackBytes({static_cast<const char *>(nonNull(data, "data")), bytes});
  });
}

void nereid_module_destroy(nereid_module *module) { delete module; }

nereid_status nereid_module_kernel_names(const nereid_module *module, const char *const **names,
                                         uint64_t *count) {
  return guard([&] {
    *nonNull(names, "names") = nonNull(module, "module")->pointers.data();
    *nonNull(count, "count") = module->pointers.size();
  });
}

nereid_status nereid_module_kernel(const nereid_module *module, const char *name,
                                   nereid_kernel **kernel) {
  return create(kernel, "kernel",
                [&] { return nonNull(module, "module")->module.kernel(nonNull(name, "name")); });
}
