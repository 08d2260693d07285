// SharedLibrary in a static program, where glibc cannot load libraries safely.

#include "kernels/kernel.h"
#include "kernels/loader/shared_library.h"

namespace labbench::kernels {

SharedLibrary::SharedLibrary(std::initializer_list<std::string> names,
                             const std::string& /*advice*/) {
  throw Unsupported("the static agent cannot load " + *names.begin() + "; use the dynamic agent");
}

bool SharedLibrary::has(const std::string& /*name*/) const { return handle_ != nullptr; }

void* SharedLibrary::symbol(const std::string& /*name*/) const { return handle_; }

}  // namespace labbench::kernels
