#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace labbench {

// All of these throw std::runtime_error.
std::string read_whole(const std::filesystem::path& file);
// Whole or not at all, making the folders on the way.
void write_whole(const std::filesystem::path& file, std::string_view text);

// Named after `start`, and removed with this object.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::filesystem::path& start);
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  [[nodiscard]] std::filesystem::path path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace labbench
