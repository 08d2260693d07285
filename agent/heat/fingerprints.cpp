#include "agent/heat/fingerprints.h"

#include <system_error>

#include "agent/protocol/failure.h"
#include "agent/protocol/file_hashes.h"

namespace labbench::agent {

namespace fs = std::filesystem;

DeviceFile Fingerprints::of(const fs::path& file) {
  try {
    const fs::path path = fs::canonical(file);
    std::string& hash = by_appearance_[appearance_of(path)];
    if (hash.empty()) hash = remembered_sha256(path);
    return {path, hash};
  } catch (const std::system_error& error) {
    throw RunFailure(Reason::unsupported,
                     "cannot read " + file.string() + ": " + error.code().message());
  }
}

DeviceFile Fingerprints::of_known(const fs::path& file, const std::string& sha256) {
  DeviceFile now = of(file);
  if (now.sha256 == sha256) return now;
  throw RunFailure(
      Reason::unsupported,
      now.path + " changed while the campaign ran; let nothing write to it, and run again");
}

DeviceFile Fingerprints::of_unchanging(const std::string& role, const fs::path& file) {
  if (!by_role_.contains(role)) by_role_.emplace(role, of(file).sha256);
  return of_known(file, by_role_.at(role));
}

}  // namespace labbench::agent
