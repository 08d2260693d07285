#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "agent/protocol/environment.h"

namespace labbench::agent {

// The hashes of the device's files. All calls throw an `unsupported` RunFailure.
class Fingerprints {
 public:
  // Hashed again only if it looks changed.
  DeviceFile of(const std::filesystem::path& file);

  // The same, for a file that must have this hash.
  DeviceFile of_known(const std::filesystem::path& file, const std::string& sha256);

  // The same, for the file that plays `role`. Records name what the host was first told, so from
  // then on no other content may play it.
  DeviceFile of_unchanging(const std::string& role, const std::filesystem::path& file);

 private:
  std::map<std::string, std::string> by_appearance_;
  std::map<std::string, std::string> by_role_;
};

}  // namespace labbench::agent
