#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace labbench {

inline constexpr const char* kBundledSweep = "sweep.yaml";

// The folder appears whole or not at all. Returns the number of records. Throws InputError.
std::size_t make_bundle(const std::filesystem::path& campaign, const std::filesystem::path& folder,
                        bool keep_names);

// Each way in which the files are not those that SHA256SUMS lists.
std::vector<std::string> faults_in_sums(const std::filesystem::path& folder);

struct Verified {
  std::size_t records = 0;
  std::vector<std::string> faults;
};
// That, and whether each record's figures follow from its raw data.
Verified verify_bundle(const std::filesystem::path& folder);

}  // namespace labbench
