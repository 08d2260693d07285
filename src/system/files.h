#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

// All of these throw std::runtime_error, naming the file.
namespace labbench {

// Only a plain file is read, and only if there is room to parse it, as it may come from a stranger.
std::optional<std::string> read_if_there(const std::filesystem::path& file);
std::string read_whole(const std::filesystem::path& file);
// Whole or not at all, making the folders on the way. A link is replaced, and not followed.
void write_whole(const std::filesystem::path& file, std::string_view text);

// `given`, unless it is empty. The usual folder must not lead through a link, as the user did not
// name it, and the current folder may be a stranger's.
std::filesystem::path output_folder(const std::filesystem::path& given,
                                    const std::filesystem::path& usual);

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
