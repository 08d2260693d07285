#include "src/sweep/globs.h"

#include <glob.h>

#include <set>
#include <span>

#include "src/sweep/input_error.h"
#include "src/sweep/values.h"

namespace labbench {

std::vector<std::string> files_matching(const std::filesystem::path& folder,
                                        const std::string& pattern) {
  constexpr int kDeepest = 8;
  const std::filesystem::path path = read_path(pattern).lexically_normal();
  // A name keeps its ~, which would otherwise put the user's home folder into every table.
  const std::string home =
      pattern.starts_with("~/") ? read_path("~/").lexically_normal().string() : "";
  const std::string prefix = path.is_absolute() ? home : (folder / "").string();
  const std::string shown = home.empty() ? "" : "~/";
  std::string rest = path.string().substr(home.size());
  std::error_code absent;
  if (rest.find_first_of("*?[") == std::string::npos ||
      std::filesystem::exists(folder / path, absent))
    return {shown + rest};

  std::string escaped;
  for (const char letter : prefix)
    escaped += letter == '/' ? std::string("/") : std::string{'\\', letter};
  const std::size_t any = rest.find("**/");
  if (any != std::string::npos) rest.erase(any, 3);
  std::set<std::string> names;
  for (int depth = 0; depth <= (any == std::string::npos ? 0 : kDeepest); ++depth) {
    if (depth > 0) rest.insert(any, "*/");
    glob_t found{};
    glob((escaped + rest).c_str(), GLOB_MARK, nullptr, &found);
    for (const std::string name : std::span(found.gl_pathv, found.gl_pathc)) {
      if (!name.ends_with('/')) names.insert(shown + name.substr(prefix.size()));
    }
    globfree(&found);
  }
  if (names.empty()) throw InputError("no file matches " + (folder / path).string());
  return {names.begin(), names.end()};
}

}  // namespace labbench
