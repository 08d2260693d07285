#pragma once

#include <initializer_list>
#include <string>

// A function of a library that a header declares, looked up once. The header may rename it by
// macro.
#define LABBENCH_FUNCTION(library, name) LABBENCH_RENAMED_FUNCTION(library, name)
#define LABBENCH_RENAMED_FUNCTION(library, name)                                       \
  [] {                                                                                 \
    static auto* const address_in_library = (library).function<decltype(name)>(#name); \
    return address_in_library;                                                         \
  }()

namespace labbench::kernels {

// A library loaded at run time and never unloaded, as its threads may outlive any owner.
// Everything here throws Unsupported; in a statically linked program the constructor always does.
class SharedLibrary {
 public:
  // The first of `names` that loads. `advice` tells the user how to get it.
  SharedLibrary(std::initializer_list<std::string> names, const std::string& advice);

  template <class Function>
  [[nodiscard]] Function* function(const std::string& name) const {
    return reinterpret_cast<Function*>(symbol(name));
  }

  [[nodiscard]] bool has(const std::string& name) const;

  // The file that the loader chose.
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  [[nodiscard]] void* symbol(const std::string& name) const;

  void* handle_ = nullptr;
  std::string path_;
};

}  // namespace labbench::kernels
