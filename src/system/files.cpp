#include "src/system/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <utility>

#include "agent/protocol/descriptor.h"
#include "kernels/files/replace_file.h"
#include "src/system/memory.h"

namespace labbench {

std::optional<std::string> read_if_there(const std::filesystem::path& file) {
  // Opening a pipe would otherwise wait for its writer.
  const Descriptor input(open(file.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  if (input.get() < 0 && errno == ENOENT) return std::nullopt;
  struct stat status {};
  if (input.get() < 0 || fstat(input.get(), &status) != 0)
    throw_errno("cannot read " + file.string());
  if (!S_ISREG(status.st_mode))
    throw std::runtime_error("cannot read " + file.string() + ": it is not a plain file");
  const auto size = static_cast<std::size_t>(status.st_size);
  require_room(8 * std::min<std::uint64_t>(size, 1ULL << 60), "cannot read " + file.string());
  std::string text(size, '\0');
  for (std::size_t done = 0; done < text.size();) {
    const ssize_t count = read(input.get(), &text[done], text.size() - done);
    if (count < 0) throw_errno("cannot read " + file.string());
    if (count == 0) text.resize(done);
    done += static_cast<std::size_t>(count);
  }
  return text;
}

std::string read_whole(const std::filesystem::path& file) {
  std::optional<std::string> text = read_if_there(file);
  if (!text) throw std::runtime_error("there is no file " + file.string());
  return std::move(*text);
}

void write_whole(const std::filesystem::path& file, std::string_view text) {
  std::filesystem::create_directories(std::filesystem::absolute(file).parent_path());
  if (is_symlink(file)) remove(file);
  kernels::replace_file(file, std::array{std::as_bytes(std::span(text))});
}

std::filesystem::path output_folder(const std::filesystem::path& given,
                                    const std::filesystem::path& usual) {
  if (!given.empty()) return given;
  for (auto step = usual; step.has_relative_path(); step = step.parent_path()) {
    if (is_symlink(step))
      throw std::runtime_error(step.string() + " is a link; to write there, give --output " +
                               usual.string());
  }
  return usual;
}

TemporaryFolder::TemporaryFolder(const std::filesystem::path& start)
    : path_(start.string() + ".XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw_errno("cannot make the folder " + path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace labbench
