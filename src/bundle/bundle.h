#pragma once

#include <cstddef>
#include <filesystem>

namespace labbench {

inline constexpr const char* kBundledSweep = "sweep.yaml";

struct Bundled {
  std::size_t records = 0;
  std::size_t unmeasured = 0;
};

// The folder appears whole, or not at all. Throws InputError.
Bundled make_bundle(const std::filesystem::path& campaign, const std::filesystem::path& folder,
                    bool keep_names);

}  // namespace labbench
