#include "kernels/files/replace_file.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <random>
#include <stdexcept>
#include <string>

namespace labbench::kernels {

void replace_file(const std::filesystem::path& file,
                  std::span<const std::span<const std::byte>> parts) {
  namespace fs = std::filesystem;
  const auto failure = [&](const std::string& why) {
    return std::runtime_error("cannot write " + file.string() + ": " + why);
  };
  std::error_code unused;
  const bool exists = fs::exists(file, unused);
  // A rename would put a plain file in the place of a device or a pipe.
  if (exists && !fs::is_regular_file(file)) throw failure("it is not a regular file");
  const fs::path target = exists ? fs::canonical(file) : file;
  const fs::path unfinished =
      target.parent_path() / (".labbench-unfinished-" + std::to_string(std::random_device()()));

  std::FILE* const stream = std::fopen(unfinished.c_str(), "wxe");
  if (stream == nullptr) throw failure(std::strerror(errno));
  const auto write = [&](std::span<const std::byte> part) {
    return part.empty() || std::fwrite(part.data(), part.size(), 1, stream) == 1;
  };
  const bool written =
      std::ranges::all_of(parts, write) && std::fflush(stream) == 0 && fsync(fileno(stream)) == 0;
  int error = written ? 0 : errno;
  if (std::fclose(stream) != 0 && written) error = errno;
  if (error == 0 && std::rename(unfinished.c_str(), target.c_str()) != 0) error = errno;
  if (error == 0) return;
  fs::remove(unfinished, unused);
  throw failure(std::strerror(error));
}

}  // namespace labbench::kernels
