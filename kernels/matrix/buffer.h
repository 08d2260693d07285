#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace labbench::kernels {

struct Unmap {
  std::size_t bytes = 0;
  void operator()(void* address) const;
};

// Zeroed, page-aligned memory straight from the system, on huge pages where they are offered and
// worth it. Throws std::bad_alloc.
std::unique_ptr<void, Unmap> map_pages(std::size_t bytes);

template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t size) : pages_(map_pages(size * sizeof(T))), size_(size) {}

  [[nodiscard]] T* data() const { return static_cast<T*>(pages_.get()); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::span<T> span() const { return {data(), size_}; }
  T& operator[](std::size_t index) const { return data()[index]; }

 private:
  std::unique_ptr<void, Unmap> pages_;
  std::size_t size_ = 0;
};

}  // namespace labbench::kernels
