#include "tests/support/scratch.h"

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "agent/protocol/descriptor.h"

namespace labbench::test {

Scratch::Scratch() {
  std::string name = std::filesystem::temp_directory_path() / "labbench-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw_errno("cannot make " + name);
  path_ = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void Scratch::write(const std::filesystem::path& file, std::string_view text) const {
  std::filesystem::create_directories((path_ / file).parent_path());
  std::ofstream(path_ / file, std::ios::binary) << text;
}

std::string read_file(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream(file, std::ios::binary).rdbuf();
  return text.str();
}

testing::AssertionResult contains(const std::string& text, std::string_view part) {
  const bool found = text.find(part) != std::string::npos;
  return testing::AssertionResult(found)
         << '"' << part << (found ? "\" is in:\n" : "\" is not in:\n") << text;
}

}  // namespace labbench::test
