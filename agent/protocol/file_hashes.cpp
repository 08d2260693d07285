#include "agent/protocol/file_hashes.h"

#include <sys/stat.h>

#include <cstdlib>
#include <ctime>

#include "agent/protocol/descriptor.h"
#include "agent/protocol/sha256.h"

namespace labbench {
namespace {

namespace fs = std::filesystem;

constexpr off_t kWorthRemembering = 16 << 20;
// Some file systems count time in steps this long, and a write within the same step would not show.
constexpr std::time_t kSettledS = 2;

struct stat status_of(const fs::path& file) {
  struct stat status {};
  if (stat(file.c_str(), &status) != 0) throw_errno("cannot read " + file.string());
  return status;
}

fs::path cache_folder() {
  const char* const cache = std::getenv("XDG_CACHE_HOME");
  const char* const home = std::getenv("HOME");
  if (cache != nullptr && *cache == '/') return cache;
  return home == nullptr ? fs::path() : fs::path(home) / ".cache";
}

}  // namespace

// The change time is set by every write, and no program can set it back.
std::string appearance_of(const fs::path& file) {
  const struct stat status = status_of(file);
  return fs::canonical(file).string() + " " + std::to_string(status.st_ino) + " " +
         std::to_string(status.st_size) + " " + std::to_string(status.st_ctim.tv_sec) + " " +
         std::to_string(status.st_ctim.tv_nsec);
}

// A note is a symbolic link, which is made whole or not at all. If none can be made, that only
// costs time.
std::string remembered_sha256(const fs::path& file) {
  const std::string appearance = appearance_of(file);
  const struct stat status = status_of(file);
  if (status.st_size < kWorthRemembering || cache_folder().empty()) return file_sha256(file);
  const bool is_settled = std::time(nullptr) > status.st_ctim.tv_sec + kSettledS;
  const fs::path note = cache_folder() / "labbench/hashes" / sha256(appearance);
  std::error_code ignored;
  if (const fs::path known = fs::read_symlink(note, ignored); !known.empty()) return known;
  std::string hash = file_sha256(file);
  if (is_settled && appearance_of(file) == appearance) {
    fs::create_directories(note.parent_path(), ignored);
    fs::create_symlink(hash, note, ignored);
  }
  return hash;
}

}  // namespace labbench
