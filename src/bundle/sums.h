#pragma once

#include <filesystem>
#include <string>
#include <vector>

// A bundle's list of its files, as sha256sum writes and checks it.
namespace labbench {

inline constexpr const char* kSums = "SHA256SUMS";

inline bool is_bundle(const std::filesystem::path& folder) {
  return std::filesystem::exists(folder / kSums);
}

std::string print_sums(const std::filesystem::path& folder);

// The files that have changed, are missing or are not listed.
std::vector<std::string> faults_in_sums(const std::filesystem::path& folder);

}  // namespace labbench
