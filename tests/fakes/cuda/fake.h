#pragma once

#include <cuda.h>

#include <cstdlib>
#include <functional>
#include <memory>
#include <string>

inline bool fake_is(const std::string& kind) {
  const char* chosen = std::getenv("FAKE_CUDA");
  return chosen != nullptr && kind == chosen;
}

// In the place of a library's kernel.
inline void run_in(CUstream stream, std::function<void()> work) {
  using Work = std::function<void()>;
  cuLaunchHostFunc(
      stream, [](void* data) { (*std::unique_ptr<Work>(static_cast<Work*>(data)))(); },
      new Work(std::move(work)));
}
