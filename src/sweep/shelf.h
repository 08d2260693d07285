#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace labbench {

// The builds of candidate libraries that a campaign has run, by hash, and those that its sweep file
// names today. It only reads; the campaign's Store fills it.
class Shelf {
 public:
  struct Build {
    std::filesystem::path path;
    std::string sha256;
  };

  Shelf() = default;
  explicit Shelf(const std::filesystem::path& output) : folder_(output / ".labbench/libraries") {}

  // Notes what the library `name` holds today, and returns its hash.
  const std::string& see(const std::string& name, const std::filesystem::path& path);
  [[nodiscard]] const std::map<std::string, Build>& current() const { return current_; }

  // The hashes of the library's kept builds, the latest last.
  [[nodiscard]] std::vector<std::string> history(const std::string& name) const;
  // The kept copy, which no compiler can overwrite during a campaign; or else the library itself.
  [[nodiscard]] std::filesystem::path find(const std::string& sha256) const;

  [[nodiscard]] std::filesystem::path place_of(const std::string& sha256) const {
    return folder_ / (sha256 + ".so");
  }
  // It exists once the build has crashed or given a wrong answer.
  [[nodiscard]] std::filesystem::path failure_mark(const std::string& sha256) const {
    return folder_ / (sha256 + ".failed");
  }
  [[nodiscard]] std::filesystem::path history_file(const std::string& name) const;
  // The text of that file once `sha256` is the latest.
  [[nodiscard]] std::string history_with(const std::string& name, const std::string& sha256) const;

 private:
  std::filesystem::path folder_;
  std::map<std::string, Build> current_;
};

}  // namespace labbench
