#include "kernels/loader/shared_library.h"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

#include "kernels/kernel.h"

namespace labbench::kernels {

SharedLibrary::SharedLibrary(std::initializer_list<std::string> names, const std::string& advice) {
  std::string first_error;
  for (const std::string& name : names) {
    handle_ = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (link_map* map = nullptr;
        handle_ != nullptr && dlinfo(handle_, RTLD_DI_LINKMAP, &map) == 0) {
      path_ = std::filesystem::canonical(map->l_name);
      return;
    }
    if (first_error.empty()) first_error = dlerror();
  }
  throw Unsupported(first_error + "; " + advice);
}

bool SharedLibrary::has(const std::string& name) const {
  return dlsym(handle_, name.c_str()) != nullptr;
}

void* SharedLibrary::symbol(const std::string& name) const {
  void* address = dlsym(handle_, name.c_str());
  if (address == nullptr) throw Unsupported(path_ + " has no function " + name);
  return address;
}

}  // namespace labbench::kernels
