#include "src/sweep/shelf.h"

#include <fstream>

#include "agent/protocol/sha256.h"

namespace labbench {

namespace fs = std::filesystem;

const std::string& Shelf::see(const std::string& name, const fs::path& path) {
  if (!current_.contains(name)) current_[name] = {path, file_sha256(path)};
  return current_[name].sha256;
}

fs::path Shelf::history_file(const std::string& name) const {
  return folder_ / (sha256(name).substr(0, 16) + ".history");
}

std::vector<std::string> Shelf::history(const std::string& name) const {
  std::vector<std::string> hashes;
  std::ifstream file(history_file(name));
  for (std::string hash; file >> hash;) {
    if (hash.find_first_not_of("0123456789abcdef") == std::string::npos &&
        fs::exists(place_of(hash))) {
      hashes.push_back(hash);
    }
  }
  return hashes;
}

std::string Shelf::history_with(const std::string& name, const std::string& sha256) const {
  std::string text;
  for (const std::string& hash : history(name)) {
    if (hash != sha256) text += hash + "\n";
  }
  return text + sha256 + "\n";
}

fs::path Shelf::find(const std::string& sha256) const {
  for (const auto& [name, build] : current_) {
    if (build.sha256 == sha256 && !fs::exists(place_of(sha256))) return build.path;
  }
  return place_of(sha256);
}

}  // namespace labbench
