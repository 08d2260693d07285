#include "agent/heat/fingerprints.h"

#include "agent/protocol/failure.h"
#include "agent/protocol/file_hashes.h"

namespace labbench::agent {

namespace fs = std::filesystem;

DeviceFile Fingerprints::of(const fs::path& file) {
  try {
    const fs::path path = fs::canonical(file);
    std::string& hash =
        by_appearance_[path.string() + " " + std::to_string(fs::file_size(path)) + " " +
                       std::to_string(fs::last_write_time(path).time_since_epoch().count())];
    if (hash.empty()) hash = remembered_sha256(path);
    return {path, hash};
  } catch (const std::system_error& error) {
    throw RunFailure(Reason::unsupported,
                     "cannot read " + file.string() + ": " + error.code().message());
  }
}

DeviceFile Fingerprints::of_unchanging(const std::string& role, const fs::path& file) {
  DeviceFile now = of(file);
  if (by_role_.emplace(role, now.sha256).first->second == now.sha256) return now;
  throw RunFailure(Reason::unsupported, now.path + " changed while the campaign ran; run it again");
}

}  // namespace labbench::agent
