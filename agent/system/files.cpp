#include "agent/system/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "agent/protocol/descriptor.h"

namespace labbench::agent {

std::string read_text(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return std::string(trimmed(text.view()));
}

bool overwrite_text(const std::filesystem::path& file, std::string_view text) {
  const Descriptor opened(open(file.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
  return opened.get() >= 0 && write_all(opened.get(), text);
}

bool create_private_file(const std::filesystem::path& file, std::string_view text) {
  const Descriptor made(open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  return made.get() >= 0 && write_all(made.get(), text);
}

bool is_writable(const std::filesystem::path& file) { return access(file.c_str(), W_OK) == 0; }

bool is_own_file(const std::filesystem::path& file) {
  struct stat status {};
  return lstat(file.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         status.st_uid == geteuid() && status.st_nlink == 1;
}

std::filesystem::path system_root() {
  const char* root = std::getenv("LABBENCH_SYSTEM_ROOT");
  return root == nullptr || *root == 0 ? "/" : std::filesystem::absolute(root);
}

std::filesystem::path cpu_folder(const std::filesystem::path& root, int cpu) {
  return root / "sys/devices/system/cpu" / ("cpu" + std::to_string(cpu));
}

std::vector<std::filesystem::path> entries_named(const std::filesystem::path& folder,
                                                 std::string_view prefix) {
  std::vector<std::filesystem::path> entries;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
    if (entry.path().filename().string().starts_with(prefix)) entries.push_back(entry.path());
  }
  std::ranges::sort(entries);
  return entries;
}

std::string_view value_of(std::string_view text, std::string_view key) {
  constexpr std::string_view kBetween = " \t:=\"";
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with(key) && line.find_first_of(kBetween, key.size()) == key.size()) {
      return trimmed(line.substr(key.size()), kBetween);
    }
  }
  return {};
}

std::optional<std::uint64_t> kilobyte_value_in_bytes(std::string_view text, std::string_view key) {
  const auto kilobytes = leading_number(value_of(text, key));
  if (!kilobytes) return {};
  return *kilobytes * 1024;
}

}  // namespace labbench::agent
