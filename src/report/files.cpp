#include "src/report/files.h"

#include <array>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "agent/protocol/descriptor.h"
#include "kernels/files/replace_file.h"

namespace labbench {

std::string read_whole(const std::filesystem::path& file) {
  const std::ifstream input(file, std::ios::binary);
  if (!input) throw_errno("cannot read " + file.string());
  std::ostringstream text;
  text << input.rdbuf();
  return std::move(text).str();
}

void write_whole(const std::filesystem::path& file, std::string_view text) {
  std::filesystem::create_directories(std::filesystem::absolute(file).parent_path());
  kernels::replace_file(file, std::array{std::as_bytes(std::span(text))});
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
